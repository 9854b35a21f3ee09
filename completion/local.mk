completiondir = $(datadir)/bash-completion/completions
completion_DATA = %D%/oprofile
EXTRA_DIST += %D%/oprofile.in
CLEANFILES += %D%/oprofile

%D%/oprofile: %D%/oprofile.in pp/profile/spec.c
	@$(MKDIR_P) %D%
	$(AM_V_GEN)tags=$$(sed -n 's/^\t\[OP_TAG_.*= "\(.*:\)",$$/\1/p' $(srcdir)/pp/profile/spec.c | xargs) && \
		sed "s/[@]spec_tags@/$$tags/" $(srcdir)/%D%/oprofile.in >$@

# bash-completion loads the file that has the command's name.
install-completion-links:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	cd '$(DESTDIR)$(completiondir)' && for tool in $(notdir $(bin_PROGRAMS)); do \
		rm -f $$tool && $(LN_S) oprofile $$tool || exit; done

uninstall-completion-links:
	for tool in $(notdir $(bin_PROGRAMS)); do rm -f '$(DESTDIR)$(completiondir)'/$$tool; done
