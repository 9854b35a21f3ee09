noinst_LIBRARIES += %D%/libop.a
%C%_libop_a_SOURCES = \
	%D%/cpu_type.c %D%/cpu_type.h \
	%D%/daemonrc.c %D%/daemonrc.h \
	%D%/elf_file.c %D%/elf_file.h \
	%D%/event.c %D%/event.h \
	%D%/event_plan.c %D%/event_plan.h \
	%D%/identity.c %D%/identity.h \
	%D%/kernel_names.h \
	%D%/settings.c %D%/settings.h \
	%D%/vmlinux.c %D%/vmlinux.h

unit_tests += \
	%D%/daemonrc_test \
	%D%/event_test
%C%_daemonrc_test_LDADD = $(op_libs) $(CMOCKA_LIBS)
%C%_event_test_LDADD = $(op_libs) $(CMOCKA_LIBS)
