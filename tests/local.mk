# `./setup check --all` runs these in the usual build, and the others under the sanitizers.
unsanitized_tests = %D%/completion.test %D%/install.test %D%/limits.test %D%/manual.test %D%/oracle.test %D%/stacks.test
sanitized_tests = \
	%D%/always_on.test \
	%D%/call_graphs.test \
	%D%/change_or_noise.test \
	%D%/comparison.test \
	%D%/crashes.test \
	%D%/debug_data.test \
	%D%/debuginfod.test \
	%D%/events.test \
	%D%/exports.test \
	%D%/failures.test \
	%D%/flame_graph.test \
	%D%/fleet.test \
	%D%/fuzz.test \
	%D%/history.test \
	%D%/images.test \
	%D%/jit.test \
	%D%/languages.test \
	%D%/ocount.test \
	%D%/opannotate.test \
	%D%/oparchive.test \
	%D%/opcontrol.test \
	%D%/operf.test \
	%D%/opgprof.test \
	%D%/ophelp.test \
	%D%/opimport.test \
	%D%/opreport.test \
	%D%/oprof_start.test \
	%D%/original.test \
	%D%/page.test \
	%D%/processes.test \
	%D%/progress.test \
	%D%/seconds.test \
	%D%/security.test \
	%D%/threads.test \
	%D%/waiting.test
black_box_tests = $(unsanitized_tests) $(sanitized_tests)

check_PROGRAMS += %D%/bench/make_month
%C%_bench_make_month_LDADD = $(db_libs)
check_PROGRAMS += %D%/make_history
%C%_make_history_LDADD = $(db_libs)
check_PROGRAMS += %D%/make_session
%C%_make_session_LDADD = $(db_libs)
check_PROGRAMS += %D%/epilogue_probe %D%/unwind_probe
%C%_epilogue_probe_SOURCES = %D%/oracle/epilogue_probe.c
%C%_epilogue_probe_LDADD = $(daemon_libs)
%C%_unwind_probe_SOURCES = %D%/oracle/unwind_probe.c
%C%_unwind_probe_LDADD = $(daemon_libs)

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS = $(black_box_tests) $(unit_tests)
else
check-local:
	@echo 'The tests need cmocka. ./setup check installs it.' >&2; exit 1
endif

LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/autoconf-aux/tap-driver.sh
TEST_LOG_DRIVER = $(LOG_DRIVER)
LOG_COMPILER = $(top_srcdir)/%D%/unit.sh
AM_TESTS_ENVIRONMENT = export builddir='$(abs_builddir)' CMOCKA_MESSAGE_OUTPUT=TAP;

EXTRA_DIST += $(black_box_tests) %D%/lib.sh %D%/unit.sh %D%/sabotage.sh %D%/exact_sessions.sh %D%/leaks.supp %D%/programs %D%/fixtures %D%/bench \
	%D%/guest %D%/oracle/stop_in_gdb.py examples
EXTRA_DIST += %D%/every_address.sh %D%/terminal.sh %D%/clickhouse.sh %D%/kill_sender.py %D%/packages %D%/page
