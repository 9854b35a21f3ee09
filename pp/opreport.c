// opreport: reports on sessions.
#include "libop/settings.h"
#include "pp/report_run.h"

#define PROGRAM "opreport"
#define STATUS_SLOWER 2
#define MOST_SLOWDOWN 100000
#define LEAST_WORK 1e-9
#define MOST_WORK 1e18

enum {
	OPTION_SORT = OP_OWN_OPTIONS,
	OPTION_BY,
	OPTION_SEPARATE,
	OPTION_TIMELINE,
	OPTION_STEP,
	OPTION_FORMAT,
	OPTION_OUTPUT,
	OPTION_FAIL_ABOVE,
	OPTION_PER,
	OPTION_SEARCH_DIRS,
	OPTION_BASE_DIRS,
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

static struct op_error *parse_work(const char *list, double work[OP_SIDES])
{
	OP_SCOPED(op_strings) words = { 0 };
	OP_TRY_ALLOC(op_strings_split(&words, list));
	bool is_valid = words.list.count == OP_SIDES;
	for (size_t side = 0; is_valid && side < OP_SIDES; side++) {
		const char *word = words.list.items[side];
		char *end;
		work[side] = strtod(word, &end);
		// 1,000 is more likely to be a thousand than to be 1 and 0.
		is_valid = !*end && work[side] >= LEAST_WORK && work[side] <= MOST_WORK &&
			   (word[0] != '0' || word[1] == '.');
	}
	return is_valid ? NULL :
			  op_error_advise(op_error_new(EINVAL, "--per cannot be \"%s\"", list),
					  "Give the units of work of the first profile and of the "
					  "second: two numbers above 0, with no "
					  "separators of thousands, as in --per=12000,15500.");
}

static struct op_error *parse_step(const char *text, uint64_t *ret)
{
	*ret = OP_CHOSEN_STEP;
	if (!text || strcasecmp(text, "auto") == 0 || (op_parse_duration(text, ret) && *ret))
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "the timeline's step cannot be \"%s\"", text),
			       "Give a length of time with its unit, as in --timeline=10s.");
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
	case OPTION_TIMELINE:
		return parse_step(value, &options->timeline_step);
	case OPTION_STEP:
		if (op_parse_duration(value, &options->step) && options->step)
			return NULL;
		return op_error_advise(op_error_new(EINVAL, "--step cannot be \"%s\"", value),
				       "Give a length of time with its unit, as in --step=10s.");
	case OPTION_SEPARATE:
		options->has_separation = true;
		return op_parse_separation(value, &options->separation);
	case OPTION_FORMAT:
		return op_set_string(&options->format, value) ? NULL : &op_out_of_memory;
	case OPTION_OUTPUT:
		return op_set_string(&options->output, value) ? NULL : &op_out_of_memory;
	case OPTION_FAIL_ABOVE:
		options->shared.seconds = options->view.checks_slowdown = true;
		return op_parse_percent("--fail-above", value, MOST_SLOWDOWN,
					&options->view.fail_above);
	case OPTION_PER:
		options->shared.seconds = true;
		return parse_work(value, options->view.work);
	case OPTION_SEARCH_DIRS:
		return op_add_items(&options->source_places.search_dirs, option, value);
	case OPTION_BASE_DIRS:
		return op_add_items(&options->source_places.base_dirs, option, value);
	default:
		return op_take_shared_option(&options->shared, option->val, value);
	}
}

// popt would take any next word for the step, though it be the start of a spec.
static void close_bare_timeline(int argc, const char **argv)
{
	for (int i = 1; i + 1 < argc && strcmp(argv[i], "--") != 0; i++)
		if (strcmp(argv[i], "--timeline") == 0 &&
		    !op_parse_duration(argv[i + 1], &(uint64_t){ 0 }))
			argv[i] = "--timeline=auto";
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
		OP_FLAG_OPTION("wall", 0, &options.wall,
			       "each thread's time: running, runnable, I/O wait and sleep"),
		{ "timeline", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_TIMELINE,
		  "the load and the top consumer, for each step of time", "STEP" },
		OP_FLAG_OPTION("health", 0, &options.health,
			       "samples taken, lost, cut and unnamed"),
		OP_SECONDS_OPTION,
		OP_VALUE_OPTION("fail-above", 0, OPTION_FAIL_ABOVE,
				"of two profiles: exit with 2 on a slowdown above this share",
				"PERCENT"),
		OP_VALUE_OPTION("per", 0, OPTION_PER,
				"of two profiles: divide each by its units of work", "N1,N2"),
		OP_FLAG_OPTION("boot", 0, &options.boot, "a boot's computing, waiting and idling"),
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
		OP_VALUE_OPTION("format", 0, OPTION_FORMAT,
				"text, xml, folded, svg, html, json, jsonl or pprof", "FORMAT"),
		OP_VALUE_OPTION("step", 0, OPTION_STEP,
				"the length of time that a row of jsonl covers", "LENGTH"),
		OP_VALUE_OPTION("output-file", 'o', OPTION_OUTPUT, "write here, in place of stdout",
				"FILE"),
		OP_FLAG_OPTION("no-code", 0, &view->omits_code,
			       "html: leave out source and assembly"),
		OP_VALUE_OPTION("search-dirs", 0, OPTION_SEARCH_DIRS,
				"html: where to look for source files first", "DIRS"),
		OP_VALUE_OPTION("base-dirs", 0, OPTION_BASE_DIRS,
				"html: what to cut from a source's path for that", "DIRS"),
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
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(NULL);
	bool has_failed = false;
	close_bare_timeline(argc, argv);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (options.wall && !options.owners)
		options.owners = OP_OWNER_THREAD;
	if (!err && !cli.answered)
		err = op_report_run(&options, op_buffer_text(&cli.command_line), &cli.operands,
				    &notices, stdout, &has_failed);
	int status = op_report_tool_finish(PROGRAM, err);
	return !status && has_failed ? STATUS_SLOWER : status;
}
