// What every main() needs: options through popt, and messages on stderr.
// With its meter, this is the one library module that prints, and only on behalf of a main().
#pragma once

#include <popt.h>

#include "libutil/buffer.h"
#include "libutil/meter.h"
#include "libutil/text.h"

// Values for an option's `val`, above any that a tool uses for its own.
enum {
	OP_CLI_HELP = 0x1000,
	OP_CLI_USAGE,
	OP_CLI_VERSION,
};

#define OP_CLI_COMMON_OPTIONS(help_letter, usage_letter)                                      \
	{ "help", help_letter, POPT_ARG_NONE, NULL, OP_CLI_HELP, "show this help", NULL },    \
		{ "usage", usage_letter, POPT_ARG_NONE,                                       \
		  NULL,	   OP_CLI_USAGE, "show a brief usage message",                        \
		  NULL },                                                                     \
	{                                                                                     \
		"version", 'v', POPT_ARG_NONE, NULL, OP_CLI_VERSION, "show the version", NULL \
	}

/** A long option that people type for another, without its dashes. */
struct op_slip {
	const char *typed, *meant;
};

struct op_cli {
	const char *program;
	const char *synopsis; // What follows the program's name in the help.
	const struct poptOption *options;
	/** Called for each option that has a `val`, which must be its own. `value` is NULL if it
	 * has none. */
	struct op_error *(*take)(void *context, const struct poptOption *option, const char *value);
	void *context;
	const struct op_slip *slips; // Ends in a zeroed one. May be NULL.
	bool like_getopt; // Options end at the first operand, and long names may be shortened.
	bool help_on_stderr;

	struct op_strings operands;    // Filled by op_cli_parse().
	struct op_buffer command_line; // Likewise: each word, and a space.
	bool answered; // Help or the version was printed, so there is nothing more to do.
};

struct op_error *op_cli_parse(struct op_cli *cli, int argc, const char **argv);
void op_cli_release(struct op_cli *cli);

/** Notices that go to stderr, after "prefix: " unless `prefix` is NULL. */
struct op_notices op_cli_notices(const char *prefix);

struct op_console {
	const char *prefix;
	struct op_meter meter;
};

struct op_notices op_console_notices(struct op_console *console);
/** As op_cli_notices(), and a terminal shows progress too. They last to the end of the block. */
#define OP_NOTICES_WITH_PROGRESS(prefix) \
	op_console_notices(&(struct op_console){ prefix, OP_METER_INIT })

/** Print and free `err`, after "prefix: ", and give the exit status. */
int op_cli_finish(const char *prefix, struct op_error *err);
