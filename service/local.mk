# systemd reads these under /usr/local too. The settings are only an example, so that installing
# again keeps a machine's own.
unitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = %D%/oprofile.conf
dist_doc_DATA += %D%/always-on.conf
EXTRA_DIST += %D%/oprofile.service.in

# Made here, since the prefix may be given as late as this.
install-unit:
	$(MKDIR_P) '$(DESTDIR)$(unitdir)'
	sed 's|[@]bindir@|$(bindir)|' $(srcdir)/%D%/oprofile.service.in >'$(DESTDIR)$(unitdir)/oprofile.service'
	chmod 644 '$(DESTDIR)$(unitdir)/oprofile.service'

uninstall-unit:
	rm -f '$(DESTDIR)$(unitdir)/oprofile.service'
