// ocount: counts events in a command, in running tasks, on some CPUs or in the whole system.
#include <inttypes.h>

#include "libutil/cli.h"
#include "libutil/ranges.h"
#include "utils/count/run.h"

#define PROGRAM "ocount"
#define STATUS_COUNTING_FAILED 2
#define INTERVAL_STEP_MS 100
#define MOST_CPU 65535

// The options that choose a mode have its number.
enum {
	EVENTS = OP_COUNT_THREADS + 1,
	SEPARATE_CPU,
	SEPARATE_THREAD,
	BRIEF,
	INTERVAL,
	OUTPUT,
	VERBOSE
};

static const struct poptOption options[] = {
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OP_COUNT_SYSTEM, "count on all CPUs", NULL },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, OP_COUNT_CPUS, "count on these CPUs", "CPUS" },
	{ "process-list", 'p', POPT_ARG_STRING, NULL, OP_COUNT_PROCESSES,
	  "count these running processes", "PIDS" },
	{ "thread-list", 'r', POPT_ARG_STRING, NULL, OP_COUNT_THREADS,
	  "count these running threads", "TIDS" },
	{ "events", 'e', POPT_ARG_STRING, NULL, EVENTS, "name[:unitmask[:kernel[:user]]], ...",
	  "SPECS" },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, SEPARATE_CPU, "a row for each CPU", NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, SEPARATE_THREAD, "a row for each thread",
	  NULL },
	{ "brief-format", 'b', POPT_ARG_NONE, NULL, BRIEF, "write comma-separated rows", NULL },
	{ "time-interval", 'i', POPT_ARG_STRING, NULL, INTERVAL,
	  "write each interval's counts, and stop after N", "MS[:N]" },
	{ "output-file", 'f', POPT_ARG_STRING, NULL, OUTPUT, "write there, and not to stdout",
	  "FILE" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, VERBOSE, "show how each event is encoded", NULL },
	OP_CLI_COMMON_OPTIONS('h', 'u'),
	POPT_TABLEEND
};

struct arguments {
	struct op_count_request *request;
	const struct poptOption *mode;
	bool separates_cpus, separates_threads;
};

static struct op_error *add_id(struct op_count_target *target, const char *word)
{
	struct op_range range;
	const char *rest = word;
	if (target->mode != OP_COUNT_CPUS) {
		OP_TRY(op_parse_number(target->mode == OP_COUNT_THREADS ? "a thread id" :
									  "a process id",
				       word, 1, INT32_MAX, &range.first));
		range.last = range.first;
	} else if (!op_next_range(&rest, &range) || *rest || range.first > range.last ||
		   range.last > MOST_CPU) {
		return op_error_advise(op_error_new(EINVAL, "a CPU cannot be \"%s\"", word),
				       "Give numbers and ranges, as in 0,2-3.");
	}
	for (uint64_t id = range.first; id <= range.last; id++) {
		size_t at = target->ids.count;
		while (at && target->ids.items[at - 1] > id)
			at--;
		if (at && target->ids.items[at - 1] == id)
			continue;
		OP_TRY_ALLOC(op_u32s_push(&target->ids, id));
		uint32_t *place = target->ids.items + at;
		memmove(place + 1, place, (target->ids.count - 1 - at) * sizeof(*place));
		*place = id;
	}
	return NULL;
}

// Commas or white space part the ids, as pgrep and pidof print them.
static struct op_error *set_mode(struct arguments *arguments, const struct poptOption *option,
				 const char *list)
{
	struct op_count_target *target = &arguments->request->target;
	if (arguments->mode && arguments->mode != option)
		return op_error_advise(op_error_new(EINVAL, "--%s cannot go with --%s",
						    option->longName, arguments->mode->longName),
				       "Choose one.");
	arguments->mode = option;
	target->mode = option->val;
	OP_AUTO_FREE char *copy = list ? strdup(list) : NULL;
	OP_TRY_ALLOC(copy || !list);
	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ", \t\r\n");
		if (*word || (!rest && !target->ids.count))
			OP_TRY(add_id(target, word));
	}
	return NULL;
}

