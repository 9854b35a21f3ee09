// opgprof: one binary's profile, as a file for gprof.
#include "pp/gprof/run.h"

#define PROGRAM "opgprof"

enum {
	OPTION_OUTPUT = OP_OWN_OPTIONS,
};

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_gprof_options *options = context;
	if (option->val == OPTION_OUTPUT)
		return op_set_string(&options->output, value) ? NULL : &op_out_of_memory;
	return op_take_shared_option(&options->shared, option->val, value);
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_gprof_options) options = { 0 };
	const struct poptOption table[] = {
		OP_VALUE_OPTION("output-filename", 'o', OPTION_OUTPUT,
				"write here, in place of " OP_GMON_FILE, "FILE"),
		OP_THRESHOLD_OPTION("leave functions below this share out of the histogram"),
		OP_PLACE_OPTIONS, OP_CLI_COMMON_OPTIONS('?', 0), POPT_TABLEEND
	};
	static const struct op_slip slips[] = {
		{ "output-dir", "--session-dir, for where the samples are, or --output-filename" },
		{ "output-file", "--output-filename" },
		{ "output", "--output-filename" },
		{ 0 },
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "[OPTION...] [PROFILE SPEC...]",
				  .options = table,
				  .take = take_option,
				  .context = &options,
				  .slips = slips };
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(NULL);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = op_gprof_run(&options, &cli.operands, &notices);
	return op_report_tool_finish(PROGRAM, err);
}
