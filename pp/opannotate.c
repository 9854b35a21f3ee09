// opannotate: source and assembly, with the samples beside each line.
#include "pp/annotate/run.h"

#define PROGRAM "opannotate"

enum {
	OPTION_OUTPUT_DIR = OP_OWN_OPTIONS,
	OPTION_SEARCH_DIRS,
	OPTION_BASE_DIRS,
	OPTION_INCLUDE_FILE,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
};

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_annotate_options *options = context;
	switch (option->val) {
	case OPTION_OUTPUT_DIR:
		return op_set_string(&options->output_dir, value) ? NULL : &op_out_of_memory;
	case OPTION_SEARCH_DIRS:
		return op_add_items(&options->places.search_dirs, option, value);
	case OPTION_BASE_DIRS:
		return op_add_items(&options->places.base_dirs, option, value);
	case OPTION_INCLUDE_FILE:
		return op_add_items(&options->files.included, option, value);
	case OPTION_EXCLUDE_FILE:
		return op_add_items(&options->files.excluded, option, value);
	case OPTION_OBJDUMP_PARAMS:
		options->has_objdump_params = true;
		return op_objdump_params_add(&options->style, value);
	default:
		return op_take_shared_option(&options->shared, option->val, value);
	}
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_annotate_options) options = { 0 };
	const struct poptOption table[] = {
		OP_FLAG_OPTION("source", 's', &options.source, "annotate source files"),
		OP_FLAG_OPTION("assembly", 'a', &options.assembly,
			       "annotate instructions; with -s, mix in the source"),
		OP_FLAG_OPTION("inline", 0, &options.credits_calls,
			       "credit inlined code to the line that calls it"),
		OP_SECONDS_OPTION,
		OP_VALUE_OPTION("output-dir", 'o', OPTION_OUTPUT_DIR,
				"write each source file under this directory", "DIR"),
		OP_VALUE_OPTION("search-dirs", 'd', OPTION_SEARCH_DIRS,
				"where to look for source files first", "DIRS"),
		OP_VALUE_OPTION("base-dirs", 'b', OPTION_BASE_DIRS,
				"what to cut from their paths before that", "DIRS"),
		OP_VALUE_OPTION("include-file", 0, OPTION_INCLUDE_FILE, "only these source files",
				"GLOBS"),
		OP_VALUE_OPTION("exclude-file", 0, OPTION_EXCLUDE_FILE, "not these source files",
				"GLOBS"),
		OP_VALUE_OPTION("objdump-params", 0, OPTION_OBJDUMP_PARAMS,
				"-M intel, --show-raw-insn or -C", "TEXT"),
		OP_THRESHOLD_OPTION("hide files, or with -a functions, below this share"),
		OP_EXCLUDE_DEPENDENT_OPTION,
		OP_SYMBOL_OPTIONS,
		OP_PLACE_OPTIONS,
		OP_CLI_COMMON_OPTIONS('?', 0),
		POPT_TABLEEND
	};
	static const struct op_slip slips[] = {
		{ "output-file", "--output-dir, or to redirect stdout" },
		{ "disassemble", "--assembly" },
		{ "symbol", "--include-symbols" },
		{ "symbols", "--include-symbols" },
		{ "source-dir", "--search-dirs" },
		{ "vmlinux", "--image-path, with the directory that holds it" },
		{ "M", "--objdump-params='-M intel'" },
		{ 0 },
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "--source|--assembly [OPTION...] [PROFILE SPEC...]",
				  .options = table,
				  .take = take_option,
				  .context = &options,
				  .slips = slips };
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(NULL);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = op_annotate_run(&options, op_buffer_text(&cli.command_line), &cli.operands,
				      &notices, stdout);
	return op_report_tool_finish(PROGRAM, err);
}
