// opreport: reports on sessions.
#include <strings.h>

#include "libutil/cli.h"
#include "libutil/file.h"
#include "pp/report_run.h"

#define PROGRAM "opreport"

enum {
	OPTION_SESSION_DIR = 1,
	OPTION_IMAGE_PATH,
	OPTION_THRESHOLD,
	OPTION_DEMANGLE,
	OPTION_FORMAT,
	OPTION_OUTPUT,
};

static struct op_error *parse_threshold(const char *text, double *ret)
{
	char *end;
	*ret = strtod(text, &end);
	if (end != text && !end[strspn(end, "% \r")] && *ret >= 0 && *ret <= 100)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "the threshold cannot be \"%s\"", text),
			       "Give a percentage from 0 to 100, as in 0.5.");
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_report_options *options = context;
	switch (option->val) {
	case OPTION_THRESHOLD:
		return parse_threshold(value, &options->threshold);
	case OPTION_DEMANGLE:
		options->keeps_mangling = strcasecmp(value, "none") == 0;
		if (options->keeps_mangling || strcasecmp(value, "normal") == 0)
			return NULL;
		return op_error_advise(op_error_new(EINVAL, "--demangle cannot be \"%s\"", value),
				       "Choose from: none, normal.");
	case OPTION_IMAGE_PATH:
		return op_strings_split(&options->image_paths, value) ? NULL : &op_out_of_memory;
	case OPTION_SESSION_DIR:
		return op_set_string(&options->session_dir, value) ? NULL : &op_out_of_memory;
	case OPTION_FORMAT:
		return op_set_string(&options->format, value) ? NULL : &op_out_of_memory;
	default:
		return op_set_string(&options->output, value) ? NULL : &op_out_of_memory;
	}
}

int main(int argc, const char **argv)
{
	OP_SCOPED(op_report_options) options = { 0 };
	const struct poptOption table[] = {
		{ "symbols", 'l', POPT_ARG_NONE, &options.symbols, 0, "a row for each symbol",
		  NULL },
		{ "callgraph", 'c', POPT_ARG_NONE, &options.call_graph, 0,
		  "each symbol's callers and callees", NULL },
		{ "health", 0, POPT_ARG_NONE, &options.health, 0,
		  "samples taken, lost, cut and unnamed", NULL },
		{ "debug-info", 'g', POPT_ARG_NONE, &options.debug_info, 0,
		  "where each symbol starts in its source", NULL },
		{ "long-filenames", 'f', POPT_ARG_NONE, &options.long_names, 0,
		  "full paths of images and sources", NULL },
		{ "no-header", 'n', POPT_ARG_NONE, &options.no_header, 0,
		  "no header lines or column headings", NULL },
		{ "exclude-dependent", 'x', POPT_ARG_NONE, &options.exclude_dependent, 0,
		  "only each application's own image", NULL },
		{ "threshold", 't', POPT_ARG_STRING, NULL, OPTION_THRESHOLD,
		  "hide rows below this share", "PERCENT" },
		{ "demangle", 'D', POPT_ARG_STRING, NULL, OPTION_DEMANGLE, "none or normal",
		  "MODE" },
		{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text or folded", "FORMAT" },
		{ "output-file", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT,
		  "write here, in place of stdout", "FILE" },
		{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
		  "where the samples are", "DIR" },
		{ "image-path", 'p', POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
		  "where else to look for binaries and debug files", "DIRS" },
		OP_CLI_COMMON_OPTIONS('?', 0),
		POPT_TABLEEND
	};
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "[OPTION...] [PROFILE SPEC...]",
				  .options = table,
				  .take = take_option,
				  .context = &options };
	struct op_notices notices = op_cli_notices(NULL);
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	op_allow_all_descriptors(); // Each image that the report names stays open.
	if (!err && !cli.answered)
		err = op_report_run(&options, &cli.operands, &notices, stdout);
	return op_cli_finish(err && err->code == ESRCH ? "error" : PROGRAM " error", err);
}
