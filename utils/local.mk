noinst_LIBRARIES += %D%/libcontrol.a
%C%_libcontrol_a_SOURCES = \
	%D%/control/client.c %D%/control/client.h \
	%D%/control/control.c %D%/control/control.h

bin_PROGRAMS += bin/opcontrol
bin_opcontrol_SOURCES = \
	%D%/opcontrol.c \
	%D%/opcontrol_output.c %D%/opcontrol_output.h
bin_opcontrol_LDADD = %D%/libcontrol.a $(daemon_libs)

bin_PROGRAMS += bin/operf
bin_operf_SOURCES = \
	%D%/command.c %D%/command.h \
	%D%/operf.c \
	%D%/operf_run.c %D%/operf_run.h \
	%D%/supervisor.c %D%/supervisor.h
bin_operf_LDADD = $(daemon_libs)

bin_PROGRAMS += bin/opimport
bin_opimport_SOURCES = \
	%D%/import/convert.c %D%/import/convert.h \
	%D%/import/folded.c %D%/import/folded.h \
	%D%/import/folded_line.c %D%/import/folded_line.h \
	%D%/import/import.c %D%/import/import.h \
	%D%/import/input.c %D%/import/input.h \
	%D%/opimport.c
bin_opimport_LDADD = $(daemon_libs) $(ZSTD_LIBS)
