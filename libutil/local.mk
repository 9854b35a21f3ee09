noinst_LIBRARIES += %D%/libutil.a
%C%_libutil_a_SOURCES = \
	%D%/auto.h \
	%D%/buffer.c %D%/buffer.h \
	%D%/buffer_stream.c %D%/buffer_stream.h \
	%D%/child.c %D%/child.h \
	%D%/cli.c %D%/cli.h \
	%D%/clock.h \
	%D%/compiler.h \
	%D%/cursor.h \
	%D%/error.c %D%/error.h \
	%D%/file.c %D%/file.h \
	%D%/hash.h \
	%D%/jobs.c %D%/jobs.h \
	%D%/map.h \
	%D%/meter.c %D%/meter.h \
	%D%/nearest.c %D%/nearest.h \
	%D%/notice.c %D%/notice.h \
	%D%/notice_log.c %D%/notice_log.h \
	%D%/output_tree.c %D%/output_tree.h \
	%D%/printable.c %D%/printable.h \
	%D%/progress.c %D%/progress.h \
	%D%/ranges.h \
	%D%/signals.c %D%/signals.h \
	%D%/team.c %D%/team.h \
	%D%/testing.h \
	%D%/text.c %D%/text.h \
	%D%/text_width.c %D%/text_width.h \
	%D%/user_share.h \
	%D%/vector.h

unit_tests += \
	%D%/buffer_test \
	%D%/jobs_test \
	%D%/map_test \
	%D%/progress_test \
	%D%/text_test
%C%_buffer_test_LDADD = $(util_libs) $(CMOCKA_LIBS)
%C%_jobs_test_LDADD = $(util_libs) $(CMOCKA_LIBS)
%C%_map_test_LDADD = $(util_libs) $(CMOCKA_LIBS)
%C%_progress_test_LDADD = $(util_libs) $(CMOCKA_LIBS)
%C%_text_test_LDADD = $(util_libs) $(CMOCKA_LIBS)
