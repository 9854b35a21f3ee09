#include "pp/annotate/run.h"

#include <strings.h>

#include "libutil/progress.h"
#include "pp/annotate/output_dir.h"
#include "pp/profile/one_build.h"
#include "pp/subject.h"

void op_annotate_options_release(struct op_annotate_options *options)
{
	op_shared_options_release(&options->shared);
	free(options->output_dir);
	op_source_places_release(&options->places);
	op_file_filter_release(&options->files);
	op_disassembly_style_release(&options->style);
}

static bool names_merge_of_libraries(const struct op_shared_options *shared)
{
	OP_VECTOR_FOR_EACH(word, &shared->merges.list)
		if (strncasecmp(*word, "lib", strlen("lib")) == 0)
			return true;
	return false;
}

static struct op_error *check_options(const struct op_annotate_options *options,
				      const struct op_strings *words)
{
	const struct {
		bool applies;
		const char *cause, *remedy;
	} refusals[] = {
		{ !options->source && !options->assembly,
		  "there is neither --source nor --assembly",
		  "Give -s for source, -a for instructions, or both to have them mixed." },
		{ options->assembly && options->output_dir,
		  "--output-dir cannot be used with --assembly",
		  "Redirect stdout. For where the samples are, use --session-dir." },
		{ options->assembly && (options->files.included.list.count ||
					options->files.excluded.list.count),
		  "--include-file and --exclude-file cannot be used with --assembly",
		  "Choose functions with -i and -e, or name the images." },
		{ options->has_objdump_params && !options->assembly,
		  "--objdump-params is of no use without --assembly", "Add -a." },
		{ options->credits_calls && !options->source,
		  "--inline is of no use without --source", "Add -s." },
		{ options->places.base_dirs.list.count && !options->places.search_dirs.list.count,
		  "--base-dirs is of no use without --search-dirs",
		  "Give --search-dirs the directory that has the sources now." },
		{ names_merge_of_libraries(&options->shared), "--merge=lib cannot be given",
		  "Leave it out: a library's samples from all applications are always added up." },
		{ op_spec_is_differential(words), "two profiles cannot be annotated at once",
		  "Annotate each by itself, or compare them with opreport -l." },
	};
	for (size_t i = 0; i < OP_COUNT(refusals); i++)
		if (refusals[i].applies)
			return op_error_advise(op_error_new(EINVAL, "%s", refusals[i].cause), "%s",
					       refusals[i].remedy);
	return op_objdump_params_check(&options->style);
}

static struct op_error *open_subject(struct op_subject *subject,
				     const struct op_annotate_options *options,
				     const struct op_strings *words,
				     const struct op_notices *notices)
{
	OP_ACTIVITY(choosing, notices, .what = "Choosing the samples");
	struct op_subject_request request = {
		.options = &options->shared,
		.role = "session-dir",
		.query = { .grouping = OP_BY_EVENT, .split = OP_SPLIT_COLUMNS },
		.naming.splits_compilations = true,
		.naming.inlining =
			options->credits_calls ? OP_INLINED_AT_CALL : OP_INLINED_IN_PLACE,
	};
	OP_TRY(op_subject_open(subject, &request, words, notices));
	OP_TRY(op_keep_one_build_per_path(&subject->profile, notices));
	OP_TRY(op_filter_samples(&subject->names, &subject->profile));
	OP_TRY(op_name_filter_check(&subject->names, notices));
	OP_VECTOR_FOR_EACH(each, &subject->profile.events)
		if (each->event.kind == OP_EVENT_OFF_CPU && each->recorded.count)
			op_notify(
				notices,
				"note: a wait is shown where its thread left the CPU, which is in "
				"the kernel. For the lines whose calls waited: opreport -cd "
				"event:" OP_OFF_CPU_NAME);
	if (subject->profile.groups.count)
		return NULL;
	return op_error_advise(op_error_new(ENODATA, "the selected code has calls, but no samples"),
			       "opreport -c shows them.");
}

static struct op_error *show_source(const struct op_annotate_options *options,
				    struct op_annotation *annotation, struct op_sources *sources,
				    const struct op_annotation_page *page)
{
	OP_SCOPED(op_by_source) result = { 0 };
	OP_TRY(op_annotate_source(&result, annotation, sources, &options->files, page->threshold));
	if (options->output_dir) {
		OP_ACTIVITY(writing, annotation->notices, .what = "Writing to",
			    .subject = options->output_dir);
		OP_SCOPED(op_output_tree) tree = { .fd = -1 };
		OP_TRY(op_output_tree_open(&tree, options->output_dir));
		return op_write_sources_under(&tree, *page, &result.files);
	}
	OP_WRITING_ACTIVITY(writing, annotation->notices, page->out, "Writing the source");
	op_write_run_block(page);
	OP_VECTOR_FOR_EACH(file, &result.files)
		op_write_source(page, file);
	return NULL;
}

static struct op_error *show_assembly(const struct op_annotate_options *options,
				      struct op_annotation *annotation, struct op_sources *sources,
				      const struct op_annotation_page *page)
{
	struct op_listing_options how = {
		.sources = options->source ? sources : NULL,
		.demangling =
			options->style.demangles ? options->shared.demangling : OP_DEMANGLE_NONE,
	};
	OP_SCOPED(op_by_assembly) result = { 0 };
	OP_TRY(op_annotate_assembly(&result, annotation, &options->style, page->threshold));
	OP_WRITING_ACTIVITY(writing, annotation->notices, page->out, "Disassembling");
	op_write_run_block(page);
	OP_VECTOR_FOR_EACH(routine, &result.routines) {
		op_activity_reach(&writing, routine - result.routines.items, result.routines.count);
		OP_SCOPED(op_code_listing) listing = { 0 };
		OP_TRY(op_list_routine(&listing, annotation, routine, &how));
		if (routine > result.routines.items && routine->file != routine[-1].file)
			op_write_run_block(page);
		op_write_routine(page, routine, &listing);
	}
	return NULL;
}

struct op_error *op_annotate_run(const struct op_annotate_options *options,
				 const char *command_line, const struct op_strings *words,
				 const struct op_notices *notices, FILE *out)
{
	OP_TRY(check_options(options, words));
	op_check_source_places(&options->places, notices);
	OP_SCOPED(op_subject) subject = { 0 };
	OP_TRY(open_subject(&subject, options, words, notices));
	OP_SCOPED(op_annotation) annotation = { 0 };
	OP_TRY(op_annotation_make(&annotation, &subject.profile, subject.resolver, notices));

	OP_SCOPED(op_sources) sources = { .places = &options->places,
					  .root = subject.profile.query.root,
					  .notices = notices };
	struct op_annotation_page page = { .annotation = &annotation,
					   .command_line = command_line,
					   .is_assembly = options->assembly,
					   .threshold = options->shared.threshold,
					   .out = out };
	OP_TRY((options->assembly ? show_assembly : show_source)(options, &annotation, &sources,
								 &page));
	fflush(out); // So that on a terminal, the warnings are what stays in view.
	return op_warn_of_flaws(&annotation.flaws,
				op_samples_in(&annotation, annotation.totals.items),
				options->shared.is_verbose, notices);
}
