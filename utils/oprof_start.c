// oprof_start: runs the daemon and browses profiles, in a terminal.
#include <signal.h>

#include "libop/always_on.h"
#include "utils/start/loop.h"

#define PROGRAM "oprof_start"

enum {
	OPTION_SEARCH_DIRS = OP_OWN_OPTIONS,
	OPTION_BASE_DIRS,
};

static const struct poptOption table[] = {
	OP_VALUE_OPTION("session-dir", 0, OP_OPTION_SESSION_DIR, "where the samples are, or go",
			"DIR"),
	OP_VALUE_OPTION("image-path", 'p', OP_OPTION_IMAGE_PATH,
			"where else to look for binaries and debug files", "DIRS"),
	OP_VALUE_OPTION("root", 'R', OP_OPTION_ROOT, "look for binaries under this directory",
			"DIR"),
	OP_VALUE_OPTION("search-dirs", 'd', OPTION_SEARCH_DIRS,
			"where to look for source files first", "DIRS"),
	OP_VALUE_OPTION("base-dirs", 'b', OPTION_BASE_DIRS,
			"what to cut from their paths before that", "DIRS"),
	OP_VALUE_OPTION("demangle", 'D', OP_OPTION_DEMANGLE, "none, normal or smart", "MODE"),
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

static void op_app_options_release(struct op_app_options *options)
{
	op_shared_options_release(&options->shared);
	op_source_places_release(&options->places);
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_app_options *options = context;
	if (!*value)
		return op_error_advise(op_error_new(EINVAL, "--%s is empty", option->longName),
				       "Write --%s=%s.", option->longName, option->argDescrip);
	if (option->val < OP_OWN_OPTIONS)
		return op_take_shared_option(&options->shared, option->val, value);
	struct op_source_places *places = &options->places;
	OP_TRY_ALLOC(op_strings_split(option->val == OPTION_BASE_DIRS ? &places->base_dirs :
									&places->search_dirs,
				      value));
	return NULL;
}

static struct op_error *run(const struct op_app_options *options, const struct op_strings *words,
			    int *ending_signal)
{
	OP_SCOPED(op_app) app = { 0 };
	OP_TRY(op_terminal_check());
	OP_TRY(op_app_open(&app, options, words));
	OP_TRY(op_app_run(&app, ending_signal));
	struct op_notices notices = op_cli_notices(PROGRAM);
	if (app.controls.status.is_sampling && !app.controls.refusal &&
	    !op_is_always_on_dir(app.controls.dir))
		op_notify(&notices, "the daemon goes on sampling; `opcontrol --shutdown` ends it.");
	return NULL;
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_app_options) options = { 0 };
	OP_SCOPED(op_cli) cli = {
		.program = PROGRAM,
		.synopsis = "[OPTION...] [PROFILE SPEC...]\n"
			    "Samples and browses in a terminal, where ? lists the keys.",
		.options = table,
		.take = take_option,
		.context = &options
	};
	int ending_signal = 0;
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = run(&options, &cli.operands, &ending_signal);
	if (ending_signal)
		raise(ending_signal);
	return op_cli_finish(PROGRAM, err);
}
