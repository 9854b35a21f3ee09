driver_files = $(srcdir)/%D%/Kbuild $(filter-out %.mod.c,$(wildcard $(srcdir)/%D%/*.[ch]))
EXTRA_DIST += $(driver_files)

if WITH_LINUX
# The driver has no use for BTF, which would need pahole.
kbuild = $(MAKE) -C '$(LINUX_HEADERS)' M='$(abs_builddir)/%D%' $(LINUX_CROSS) \
	CONFIG_DEBUG_INFO_BTF_MODULES= $(if $(WERROR),KCFLAGS=-Werror)

# kbuild writes beside the sources, so the build directory gets links to them.
all-local:
	@$(MKDIR_P) %D%
	@test '$(srcdir)' = . || ln -sf $(abspath $(driver_files)) %D%
	+$(kbuild) modules

# Apart from `install`, since a module does not go under the prefix.
install-driver: all-local
	+$(kbuild) INSTALL_MOD_PATH='$(DESTDIR)' modules_install
	test -n '$(DESTDIR)' || depmod '$(LINUX_RELEASE)'

clean-local:
	+test ! -e %D%/Kbuild || $(kbuild) clean

distclean-local:
	test '$(srcdir)' = . || rm -rf %D%
endif
