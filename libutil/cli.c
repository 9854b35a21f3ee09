#include "libutil/cli.h"

#include <fcntl.h>
#include <locale.h>

#include "config.h"
#include "libutil/buffer_stream.h"
#include "libutil/nearest.h"
#include "libutil/printable.h"

// The one option that `name` spells or starts, or NULL. *matches counts the candidates.
static const struct poptOption *complete_name(const struct poptOption *options, const char *name,
					      size_t length, int *matches)
{
	const struct poptOption *found = NULL;
	*matches = 0;
	for (const struct poptOption *option = options; option->longName; option++) {
		if (strncmp(option->longName, name, length) != 0)
			continue;
		if (!option->longName[length]) {
			*matches = 1;
			return option;
		}
		found = option;
		++*matches;
	}
	return *matches == 1 ? found : NULL;
}

static bool takes_value(const struct poptOption *option)
{
	return option && (option->argInfo & POPT_ARG_MASK) != POPT_ARG_NONE;
}

// Whether a bundle of short options ends in one whose value is the next word.
static bool bundle_takes_next(const struct poptOption *options, const char *letters)
{
	for (; *letters; letters++)
		for (const struct poptOption *option = options; option->longName; option++)
			if (option->shortName == *letters && takes_value(option))
				return !letters[1];
	return false;
}

// popt knows no abbreviations, and rewrites operands that hold "!#:+". So spell the options out
// for it, and keep it away from the command that follows them.
static struct op_error *split_like_getopt(struct op_cli *cli, int argc, const char **argv,
					  struct op_strings *words)
{
	int at = 1;
	for (; at < argc && argv[at][0] == '-' && argv[at][1]; at++) {
		const char *word = argv[at];
		if (strcmp(word, "--") == 0) {
			at++;
			break;
		}
		OP_AUTO_FREE char *spelt = NULL;
		bool takes_next;
		if (word[1] == '-') {
			size_t length = strcspn(word + 2, "=");
			int matches;
			const struct poptOption *option =
				complete_name(cli->options, word + 2, length, &matches);
			if (matches > 1)
				return op_error_advise(
					op_error_new(EINVAL, "%s is the start of several options",
						     word),
					"Spell it out; `%s --help` lists them.", cli->program);
			if (option)
				OP_TRY_ALLOC(spelt = op_format("--%s%s", option->longName,
							       word + 2 + length));
			takes_next = takes_value(option) && !word[2 + length];
		} else {
			takes_next = bundle_takes_next(cli->options, word + 1);
		}
		OP_TRY_ALLOC(op_strings_add(words, spelt ? spelt : word));
		if (takes_next && at + 1 < argc)
			OP_TRY_ALLOC(op_strings_add(words, argv[++at]));
	}
	for (; at < argc; at++)
		OP_TRY_ALLOC(op_strings_add(&cli->operands, argv[at]));
	return NULL;
}

static void answer(struct op_cli *cli, poptContext popt, int request, const char *argv0)
{
	FILE *out = cli->help_on_stderr ? stderr : stdout;
	poptSetOtherOptionHelp(popt, cli->synopsis);
	if (request == OP_CLI_HELP)
		poptPrintHelp(popt, out, 0);
	else if (request == OP_CLI_USAGE)
		poptPrintUsage(popt, out, 0);
	else
		printf("%s: oprofile " PACKAGE_VERSION " compiled on " __DATE__ " " __TIME__ "\n",
		       argv0);
	cli->answered = true;
}

static bool is_bundle(const struct poptOption *options, const char *letters)
{
	for (; *letters; letters++) {
		const struct poptOption *option = options;
		while (option->longName && option->shortName != *letters)
			option++;
		if (!option->longName || takes_value(option))
			return option->longName;
	}
	return true;
}

static void guess_option(const struct op_cli *cli, const char *word, struct op_buffer *out)
{
	OP_AUTO_FREE char *typed =
		strndup(word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "="));
	if (!typed)
		return;
	char *one = word[1] == '-' ? NULL : strchr(typed, '1');
	if (one) {
		*one = 'l';
		if (is_bundle(cli->options, typed))
			op_buffer_printf(out, "-%s, with the letter l", typed);
		return;
	}
	for (const struct op_slip *slip = cli->slips; slip && slip->typed; slip++)
		if (strcmp(slip->typed, typed) == 0)
			op_buffer_printf(out, "%s", slip->meant);
	struct op_nearest nearest = { .typed = typed };
	for (const struct poptOption *option = cli->options; option->longName; option++)
		op_nearest_offer(&nearest, option->longName, option->longName);
	op_nearest_keep_slips(&nearest);
	if (!out->size)
		op_nearest_list(&nearest, "--", out);
}

