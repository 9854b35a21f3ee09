noinst_LIBRARIES += %D%/librecorder.a
%C%_librecorder_a_SOURCES = \
	%D%/attribution.c %D%/attribution.h \
	%D%/boot_collector.c %D%/boot_collector.h \
	%D%/caretaker.c %D%/caretaker.h \
	%D%/crew.c %D%/crew.h \
	%D%/journal.c %D%/journal.h \
	%D%/lane.c %D%/lane.h \
	%D%/load_meter.c %D%/load_meter.h \
	%D%/protocol.c %D%/protocol.h \
	%D%/recorder.c %D%/recorder.h \
	%D%/run_log.c %D%/run_log.h \
	%D%/server.c %D%/server.h \
	%D%/service.c %D%/service.h \
	%D%/trace.c %D%/trace.h \
	%D%/waiting.c %D%/waiting.h \
	%D%/jit/dumps.c %D%/jit/format.h %D%/jit/perf_map.c \
	%D%/jit/follower.c %D%/jit/follower.h \
	%D%/jit/home.c %D%/jit/home.h \
	%D%/jit/jit_table.c %D%/jit/jit_table.h \
	%D%/jit/memory.c %D%/jit/memory.h \
	%D%/off_cpu/ledger.c %D%/off_cpu/ledger.h \
	%D%/off_cpu/off_cpu.c %D%/off_cpu/off_cpu.h \
	%D%/off_cpu/site.c %D%/off_cpu/site.h \
	%D%/off_cpu/timesheet.c %D%/off_cpu/timesheet.h \
	%D%/process/address_space.c %D%/process/address_space.h \
	%D%/process/debug_frame.c %D%/process/debug_frame.h \
	%D%/process/image.c %D%/process/image.h \
	%D%/process/image_keeper.c %D%/process/image_keeper.h \
	%D%/process/image_table.c %D%/process/image_table.h \
	%D%/process/moved_code.c %D%/process/moved_code.h \
	%D%/process/process_table.c %D%/process/process_table.h \
	%D%/source/boot_log.c %D%/source/boot_log.h \
	%D%/source/boot_meter.c %D%/source/boot_meter.h \
	%D%/source/boot_source.c %D%/source/boot_source.h \
	%D%/source/code_watch.c %D%/source/code_watch.h \
	%D%/source/description.c %D%/source/description.h \
	%D%/source/driver_module.c %D%/source/driver_module.h \
	%D%/source/driver_setup.c %D%/source/driver_setup.h \
	%D%/source/driver_source.c %D%/source/driver_source.h \
	%D%/source/driver_stream.c %D%/source/driver_stream.h \
	%D%/source/kallsyms.c %D%/source/kallsyms.h \
	%D%/source/kernel_stack.c %D%/source/kernel_stack.h \
	%D%/source/live_bpf.c %D%/source/live_bpf.h \
	%D%/source/live_files.c %D%/source/live_files.h \
	%D%/source/live_host.c %D%/source/live_host.h \
	%D%/source/live_kernel.c %D%/source/live_kernel.h \
	%D%/source/live_maps.c %D%/source/live_maps.h \
	%D%/source/live_modules.c %D%/source/live_modules.h \
	%D%/source/live_tasks.c %D%/source/live_tasks.h \
	%D%/source/live_waits.c %D%/source/live_waits.h \
	%D%/source/perf_attr.c %D%/source/perf_attr.h \
	%D%/source/perf_data/binaries.c %D%/source/perf_data/binaries.h \
	%D%/source/perf_data/clock.c %D%/source/perf_data/clock.h \
	%D%/source/perf_data/events.c %D%/source/perf_data/events.h \
	%D%/source/perf_data/header.c %D%/source/perf_data/header.h \
	%D%/source/perf_data/kernel.c %D%/source/perf_data/kernel.h \
	%D%/source/perf_data/order.c %D%/source/perf_data/order.h \
	%D%/source/perf_data/reader.c %D%/source/perf_data/reader.h \
	%D%/source/perf_data/recording.c %D%/source/perf_data/recording.h \
	%D%/source/perf_data/replay.c %D%/source/perf_data/replay.h \
	%D%/source/perf_data/stream.c %D%/source/perf_data/stream.h \
	%D%/source/perf_data/survey.c %D%/source/perf_data/survey.h \
	%D%/source/perf_decode.c %D%/source/perf_decode.h \
	%D%/source/perf_events.c %D%/source/perf_events.h \
	%D%/source/perf_merge.c %D%/source/perf_merge.h \
	%D%/source/perf_probe.c %D%/source/perf_probe.h \
	%D%/source/perf_registers.c %D%/source/perf_registers.h \
	%D%/source/perf_ring.c %D%/source/perf_ring.h \
	%D%/source/perf_source.c %D%/source/perf_source.h \
	%D%/source/perf_switch_events.c %D%/source/perf_switch_events.h \
	%D%/source/perf_switches.c %D%/source/perf_switches.h \
	%D%/source/record.h \
	%D%/source/scout.c %D%/source/scout.h \
	%D%/source/source.c %D%/source/source.h \
	%D%/source/task_watch.c %D%/source/task_watch.h \
	%D%/source/tracepoint.c %D%/source/tracepoint.h \
	%D%/unwind/arch.c %D%/unwind/arch.h \
	%D%/unwind/bare_code.c %D%/unwind/bare_code.h \
	%D%/unwind/chain.c %D%/unwind/chain.h \
	%D%/unwind/draft.c %D%/unwind/draft.h \
	%D%/unwind/epilogue.c %D%/unwind/epilogue.h \
	%D%/unwind/expression.c %D%/unwind/expression.h \
	%D%/unwind/frame_sections.c %D%/unwind/frame_sections.h \
	%D%/unwind/go_frames.c %D%/unwind/go_frames.h \
	%D%/unwind/jit_frame.c %D%/unwind/jit_frame.h \
	%D%/unwind/landmarks.c %D%/unwind/landmarks.h \
	%D%/unwind/red_zone.c %D%/unwind/red_zone.h \
	%D%/unwind/rule.c %D%/unwind/rule.h \
	%D%/unwind/ruleless_code.c %D%/unwind/ruleless_code.h \
	%D%/unwind/skim.c %D%/unwind/skim.h \
	%D%/unwind/snapshot.h \
	%D%/unwind/tables.c %D%/unwind/tables.h \
	%D%/unwind/unwinder.c %D%/unwind/unwinder.h \
	%D%/unwind/vetting.c %D%/unwind/vetting.h

bin_PROGRAMS += bin/oprofiled
bin_oprofiled_SOURCES = \
	%D%/oprofiled.c \
	%D%/privileges.c %D%/privileges.h
bin_oprofiled_LDADD = $(daemon_libs) $(LIBCAP_LIBS)

unit_tests += \
	%D%/jit/formats_test \
	%D%/off_cpu/off_cpu_test \
	%D%/process/floods_test \
	%D%/process/process_table_test \
	%D%/source/boot_test \
	%D%/source/driver_stream_test \
	%D%/source/kernel_stack_test \
	%D%/unwind/bare_code_test \
	%D%/unwind/epilogue_test \
	%D%/unwind/rule_test \
	%D%/unwind/unwinder_test
%C%_jit_formats_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_off_cpu_off_cpu_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_process_floods_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_process_process_table_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_source_boot_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_source_driver_stream_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_source_kernel_stack_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_unwind_bare_code_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_unwind_epilogue_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_unwind_rule_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
%C%_unwind_unwinder_test_LDADD = $(daemon_libs) $(CMOCKA_LIBS)
