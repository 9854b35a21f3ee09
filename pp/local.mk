noinst_LIBRARIES += %D%/libpp.a
%C%_libpp_a_SOURCES = \
	%D%/features.h \
	%D%/options.c %D%/options.h \
	%D%/report_plan.c %D%/report_plan.h \
	%D%/report_run.c %D%/report_run.h \
	%D%/subject.c %D%/subject.h \
	%D%/annotate/annotation.c %D%/annotate/annotation.h \
	%D%/annotate/by_assembly.c %D%/annotate/by_assembly.h \
	%D%/annotate/by_source.c %D%/annotate/by_source.h \
	%D%/annotate/flaws.c %D%/annotate/flaws.h \
	%D%/annotate/listing.c %D%/annotate/listing.h \
	%D%/annotate/output_dir.c %D%/annotate/output_dir.h \
	%D%/annotate/run.c %D%/annotate/run.h \
	%D%/annotate/source_text.c %D%/annotate/source_text.h \
	%D%/annotate/sources.c %D%/annotate/sources.h \
	%D%/annotate/text.c %D%/annotate/text.h \
	%D%/archive/binaries.c %D%/archive/binaries.h \
	%D%/archive/original_files.c %D%/archive/original_files.h \
	%D%/archive/output.c %D%/archive/output.h \
	%D%/archive/run.c %D%/archive/run.h \
	%D%/archive/segments.c %D%/archive/segments.h \
	%D%/format/changes.c %D%/format/changes.h \
	%D%/format/destination.c %D%/format/destination.h \
	%D%/format/estimates.c %D%/format/estimates.h \
	%D%/format/folded.c \
	%D%/format/gmon.c %D%/format/gmon.h \
	%D%/format/header.c %D%/format/header.h \
	%D%/format/html.c \
	%D%/format/json.c \
	%D%/format/json_heading.c %D%/format/json_heading.h \
	%D%/format/json_text.c %D%/format/json_text.h \
	%D%/format/jsonl.c \
	%D%/format/pprof.c \
	%D%/format/pprof_code.c %D%/format/pprof_code.h \
	%D%/format/pprof_stream.c %D%/format/pprof_stream.h \
	%D%/format/svg.c \
	%D%/format/text.c \
	%D%/format/timeline.c %D%/format/timeline.h \
	%D%/format/wall.c %D%/format/wall.h \
	%D%/format/writer.c %D%/format/writer.h \
	%D%/format/xml.c \
	%D%/gprof/counts.c %D%/gprof/counts.h \
	%D%/gprof/differences.c %D%/gprof/differences.h \
	%D%/gprof/gmon.c %D%/gprof/gmon.h \
	%D%/gprof/run.c %D%/gprof/run.h \
	%D%/gprof/target.c %D%/gprof/target.h \
	%D%/jit/frame_state.c %D%/jit/frame_state.h \
	%D%/jit/jit_code.c %D%/jit/jit_code.h \
	%D%/page/code.c \
	%D%/page/contexts.c \
	%D%/page/functions.c \
	%D%/page/heat.c %D%/page/heat.h \
	%D%/page/page.c %D%/page/page.h \
	%D%/page/side.h \
	%D%/page/source_lines.c %D%/page/source_lines.h \
	%D%/page/tree.c \
	%D%/page/view_page.c \
	%D%/profile/boot_lines.c %D%/profile/boot_lines.h \
	%D%/profile/boot_places.c %D%/profile/boot_places.h \
	%D%/profile/boot_segments.c %D%/profile/boot_segments.h \
	%D%/profile/breaks.c %D%/profile/breaks.h \
	%D%/profile/caveats.c %D%/profile/caveats.h \
	%D%/profile/changes.c %D%/profile/changes.h \
	%D%/profile/clock_steps.c %D%/profile/clock_steps.h \
	%D%/profile/columns.c %D%/profile/columns.h \
	%D%/profile/comparison.c %D%/profile/comparison.h \
	%D%/profile/counter.c %D%/profile/counter.h \
	%D%/profile/emptiness.c %D%/profile/emptiness.h \
	%D%/profile/estimates.c %D%/profile/estimates.h \
	%D%/profile/function_names.c %D%/profile/function_names.h \
	%D%/profile/graph.c %D%/profile/graph.h \
	%D%/profile/grouper.c %D%/profile/grouper.h \
	%D%/profile/history.c %D%/profile/history.h \
	%D%/profile/images.c %D%/profile/images.h \
	%D%/profile/jit_frames.c %D%/profile/jit_frames.h \
	%D%/profile/name_filter.c %D%/profile/name_filter.h \
	%D%/profile/name_tree.c %D%/profile/name_tree.h \
	%D%/profile/one_build.c %D%/profile/one_build.h \
	%D%/profile/original.c %D%/profile/original.h \
	%D%/profile/owners.c %D%/profile/owners.h \
	%D%/profile/pairing.c %D%/profile/pairing.h \
	%D%/profile/profile.c %D%/profile/profile.h \
	%D%/profile/ranking.c %D%/profile/ranking.h \
	%D%/profile/recordings.c %D%/profile/recordings.h \
	%D%/profile/report.h \
	%D%/profile/samples.c %D%/profile/samples.h \
	%D%/profile/selection.c %D%/profile/selection.h \
	%D%/profile/sessions.c %D%/profile/sessions.h \
	%D%/profile/batches.c %D%/profile/batches.h \
	%D%/profile/spec.c %D%/profile/spec.h \
	%D%/profile/spec_sides.c \
	%D%/profile/stack_filter.c %D%/profile/stack_filter.h \
	%D%/profile/statistics.c %D%/profile/statistics.h \
	%D%/profile/symbol_rows.c %D%/profile/symbol_rows.h \
	%D%/profile/thinning.c %D%/profile/thinning.h \
	%D%/profile/timeline.c %D%/profile/timeline.h \
	%D%/profile/usual_dirs.c %D%/profile/usual_dirs.h \
	%D%/profile/verdict.c %D%/profile/verdict.h \
	%D%/profile/view_boot.c \
	%D%/profile/view_flame.c \
	%D%/profile/view_health.c \
	%D%/profile/view_outline.c \
	%D%/profile/view_samples.c \
	%D%/profile/view_stacks.c \
	%D%/profile/view_summary.c \
	%D%/profile/view_symbols.c \
	%D%/profile/view_timeline.c \
	%D%/profile/view_tree.c \
	%D%/profile/view_wall.c \
	%D%/profile/waits.c %D%/profile/waits.h \
	%D%/profile/views.h \
	%D%/symbols/binary.c %D%/symbols/binary.h \
	%D%/symbols/binary_symbols.c %D%/symbols/binary_symbols.h \
	%D%/symbols/clone_suffix.c %D%/symbols/clone_suffix.h \
	%D%/symbols/companions.c %D%/symbols/companions.h \
	%D%/symbols/compressed.c %D%/symbols/compressed.h \
	%D%/symbols/data_symbols.c %D%/symbols/data_symbols.h \
	%D%/symbols/debug_data.c %D%/symbols/debug_data.h \
	%D%/symbols/demangle.c %D%/symbols/demangle.h \
	%D%/symbols/demangle_java.c %D%/symbols/demangle_java.h \
	%D%/symbols/demangle_smart.c %D%/symbols/demangle_smart.h \
	%D%/symbols/descriptors.c %D%/symbols/descriptors.h \
	%D%/symbols/die_index.c %D%/symbols/die_index.h \
	%D%/symbols/disassembler.c %D%/symbols/disassembler.h \
	%D%/symbols/dwarf_parts.c %D%/symbols/dwarf_parts.h \
	%D%/symbols/fetcher.c %D%/symbols/fetcher.h \
	%D%/symbols/fit.c %D%/symbols/fit.h \
	%D%/symbols/gap.c %D%/symbols/gap.h \
	%D%/symbols/go_table.c %D%/symbols/go_table.h \
	%D%/symbols/image_symbols.c %D%/symbols/image_symbols.h \
	%D%/symbols/inline_data.c %D%/symbols/inline_data.h \
	%D%/symbols/module_layout.c %D%/symbols/module_layout.h \
	%D%/symbols/objdump_params.c %D%/symbols/objdump_params.h \
	%D%/symbols/qualified_name.c %D%/symbols/qualified_name.h \
	%D%/symbols/relocations.c %D%/symbols/relocations.h \
	%D%/symbols/resolver.c %D%/symbols/resolver.h \
	%D%/symbols/search.c %D%/symbols/search.h \
	%D%/symbols/search_original.c %D%/symbols/search_original.h \
	%D%/symbols/split_files.c %D%/symbols/split_files.h \
	%D%/symbols/split_unit.c %D%/symbols/split_unit.h \
	%D%/symbols/std_types.c %D%/symbols/std_types.h \
	%D%/symbols/stubs.c %D%/symbols/stubs.h \
	%D%/symbols/symbol_loader.c %D%/symbols/symbol_loader.h \
	%D%/symbols/symbol_table.c %D%/symbols/symbol_table.h \
	%D%/symbols/unsized.c %D%/symbols/unsized.h \
	%D%/symbols/unwind_ranges.c %D%/symbols/unwind_ranges.h

