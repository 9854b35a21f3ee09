// opreport: reports on sessions.
#include "libop/settings.h"
#include "pp/report_run.h"

#define PROGRAM "opreport"

enum {
	OPTION_SORT = OP_OWN_OPTIONS,
	OPTION_BY,
	OPTION_SEPARATE,
	OPTION_FORMAT,
	OPTION_OUTPUT,
};

static struct op_error *add_sort_keys(struct op_view_options *view, const char *list)
{
	static const char *const names[] = { "sample", "image", "app-name", "symbol",
					     "debug",  "vma",	NULL };
	OP_SCOPED(op_strings) words = { 0 };
	unsigned int key;
	OP_TRY(op_parse_word_list("--sort", list, names, &key));
	OP_TRY_ALLOC(op_strings_split(&words, list));
	OP_VECTOR_FOR_EACH(word, &words.list) {
		OP_TRY(op_parse_word("--sort", *word, names, &key));
		if (!op_sorts_by(view, key))
			view->sort_keys[view->sort_key_count++] = key;
	}
	return NULL;
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_report_options *options = context;
	unsigned int index;
	switch (option->val) {
	case OPTION_SORT:
		return add_sort_keys(&options->view, value);
	case OPTION_BY:
		OP_TRY(op_parse_word("--by", value, op_owner_kind_names, &index));
		options->owners = OP_OWNER_PROCESS + index;
		return NULL;
	case OPTION_SEPARATE:
		options->has_separation = true;
		return op_parse_separation(value, &options->separation);
	case OPTION_FORMAT:
		return op_set_string(&options->format, value) ? NULL : &op_out_of_memory;
	case OPTION_OUTPUT:
		return op_set_string(&options->output, value) ? NULL : &op_out_of_memory;
	default:
		return op_take_shared_option(&options->shared, option->val, value);
	}
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_report_options) options = { 0 };
	struct op_view_options *view = &options.view;
	const struct poptOption table[] = {
		OP_FLAG_OPTION("symbols", 'l', &options.symbols, "a row for each symbol"),
		OP_FLAG_OPTION("details", 'd', &view->details,
			       "a row for each address; with -c, for each call"),
		OP_FLAG_OPTION("callgraph", 'c', &view->arcs, "each symbol's callers and callees"),
		OP_FLAG_OPTION("inclusive", 0, &view->inclusive,
			       "count a symbol's callees with it"),
		OP_FLAG_OPTION("tree", 0, &options.tree, "the call tree, from the top down"),
		OP_FLAG_OPTION("inline", 0, &options.inline_frames,
			       "show inlined functions as frames"),
		OP_VALUE_OPTION("by", 0, OPTION_BY, "rank by process, thread, cgroup or user",
				"WHAT"),
		OP_FLAG_OPTION("health", 0, &options.health,
			       "samples taken, lost, cut and unnamed"),
		OP_SECONDS_OPTION,
		OP_FLAG_OPTION("debug-info", 'g', &view->locations, "show files and lines"),
		OP_FLAG_OPTION("show-address", 'w', &view->addresses, "show addresses"),
		OP_FLAG_OPTION("accumulated", 'a', &view->accumulated, "show running totals"),
		OP_FLAG_OPTION("global-percent", '%', &view->global_percent,
			       "give nested rows as shares of all samples"),
		OP_FLAG_OPTION("long-filenames", 'f', &view->long_names,
			       "full paths of images and sources"),
		OP_FLAG_OPTION("no-header", 'n', &options.no_header,
			       "no header lines or column headings"),
		OP_VALUE_OPTION("sort", 's', OPTION_SORT,
				"by sample, image, app-name, symbol, debug or vma", "KEYS"),
		OP_FLAG_OPTION("reverse-sort", 'r', &view->reverse, "reverse the order"),
		OP_THRESHOLD_OPTION("hide rows below this share"),
		OP_EXCLUDE_DEPENDENT_OPTION,
		OP_SYMBOL_OPTIONS,
		OP_VALUE_OPTION("separate", 0, OPTION_SEPARATE,
				"keep apart none, lib, kernel, thread, cpu or all", "LIST"),
		OP_FLAG_OPTION("xml", 'X', &options.xml, "write XML"),
		OP_VALUE_OPTION("format", 0, OPTION_FORMAT, "text, xml or folded", "FORMAT"),
		OP_VALUE_OPTION("output-file", 'o', OPTION_OUTPUT, "write here, in place of stdout",
				"FILE"),
		OP_PLACE_OPTIONS,
		OP_CLI_COMMON_OPTIONS('?', 0),
		POPT_TABLEEND
	};
	static const struct op_slip slips[] = {
		{ "output-dir", "--session-dir, for where the samples are, or --output-file" },
		{ "call-graph", "--callgraph" },
		{ "children", "--inclusive" },
		{ 0 },
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "[OPTION...] [PROFILE SPEC...]",
				  .options = table,
				  .take = take_option,
				  .context = &options,
				  .slips = slips };
	struct op_notices notices = op_cli_notices(NULL);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = op_report_run(&options, op_buffer_text(&cli.command_line), &cli.operands,
				    &notices, stdout);
	return op_report_tool_finish(PROGRAM, err);
}