static struct op_error *set_interval(struct op_count_request *request, const char *text)
{
	OP_AUTO_FREE char *copy = strdup(text);
	OP_TRY_ALLOC(copy);
	char *number = copy;
	uint64_t typed;
	OP_TRY(op_parse_number("the interval, in milliseconds,", strsep(&number, ":"), 1,
			       UINT32_MAX, &typed));
	request->most_intervals = 0;
	if (number)
		OP_TRY(op_parse_number("the number of intervals", number, 1, UINT32_MAX,
				       &request->most_intervals));
	uint64_t rounded =
		OP_MAX((typed + INTERVAL_STEP_MS / 2) / INTERVAL_STEP_MS, 1) * INTERVAL_STEP_MS;
	if (rounded != typed)
		op_notify(request->notices, "the interval is rounded to %" PRIu64 " ms", rounded);
	request->interval = rounded * OP_MILLISECOND;
	return NULL;
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct arguments *arguments = context;
	struct op_count_request *request = arguments->request;
	arguments->separates_cpus |= option->val == SEPARATE_CPU;
	arguments->separates_threads |= option->val == SEPARATE_THREAD;
	request->is_brief |= option->val == BRIEF;
	request->is_verbose |= option->val == VERBOSE;
	switch (option->val) {
	case OP_COUNT_SYSTEM ... OP_COUNT_THREADS:
		return set_mode(arguments, option, value);
	case EVENTS:
		return op_event_specs_add(&request->specs, value);
	case INTERVAL:
		return set_interval(request, value);
	case OUTPUT:
		return op_set_string(&request->output_path, value) ? NULL : &op_out_of_memory;
	default:
		return NULL;
	}
}

static struct op_error *check_combination(const struct arguments *arguments)
{
	struct op_count_request *request = arguments->request;
	enum op_scope scope = op_scope_of_mode(request->target.mode);
	request->is_separated = arguments->separates_cpus || arguments->separates_threads;
	if (scope == OP_SCOPE_COMMAND && !request->command->list.count)
		return op_error_advise(
			op_error_new(EINVAL, "there is nothing to count"),
			"Give a command, or one of -s, -C, -p and -r, as in: ocount ./program");
	if (arguments->separates_cpus && scope != OP_SCOPE_SYSTEM)
		return op_error_advise(
			op_error_new(EINVAL, "--separate-cpu is only for whole CPUs"),
			"Add --system-wide or --cpu-list, or leave it out.");
	if (arguments->separates_threads && scope != OP_SCOPE_PROCESSES)
		return op_error_advise(
			op_error_new(EINVAL, "--separate-thread is only for running tasks"),
			"Add --process-list or --thread-list, or leave it out.");
	return NULL;
}

static int run(struct op_count_request *request)
{
	bool is_usage;
	struct op_ending ending;
	struct op_error *err = op_count(request, &is_usage, &ending);
	if (!err)
		return op_ending_status(&ending);
	clearerr(stdout); // Any error there is this one.
	int failure = op_cli_finish(PROGRAM, err);
	return is_usage ? failure : ending.status ? ending.status : STATUS_COUNTING_FAILED;
}

int main(int argc, const char **argv)
{
	struct op_notices notices = op_cli_notices(PROGRAM);
	OP_SCOPED(op_count_request) request = { .specs.lack_count = true, .notices = &notices };
	struct arguments arguments = { .request = &request };
	OP_SCOPED(op_cli) cli = {
		.program = PROGRAM,
		.synopsis = "[OPTION...] COMMAND [ARGUMENT...] | -s | -C CPUS | -p PIDS | -r TIDS",
		.options = options,
		.take = take_option,
		.context = &arguments,
		.like_getopt = true,
		.help_on_stderr = true,
	};
	request.command = &cli.operands;
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered)
		err = check_combination(&arguments);
	return err || cli.answered ? op_cli_finish(PROGRAM, err) : run(&request);
}