static struct op_error *refuse_option(const struct op_cli *cli, const char *word, int why)
{
	OP_SCOPED(op_buffer) guess = { 0 };
	if (why == POPT_ERROR_BADOPT)
		guess_option(cli, word, &guess);
	return op_error_advise(op_error_new(EINVAL, "%s: %s", word, poptStrerror(why)),
			       "%s%s%s`%s --help` lists the options.",
			       guess.size ? "Did you mean " : "", op_buffer_text(&guess),
			       guess.size ? "? " : "", cli->program);
}

static struct op_error *take_options(struct op_cli *cli, poptContext popt, const char *argv0)
{
	int val;
	while ((val = poptGetNextOpt(popt)) > 0) {
		if (val >= OP_CLI_HELP) {
			answer(cli, popt, val, argv0);
			return NULL;
		}
		const struct poptOption *option = cli->options;
		while (option->val != val)
			option++;
		OP_AUTO_FREE char *value = poptGetOptArg(popt);
		OP_TRY(cli->take(cli->context, option, value));
	}
	if (val < -1)
		return refuse_option(cli, poptBadOption(popt, 0), val);
	for (const char *operand; (operand = poptGetArg(popt));)
		OP_TRY_ALLOC(op_strings_add(&cli->operands, operand));
	return NULL;
}

// With a standard stream closed, the next file that we open would get our messages.
static void fill_closed_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	op_close(&fd);
}

struct op_error *op_cli_parse(struct op_cli *cli, int argc, const char **argv)
{
	// Names are UTF-8 whatever the user's locale, so that output is the same everywhere.
	setlocale(LC_CTYPE, "C.UTF-8");
	fill_closed_streams();

	const char *argv0 = argc ? argv[0] : cli->program;
	for (int at = 0; at < argc; at++)
		op_buffer_printf(&cli->command_line, "%s ", argv[at]);
	OP_TRY_ALLOC(!cli->command_line.failed);
	OP_SCOPED(op_strings) words = { 0 };
	if (cli->like_getopt) {
		OP_TRY_ALLOC(op_strings_add(&words, argv0));
		OP_TRY(split_like_getopt(cli, argc, argv, &words));
		argc = (int)words.list.count;
		OP_TRY_ALLOC(op_string_vector_push(&words.list, NULL));
		argv = (const char **)words.list.items;
	}
	poptContext popt =
		poptGetContext(cli->program, argc, argv, cli->options, POPT_CONTEXT_NO_EXEC);
	OP_TRY_ALLOC(popt);
	struct op_error *err = take_options(cli, popt, argv0);
	poptFreeContext(popt);
	return err;
}

void op_cli_release(struct op_cli *cli)
{
	op_strings_release(&cli->operands);
	op_buffer_release(&cli->command_line);
}

static void say_on_stderr(void *prefix, const char *line)
{
	// One write, so that the line stays whole beside a profiled command's output.
	OP_SCOPED(op_buffer) text = { 0 };
	FILE *gathered = op_buffer_open_stream(&text);
	FILE *out = gathered ? gathered : stderr;
	if (prefix)
		fprintf(out, "%s: ", (const char *)prefix);
	op_print_text(out, line, OP_ESCAPE_AS_HEX);
	fputc('\n', out);
	if (gathered)
		fputs(op_buffer_close_stream(&text, gathered) ? op_buffer_text(&text) :
								"out of memory\n",
		      stderr);
}

struct op_notices op_cli_notices(const char *prefix)
{
	return (struct op_notices){ .say = say_on_stderr, .context = (void *)prefix };
}

static void say_on_console(void *context, const char *line)
{
	struct op_console *console = context;
	op_meter_pause(&console->meter);
	say_on_stderr((void *)console->prefix, line);
	op_meter_resume(&console->meter);
}

static void watch_on_console(void *context, struct op_activity *activity, bool is_open)
{
	op_meter_watch(&((struct op_console *)context)->meter, activity, is_open);
}

struct op_notices op_console_notices(struct op_console *console)
{
	return (struct op_notices){ say_on_console, console, watch_on_console };
}

int op_cli_finish(const char *prefix, struct op_error *err)
{
	if ((fflush(stdout) || ferror(stdout)) && !err)
		err = op_error_advise(op_error_errno("cannot write to standard output"),
				      "Check where it leads, and that there is room.");
	if (!err)
		return EXIT_SUCCESS;
	say_on_stderr((void *)prefix, err->cause);
	if (err->remedy) {
		fputs("  ", stderr);
		say_on_stderr(NULL, err->remedy);
	}
	op_error_free(err);
	return EXIT_FAILURE;
}
