// The options that the report tools share.
#pragma once

#include "libutil/cli.h"
#include "pp/symbols/demangle.h"

/** A zeroed one holds the defaults. */
struct op_shared_options {
	char *session_dir, *root; // Each may be NULL.
	struct op_strings image_paths;
	bool is_verbose;

	struct op_strings included, excluded; // Names of functions.
	enum op_demangling demangling;
	unsigned int merge;
	struct op_strings merges; // As typed.
	bool exclude_dependent;
	bool seconds;
	double threshold; // In percent.
};

enum op_shared_option {
	OP_OPTION_SESSION_DIR = 1,
	OP_OPTION_IMAGE_PATH,
	OP_OPTION_ROOT,
	OP_OPTION_VERBOSE,
	OP_OPTION_INCLUDE,
	OP_OPTION_EXCLUDE,
	OP_OPTION_DEMANGLE,
	OP_OPTION_MERGE,
	OP_OPTION_EXCLUDE_DEPENDENT,
	OP_OPTION_THRESHOLD,
	OP_OPTION_SECONDS,
	OP_OWN_OPTIONS, // A tool's own start here.
};

#define OP_VALUE_OPTION(name, letter, val, help, value)               \
	{                                                             \
		name, letter, POPT_ARG_STRING, NULL, val, help, value \
	}
#define OP_FLAG_OPTION(name, letter, flag, help)                 \
	{                                                        \
		name, letter, POPT_ARG_NONE, flag, 0, help, NULL \
	}

#define OP_PLACE_OPTIONS                                                                          \
	OP_VALUE_OPTION("session-dir", 0, OP_OPTION_SESSION_DIR, "where the samples are", "DIR"), \
		OP_VALUE_OPTION("image-path", 'p', OP_OPTION_IMAGE_PATH,                          \
				"where else to look for binaries and debug files", "DIRS"),       \
		OP_VALUE_OPTION("root", 'R', OP_OPTION_ROOT,                                      \
				"look for binaries under this directory", "DIR"),                 \
		OP_VALUE_OPTION("verbose", 'V', OP_OPTION_VERBOSE, "say which files are read",    \
				"all")

#define OP_SYMBOL_OPTIONS                                                                         \
	OP_VALUE_OPTION("include-symbols", 'i', OP_OPTION_INCLUDE, "only these functions",        \
			"NAMES"),                                                                 \
		OP_VALUE_OPTION("exclude-symbols", 'e', OP_OPTION_EXCLUDE, "not these functions", \
				"NAMES"),                                                         \
		OP_VALUE_OPTION("demangle", 'D', OP_OPTION_DEMANGLE, "none, normal or smart",     \
				"MODE"),                                                          \
		OP_VALUE_OPTION("merge", 'm', OP_OPTION_MERGE,                                    \
				"add up over cpu, lib, tid, tgid, unitmask or all", "LIST")

#define OP_EXCLUDE_DEPENDENT_OPTION                                                         \
	{                                                                                   \
		"exclude-dependent", 'x', POPT_ARG_NONE, NULL, OP_OPTION_EXCLUDE_DEPENDENT, \
			"only each application's own image", NULL                           \
	}
#define OP_SECONDS_OPTION                                                      \
	{                                                                      \
		"seconds", 0, POPT_ARG_NONE, NULL, OP_OPTION_SECONDS,          \
			"show time beside the counts, with a 95% margin", NULL \
	}
#define OP_THRESHOLD_OPTION(help) \
	OP_VALUE_OPTION("threshold", 't', OP_OPTION_THRESHOLD, help, "PERCENT")

void op_shared_options_release(struct op_shared_options *options);
struct op_error *op_take_shared_option(struct op_shared_options *options,
				       enum op_shared_option which, const char *value);
/** Add those of a comma list, which must have some. */
struct op_error *op_add_items(struct op_strings *items, const struct poptOption *option,
			      const char *list);
/** With or without a percent sign. An error calls it `what`. */
struct op_error *op_parse_percent(const char *what, const char *text, double most, double *ret);
/** As op_cli_finish(), with the prefix that the original gives each kind of error. */
int op_report_tool_finish(const char *program, struct op_error *err);
