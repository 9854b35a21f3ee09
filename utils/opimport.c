// opimport: makes a session from perf.data or folded stacks, or converts one of the original's
// files.
#include <signal.h>

#include "libutil/cli.h"
#include "utils/import/convert.h"
#include "utils/import/import.h"

#define PROGRAM "opimport"

enum {
	OPTION_APPEND = OP_SETTING_END,
	OPTION_ABI,
	OPTION_OUTPUT,
	OPTION_FORCE,
	OPTION_VERBOSE,
};

static const struct poptOption options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OP_SET_SESSION_DIR,
	  "where the session goes, in place of ./oprofile_data", "DIR" },
	{ "append", 0, POPT_ARG_NONE, NULL, OPTION_APPEND, "add to the current session", NULL },
	{ "abi", 'a', POPT_ARG_STRING, NULL, OPTION_ABI,
	  "convert a sample file from the machine with this abi file", "FILE" },
	{ "output", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT, "the converted sample file",
	  "FILE" },
	{ "force", 'f', POPT_ARG_NONE, NULL, OPTION_FORCE, "convert although the ABIs are equal",
	  NULL },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, OPTION_VERBOSE, "trace to stderr", NULL },
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

struct choices {
	struct op_import_request import;
	char *abi, *output;
	bool is_forced, is_verbose;
};

static void choices_release(struct choices *choices)
{
	op_settings_release(&choices->import.settings);
	free(choices->abi);
	free(choices->output);
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct choices *choices = context;
	switch (option->val) {
	case OPTION_APPEND:
		choices->import.append = true;
		return NULL;
	case OPTION_ABI:
		return op_set_string(&choices->abi, value) ? NULL : &op_out_of_memory;
	case OPTION_OUTPUT:
		return op_set_string(&choices->output, value) ? NULL : &op_out_of_memory;
	case OPTION_FORCE:
		choices->is_forced = true;
		return NULL;
	case OPTION_VERBOSE:
		choices->is_verbose = true;
		choices->import.trace_topics = OP_TRACE_RECORDS | OP_TRACE_FILES;
		return NULL;
	default:
		return op_settings_set(&choices->import.settings, option->val, value);
	}
}

static struct op_error *convert(const struct choices *choices)
{
	if (!choices->abi || !choices->output)
		return op_error_advise(op_error_new(EINVAL, "a sample file's conversion needs %s",
						    choices->abi ? "--output" : "--abi"),
				       "Give both; or, for perf.data and folded stacks, only "
				       "--session-dir.");
	if (choices->import.settings.session_dir || choices->import.append)
		return op_error_advise(
			op_error_new(EINVAL, "--session-dir and --append cannot go with --abi"),
			"Leave them out: --output names what is written.");
	return op_convert_sample_file(&(struct op_conversion){
		choices->abi, choices->import.input, choices->output, choices->is_forced,
		choices->is_verbose, choices->import.notices });
}

static struct op_error *run(struct choices *choices, const struct op_string_vector *operands)
{
	if (operands->count != 1)
		return op_error_advise(
			op_error_new(EINVAL, "there must be exactly one input file, not %zu",
				     operands->count),
			"Give one, as in: opimport perf.data. To add another, use --append.");
	choices->import.input = operands->items[0];
	signal(SIGXFSZ, SIG_IGN); // So that a write past the limit is an error, and is undone.
	return choices->abi || choices->output || choices->is_forced ? convert(choices) :
								       op_import(&choices->import);
}

int main(int argc, const char **argv)
{
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(PROGRAM);
	OP_SCOPED(choices) choices = {
		.import.settings.separation = OP_SEPARATE_LIB | OP_SEPARATE_KERNEL,
		.import.notices = &notices,
	};
	OP_SCOPED(op_cli) cli = {
		.program = PROGRAM,
		.synopsis = "[--session-dir=DIR] [--append] PERF_DATA|FOLDED_STACKS|- | "
			    "-a ABI -o OUTPUT [-f] SAMPLE_FILE",
		.options = options,
		.take = take_option,
		.context = &choices,
	};
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = run(&choices, &cli.operands.list);
	return op_cli_finish(PROGRAM, err);
}
