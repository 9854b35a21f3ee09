// oparchive: samples and the files that name them, gathered for another machine.
#include "pp/archive/run.h"

#define PROGRAM "oparchive"

enum {
	OPTION_OUTPUT = OP_OWN_OPTIONS,
};

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_archive_options *options = context;
	if (option->val == OPTION_OUTPUT)
		return op_set_string(&options->directory, value) ? NULL : &op_out_of_memory;
	return op_take_shared_option(&options->shared, option->val, value);
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_archive_options) options = { 0 };
	const struct poptOption table[] = { OP_VALUE_OPTION("output-directory", 'o', OPTION_OUTPUT,
							    "write the archive here", "DIR"),
					    OP_FLAG_OPTION(
						    "list-files", 'l', &options.only_lists,
						    "only print the files that would be copied"),
					    OP_EXCLUDE_DEPENDENT_OPTION,
					    OP_PLACE_OPTIONS,
					    OP_CLI_COMMON_OPTIONS('?', 0),
					    POPT_TABLEEND };
	static const struct op_slip slips[] = {
		{ "output-dir", "--output-directory" },
		{ "output-file", "--output-directory" },
		{ "output", "--output-directory" },
		{ "list", "--list-files" },
		{ 0 },
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "-o DIR [OPTION...] [PROFILE SPEC...]",
				  .options = table,
				  .take = take_option,
				  .context = &options,
				  .slips = slips };
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(NULL);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = op_archive_run(&options, &cli.operands, &notices, stdout);
	return op_report_tool_finish(PROGRAM, err);
}
