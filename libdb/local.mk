noinst_LIBRARIES += %D%/libdb.a
%C%_libdb_a_SOURCES = \
	%D%/access.c %D%/access.h \
	%D%/boot.c %D%/boot.h \
	%D%/causes.c %D%/causes.h \
	%D%/chunk.c %D%/chunk.h \
	%D%/codec.h \
	%D%/codec_names.c \
	%D%/codec_samples.c \
	%D%/image_budget.c %D%/image_budget.h \
	%D%/image_prune.c \
	%D%/image_store.c %D%/image_store.h \
	%D%/image_uses.c %D%/image_uses.h \
	%D%/index_cache.c %D%/index_cache.h \
	%D%/jit_log.c %D%/jit_log.h \
	%D%/layout.h \
	%D%/model.h \
	%D%/original_file.c %D%/original_file.h \
	%D%/original_name.c %D%/original_name.h \
	%D%/original_stats.c %D%/original_stats.h \
	%D%/original_writer.c %D%/original_writer.h \
	%D%/roll_up.c %D%/roll_up.h \
	%D%/segment_copy.c %D%/segment_copy.h \
	%D%/segment_file.c %D%/segment_file.h \
	%D%/segment_index.c %D%/segment_index.h \
	%D%/segment_reader.c %D%/segment_reader.h \
	%D%/segment_writer.c %D%/segment_writer.h \
	%D%/session_changes.c \
	%D%/session_dir.c %D%/session_dir.h \
	%D%/session_dir_private.h \
	%D%/slice.c %D%/slice.h \
	%D%/stack_table.c %D%/stack_table.h \
	%D%/time_grid.h \
	%D%/trim.c \
	%D%/upkeep.c %D%/upkeep.h \
	%D%/upkeep_private.h

unit_tests += \
	%D%/roll_up_test \
	%D%/segment_test
%C%_roll_up_test_LDADD = $(db_libs) $(CMOCKA_LIBS)
%C%_segment_test_LDADD = $(db_libs) $(CMOCKA_LIBS)
