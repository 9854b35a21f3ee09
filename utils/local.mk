noinst_LIBRARIES += %D%/libcontrol.a
%C%_libcontrol_a_SOURCES = \
	%D%/control/client.c %D%/control/client.h \
	%D%/control/control.c %D%/control/control.h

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
