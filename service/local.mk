# systemd reads these under /usr/local too. The settings are only an example, so that installing
# again keeps a machine's own.
unitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = %D%/oprofile.conf
dist_doc_DATA += %D%/always-on.conf %D%/fleet.conf
dist_unit_DATA = %D%/oprofile-send.timer
services = oprofile.service oprofile-send.service
EXTRA_DIST += %D%/oprofile.service.in %D%/oprofile-send.service.in

# Made here, since the prefix may be given as late as this.
install-unit:
	$(MKDIR_P) '$(DESTDIR)$(unitdir)'
	for unit in $(services); do \
		sed 's|[@]bindir@|$(bindir)|' $(srcdir)/%D%/$$unit.in >'$(DESTDIR)$(unitdir)'/$$unit && \
		chmod 644 '$(DESTDIR)$(unitdir)'/$$unit || exit; done

uninstall-unit:
	for unit in $(services); do rm -f '$(DESTDIR)$(unitdir)'/$$unit; done
