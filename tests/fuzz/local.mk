fuzz_sources = \
	%D%/daemonrc.c %D%/driver.c %D%/folded.c %D%/go.c %D%/jit.c %D%/names.c %D%/original.c \
	%D%/perf_data.c %D%/segment.c %D%/specs.c %D%/unwind.c \
	%D%/fuzz.c %D%/fuzz.h \
	%D%/isolation.c \
	%D%/recording.c %D%/recording.h \
	%D%/reports.c %D%/reports.h \
	utils/import/folded.c utils/import/folded_line.c
fuzz_wraps = -Wl,--wrap=op_open_regular,--wrap=op_live_bpf,--wrap=op_live_modules \
	-Wl,--wrap=op_live_describe_process,--wrap=op_live_describe_owner

check_PROGRAMS += tests/fuzz_replay
tests_fuzz_replay_SOURCES = %D%/replay.c $(fuzz_sources)
tests_fuzz_replay_LDFLAGS = $(fuzz_wraps)
tests_fuzz_replay_LDADD = daemon/librecorder.a $(pp_libs) $(GSL_LIBS)

# Only clang can link it: see ./setup fuzz.
EXTRA_PROGRAMS = tests/fuzzer
tests_fuzzer_SOURCES = %D%/libfuzzer.c $(fuzz_sources)
tests_fuzzer_LDFLAGS = $(fuzz_wraps) -fsanitize=fuzzer
tests_fuzzer_LDADD = $(tests_fuzz_replay_LDADD)

EXTRA_DIST += %D%/findings %D%/run %D%/seeds
