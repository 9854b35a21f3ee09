noinst_LIBRARIES += %D%/libcontrol.a
%C%_libcontrol_a_SOURCES = \
	%D%/control/client.c %D%/control/client.h \
	%D%/control/control.c %D%/control/control.h \
	%D%/control/turn.c %D%/control/turn.h

noinst_LIBRARIES += %D%/liblisting.a
%C%_liblisting_a_SOURCES = \
	%D%/help/listing.c %D%/help/listing.h \
	%D%/help/listing_output.c

noinst_LIBRARIES += %D%/libcommand.a
%C%_libcommand_a_SOURCES = \
	%D%/command.c %D%/command.h \
	%D%/supervisor.c %D%/supervisor.h

bin_PROGRAMS += bin/ocount
bin_ocount_SOURCES = \
	%D%/count/gauges.c %D%/count/gauges.h \
	%D%/count/run.c %D%/count/run.h \
	%D%/count/table.c %D%/count/table.h \
	%D%/ocount.c
bin_ocount_LDADD = %D%/libcommand.a $(daemon_libs)

bin_PROGRAMS += bin/ophelp
bin_ophelp_SOURCES = \
	%D%/help/questions.c %D%/help/questions.h \
	%D%/ophelp.c
bin_ophelp_LDADD = %D%/liblisting.a $(daemon_libs)

bin_PROGRAMS += bin/opcontrol
bin_opcontrol_SOURCES = \
	%D%/opcontrol.c \
	%D%/opcontrol_output.c %D%/opcontrol_output.h
bin_opcontrol_LDADD = %D%/libcontrol.a %D%/liblisting.a $(daemon_libs)

bin_PROGRAMS += bin/operf
bin_operf_SOURCES = \
	%D%/operf.c \
	%D%/operf_repeat.c %D%/operf_repeat.h \
	%D%/operf_run.c %D%/operf_run.h
bin_operf_LDADD = %D%/libcommand.a $(daemon_libs)

bin_PROGRAMS += bin/opimport
bin_opimport_SOURCES = \
	%D%/import/convert.c %D%/import/convert.h \
	%D%/import/folded.c %D%/import/folded.h \
	%D%/import/folded_line.c %D%/import/folded_line.h \
	%D%/import/import.c %D%/import/import.h \
	%D%/import/input.c %D%/import/input.h \
	%D%/opimport.c
bin_opimport_LDADD = $(daemon_libs) $(ZSTD_LIBS)

bin_PROGRAMS += bin/oprof_start
bin_oprof_start_SOURCES = \
	%D%/oprof_start.c \
	%D%/start/app.c %D%/start/app.h \
	%D%/start/controls.c %D%/start/controls.h \
	%D%/start/keys.c %D%/start/keys.h \
	%D%/start/loop.c %D%/start/loop.h \
	%D%/start/page.c %D%/start/page.h \
	%D%/start/prompt.c %D%/start/prompt.h \
	%D%/start/screen.c %D%/start/screen.h \
	%D%/start/tables.c %D%/start/tables.h \
	%D%/start/term/draw.c %D%/start/term/draw.h \
	%D%/start/term/line_editor.c %D%/start/term/line_editor.h \
	%D%/start/term/list.c %D%/start/term/list.h \
	%D%/start/term/terminal.c %D%/start/term/terminal.h \
	%D%/start/work/action.c %D%/start/work/action.h \
	%D%/start/work/choices.c %D%/start/work/choices.h \
	%D%/start/work/code.c \
	%D%/start/work/focus.c %D%/start/work/focus.h \
	%D%/start/work/functions.c \
	%D%/start/work/question.c %D%/start/work/question.h \
	%D%/start/work/sheet.c %D%/start/work/sheet.h \
	%D%/start/work/worker.c %D%/start/work/worker.h
bin_oprof_start_CPPFLAGS = $(AM_CPPFLAGS) $(CURSES_CFLAGS)
bin_oprof_start_LDADD = %D%/libcontrol.a %D%/liblisting.a daemon/librecorder.a $(pp_libs) $(GSL_LIBS) \
	$(CURSES_LIBS)

unit_tests += %D%/start/term/draw_test
%C%_start_term_draw_test_SOURCES = %D%/start/term/draw.c %D%/start/term/draw_test.c
%C%_start_term_draw_test_CPPFLAGS = $(bin_oprof_start_CPPFLAGS)
%C%_start_term_draw_test_LDADD = $(util_libs) $(CURSES_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS += bin/opfleet
bin_opfleet_SOURCES = \
	%D%/fleet/ledger.c %D%/fleet/ledger.h \
	%D%/fleet/parcel.c %D%/fleet/parcel.h \
	%D%/fleet/questions.c %D%/fleet/questions.h \
	%D%/fleet/schema.c %D%/fleet/schema.h \
	%D%/fleet/selection.c %D%/fleet/selection.h \
	%D%/fleet/send.c %D%/fleet/send.h \
	%D%/fleet/server.c %D%/fleet/server.h \
	%D%/fleet/sql.c %D%/fleet/sql.h \
	%D%/opfleet.c
bin_opfleet_CPPFLAGS = $(AM_CPPFLAGS) $(CURL_CFLAGS)
bin_opfleet_LDADD = $(pp_libs) $(GSL_LIBS) $(CURL_LIBS)