flame_files = %D%/format/web/flame_graph.css %D%/format/web/flame_graph.js
EXTRA_DIST += %D%/embed $(flame_files)
CLEANFILES += %D%/format/flame_files.c
nodist_%C%_libpp_a_SOURCES = %D%/format/flame_files.c
%D%/format/flame_files.c: %D%/embed $(flame_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		$(srcdir)/%D%/embed op_flame_style <$(srcdir)/%D%/format/web/flame_graph.css && \
		$(srcdir)/%D%/embed op_flame_script <$(srcdir)/%D%/format/web/flame_graph.js; \
	} >$@.new && mv $@.new $@

# Each module comes after those whose constants it uses as it loads.
page_files = page.html page.css \
	dom.js figures.js reader.js profile.js state.js selection.js branches.js model.js colours.js \
	table.js columns.js timeline.js flame.js call_tree.js functions.js code.js details.js health.js \
	toolbar.js main.js
page_paths = $(page_files:%=$(srcdir)/%D%/page/web/%)
EXTRA_DIST += %D%/page/assemble %D%/page/web
CLEANFILES += %D%/page_shell.html %D%/page_shell.c
nodist_%C%_libpp_a_SOURCES += %D%/page_shell.c
%D%/page_shell.html: %D%/page/assemble $(page_paths)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/%D%/page/assemble $(page_paths) >$@.new && mv $@.new $@
%D%/page_shell.c: %D%/page_shell.html %D%/embed
	$(AM_V_GEN)$(srcdir)/%D%/embed op_page_shell <%D%/page_shell.html >$@.new && mv $@.new $@

