noinst_LIBRARIES += %D%/libutil.a
%C%_libutil_a_SOURCES = \
	%D%/auto.h \
	%D%/buffer.c %D%/buffer.h \
	%D%/cli.c %D%/cli.h \
	%D%/clock.h \
	%D%/compiler.h \
	%D%/cursor.h \
	%D%/error.c %D%/error.h \
	%D%/file.c %D%/file.h \
	%D%/hash.h \
	%D%/jobs.c %D%/jobs.h \
	%D%/map.h \
	%D%/notice.c %D%/notice.h \
	%D%/printable.c %D%/printable.h \
	%D%/signals.c %D%/signals.h \
	%D%/text.c %D%/text.h \
	%D%/vector.h
