noinst_LIBRARIES += %D%/libop.a
%C%_libop_a_SOURCES = \
	%D%/always_on.c %D%/always_on.h \
	%D%/cpu_type.c %D%/cpu_type.h \
	%D%/daemonrc.c %D%/daemonrc.h \
	%D%/elf_file.c %D%/elf_file.h \
	%D%/event.c %D%/event.h \
	%D%/events/catalog.c %D%/events/catalog.h \
	%D%/events/encoding.h \
	%D%/events/lookup.c %D%/events/lookup.h \
	%D%/events/names.c %D%/events/names.h \
	%D%/events/plan.c %D%/events/plan.h \
	%D%/events/rate.c %D%/events/rate.h \
	%D%/events/spec.c %D%/events/spec.h \
	%D%/events/suggest.c %D%/events/suggest.h \
	%D%/events/sysfs.c %D%/events/sysfs.h \
	%D%/events/tables.c %D%/events/tables.h \
	%D%/go_module.c %D%/go_module.h \
	%D%/identity.c %D%/identity.h \
	%D%/keep.c %D%/keep.h \
	%D%/kernel_names.h \
	%D%/quantity.c %D%/quantity.h \
	%D%/settings.c %D%/settings.h \
	%D%/time_range.c %D%/time_range.h \
	%D%/unwind_entries.c %D%/unwind_entries.h \
	%D%/vmlinux.c %D%/vmlinux.h \
	%D%/x86_instruction.c %D%/x86_instruction.h

unit_tests += \
	%D%/daemonrc_test \
	%D%/time_range_test \
	%D%/events/plan_test
%C%_daemonrc_test_LDADD = $(op_libs) $(CMOCKA_LIBS)
%C%_events_plan_test_LDADD = $(op_libs) $(CMOCKA_LIBS)
%C%_time_range_test_LDADD = $(op_libs) $(CMOCKA_LIBS)