pprof_messages = %D%/format/pprof.pb-c.c %D%/format/pprof.pb-c.h
nodist_%C%_libpp_a_SOURCES += $(pprof_messages)
CLEANFILES += $(pprof_messages)
EXTRA_DIST += %D%/format/pprof.proto
%D%/format/pprof.pb-c.c: %D%/format/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(top_srcdir) --c_out=. %D%/format/pprof.proto
%D%/format/pprof.pb-c.h: %D%/format/pprof.pb-c.c ;
%D%/format/pprof.$(OBJEXT) %D%/format/pprof_code.$(OBJEXT) %D%/format/pprof_stream.$(OBJEXT): \
	%D%/format/pprof.pb-c.h

bin_PROGRAMS += bin/opannotate
bin_opannotate_SOURCES = \
	%D%/opannotate.c
bin_opannotate_LDADD = $(pp_libs)

bin_PROGRAMS += bin/opreport
bin_opreport_SOURCES = \
	%D%/opreport.c
bin_opreport_LDADD = $(pp_libs) $(GSL_LIBS)

bin_PROGRAMS += bin/oparchive
bin_oparchive_SOURCES = %D%/oparchive.c
bin_oparchive_LDADD = $(pp_libs)

bin_PROGRAMS += bin/opgprof
bin_opgprof_SOURCES = %D%/opgprof.c
bin_opgprof_LDADD = $(pp_libs)

unit_tests += \
	%D%/jit/jit_code_test \
	%D%/profile/profile_test \
	%D%/profile/statistics_test \
	%D%/symbols/demangle_test \
	%D%/symbols/disassembler_test \
	%D%/symbols/objdump_params_test \
	%D%/symbols/symbol_table_test
%C%_jit_jit_code_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_profile_profile_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_profile_statistics_test_LDADD = $(pp_libs) $(GSL_LIBS) $(CMOCKA_LIBS)
%C%_symbols_demangle_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_symbols_disassembler_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_symbols_objdump_params_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
%C%_symbols_symbol_table_test_LDADD = $(pp_libs) $(CMOCKA_LIBS)
