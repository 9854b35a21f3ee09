noinst_LIBRARIES += %D%/libpp.a
%C%_libpp_a_SOURCES = \
	%D%/report_run.c %D%/report_run.h \
	%D%/format/folded.c \
	%D%/format/text.c \
	%D%/format/writer.c %D%/format/writer.h \
	%D%/profile/caveats.c %D%/profile/caveats.h \
	%D%/profile/counter.c %D%/profile/counter.h \
	%D%/profile/emptiness.c %D%/profile/emptiness.h \
	%D%/profile/grouper.c %D%/profile/grouper.h \
	%D%/profile/images.c %D%/profile/images.h \
	%D%/profile/profile.c %D%/profile/profile.h \
	%D%/profile/report.h \
	%D%/profile/selection.c %D%/profile/selection.h \
	%D%/profile/sessions.c %D%/profile/sessions.h \
	%D%/profile/spec.c %D%/profile/spec.h \
	%D%/profile/symbol_rows.c %D%/profile/symbol_rows.h \
	%D%/profile/view_call_graph.c \
	%D%/profile/view_health.c \
	%D%/profile/view_stacks.c \
	%D%/profile/view_summary.c \
	%D%/profile/view_symbols.c \
	%D%/profile/views.h \
	%D%/symbols/binary.c %D%/symbols/binary.h \
	%D%/symbols/compressed.c %D%/symbols/compressed.h \
	%D%/symbols/image_symbols.c %D%/symbols/image_symbols.h \
	%D%/symbols/module_layout.c %D%/symbols/module_layout.h \
	%D%/symbols/resolver.c %D%/symbols/resolver.h \
	%D%/symbols/search.c %D%/symbols/search.h \
	%D%/symbols/symbol_table.c %D%/symbols/symbol_table.h

bin_PROGRAMS += bin/opreport
bin_opreport_SOURCES = \
	%D%/opreport.c
bin_opreport_LDADD = $(pp_libs)

unit_tests += \
	%D%/profile/profile_test \
	%D%/symbols/symbol_table_test
%C%_profile_profile_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_symbols_symbol_table_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
