#include "pp/report_run.h"

#include "libutil/file.h"
#include "pp/format/writer.h"
#include "pp/profile/caveats.h"
#include "pp/profile/views.h"

static const struct op_view_ops *const views[] = {
	[OP_VIEW_SUMMARY] = &op_summary_view,	    [OP_VIEW_SYMBOLS] = &op_symbols_view,
	[OP_VIEW_CALL_GRAPH] = &op_call_graph_view, [OP_VIEW_STACKS] = &op_stacks_view,
	[OP_VIEW_HEALTH] = &op_health_view,
};

void op_report_options_release(struct op_report_options *options)
{
	free(options->session_dir);
	free(options->format);
	free(options->output);
	op_strings_release(&options->image_paths);
}

static struct op_error *choose_view(const struct op_report_options *options,
				    const struct op_writer_ops *writer, enum op_view *ret)
{
	if (options->health && writer->needs_stacks)
		return op_error_advise(
			op_error_new(EINVAL, "--health cannot be written as %s", writer->name),
			"Use --format=text.");
	if (options->health && (options->symbols || options->call_graph || options->debug_info))
		return op_error_advise(op_error_new(EINVAL, "--health is a report of its own"),
				       "Leave out -l, -c and -g, or --health.");
	if (options->health || writer->needs_stacks)
		*ret = options->health ? OP_VIEW_HEALTH : OP_VIEW_STACKS;
	else if (options->call_graph)
		*ret = OP_VIEW_CALL_GRAPH;
	else
		*ret = options->symbols || options->debug_info ? OP_VIEW_SYMBOLS : OP_VIEW_SUMMARY;
	return NULL;
}

static struct op_error *prepare_search(struct op_search *search,
				       const struct op_report_options *options,
				       const struct op_spec *spec)
{
	OP_VECTOR_FOR_EACH(dir, &options->image_paths.list)
		OP_TRY(op_search_add_directory(search, *dir));
	for (enum op_tag tag = OP_TAG_IMAGE; tag < OP_TAGS; tag++)
		OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
			OP_TRY_ALLOC(!term->build_id.size ||
				     op_strings_add(&search->operands, term->path));
	return NULL;
}

// Through memory, so that a failure leaves an existing file as it was.
static struct op_error *write_to_file(const struct op_writer_ops *writer,
				      const struct op_report *report, const char *path)
{
	OP_AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	OP_TRY_ALLOC(out);
	writer->write(report, out);
	bool failed = ferror(out);
	OP_TRY_ALLOC(fclose(out) == 0 && !failed);
	return op_error_advise(op_replace_file(path, text, size, 0666),
			       "Give --output-file a file in a directory that you can write to.");
}

struct op_error *op_report_run(const struct op_report_options *options,
			       const struct op_strings *words, const struct op_notices *notices,
			       FILE *out)
{
	const struct op_writer_ops *writer;
	enum op_view view = OP_VIEW_SUMMARY;
	OP_SCOPED(op_spec) spec = { 0 };
	OP_TRY(op_writer_choose(options->format, options->output, &writer));
	OP_TRY(choose_view(options, writer, &view));
	OP_TRY(op_spec_parse(&spec, words));

	OP_SCOPED(op_sessions) sessions = { 0 };
	OP_SCOPED(op_profile) profile = { 0 };
	struct op_query query = { &spec, views[view]->grouping, views[view]->image_rule,
				  options->exclude_dependent };
	OP_TRY(op_sessions_find(&sessions, options->session_dir, &spec, notices));
	OP_TRY(op_profile_load(&profile, &sessions, &query, notices));
	if (view != OP_VIEW_HEALTH)
		op_give_caveats(&profile, query.grouping & OP_BY_CALLERS, notices);

	OP_SCOPED(op_search) search = { .notices = notices };
	OP_AUTO(op_resolver) *resolver = NULL;
	OP_TRY(prepare_search(&search, options, &spec));
	OP_TRY(op_resolver_new(&profile, &search, !options->keeps_mangling, &resolver));
	struct op_view_input input = { &profile, resolver, options->threshold, options->long_names,
				       options->debug_info };
	OP_SCOPED(op_report) report = { .view = view,
					.profile = &profile,
					.has_header = !options->no_header };
	OP_TRY(views[view]->build(&input, &report));
	if (view != OP_VIEW_HEALTH && !report.rows.count && !report.stacks.count)
		op_notify(notices, "warning: no row reaches the threshold of %g%%.",
			  options->threshold);

	if (options->output)
		return write_to_file(writer, &report, options->output);
	writer->write(&report, out);
	return NULL;
}
