// operf: profiles a command, running processes or the whole system, with no daemon.
#include "daemon/trace.h"
#include "libutil/cli.h"
#include "utils/operf_repeat.h"

#define PROGRAM "operf"
#define STATUS_RECORDING_FAILED 2
#define MOST_RUNS 10000

enum {
	OPTION_CALLGRAPH = OP_SETTING_END,
	OPTION_PID,
	OPTION_SYSTEM_WIDE,
	OPTION_APPEND,
	OPTION_REPEAT,
	OPTION_SEPARATE_THREAD,
	OPTION_SEPARATE_CPU,
	OPTION_LAZY,
	OPTION_VERBOSE,
};

static const struct poptOption options[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, OP_SET_EVENT,
	  "name[:count[:unitmask[:kernel[:user]]]], ...", "SPECS" },
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, OPTION_CALLGRAPH, "record whole call stacks",
	  NULL },
	{ "stack-bytes", 0, POPT_ARG_STRING, NULL, OP_SET_STACK_BYTES,
	  "how much stack each sample brings", "N" },
	{ "off-cpu", 0, POPT_ARG_NONE, NULL, OP_SET_OFF_CPU,
	  "also record where threads wait, as the event OFF_CPU", NULL },
	{ "pid", 'p', POPT_ARG_STRING, NULL, OPTION_PID,
	  "profile these processes and their descendants", "PIDS" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OPTION_SYSTEM_WIDE, "profile everything", NULL },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, OP_SET_SESSION_DIR,
	  "where samples go, in place of ./oprofile_data", "DIR" },
	{ "append", 'a', POPT_ARG_NONE, NULL, OPTION_APPEND, "add to the current session", NULL },
	{ "repeat", 0, POPT_ARG_STRING, NULL, OPTION_REPEAT,
	  "run the command N times, for a comparison", "N" },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, OP_SET_VMLINUX, "the uncompressed kernel",
	  "FILE" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, OPTION_SEPARATE_THREAD,
	  "ask reports to show threads apart", NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, OPTION_SEPARATE_CPU,
	  "ask reports to show CPUs apart", NULL },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, NULL, OPTION_LAZY,
	  "accepted; nothing is left to convert", NULL },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, OPTION_VERBOSE,
	  "debug, record, convert, misc, sfile, arcs or all", "LIST" },
	OP_CLI_COMMON_OPTIONS('h', 'u'),
	POPT_TABLEEND
};

static void op_run_request_release(struct op_run_request *request)
{
	op_settings_release(&request->settings);
	op_u32s_release(&request->target.pids);
}

static struct op_error *set_scope(struct op_target *target, enum op_scope scope)
{
	if (target->scope != OP_SCOPE_COMMAND && target->scope != scope)
		return op_error_advise(op_error_new(EINVAL, "--pid cannot go with --system-wide"),
				       "Choose one.");
	target->scope = scope;
	return NULL;
}

// Commas or white space part them, as pgrep and pidof print them.
static struct op_error *add_pids(struct op_target *target, const char *list)
{
	OP_AUTO_FREE char *copy = strdup(list);
	OP_TRY_ALLOC(copy);
	size_t before = target->pids.count;
	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ", \t\r\n");
		uint64_t pid;
		if (!*word && (rest || target->pids.count > before))
			continue;
		OP_TRY(op_parse_number("a process id", word, 1, INT32_MAX, &pid));
		OP_TRY_ALLOC(op_u32s_push(&target->pids, pid));
	}
	return set_scope(target, OP_SCOPE_PROCESSES);
}

static struct op_error *set_runs(struct op_run_request *request, const char *text)
{
	uint64_t runs;
	OP_TRY(op_parse_number("the number of runs", text, 1, MOST_RUNS, &runs));
	request->runs = runs;
	return NULL;
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct op_run_request *request = context;
	switch (option->val) {
	case OPTION_CALLGRAPH:
		request->settings.callers = OP_ALL_CALLERS;
		return NULL;
	case OP_SET_STACK_BYTES:
		OP_TRY(op_parse_number("the size of the stack copy", value, OP_LEAST_STACK_BYTES,
				       OP_MOST_PERF_STACK_BYTES, &(uint64_t){ 0 }));
		return op_settings_set(&request->settings, option->val, value);
	case OPTION_PID:
		return add_pids(&request->target, value);
	case OPTION_SYSTEM_WIDE:
		return set_scope(&request->target, OP_SCOPE_SYSTEM);
	case OPTION_APPEND:
		request->append = true;
		return NULL;
	case OPTION_REPEAT:
		return set_runs(request, value);
	case OPTION_SEPARATE_THREAD:
		request->settings.separation |= OP_SEPARATE_THREAD;
		return NULL;
	case OPTION_SEPARATE_CPU:
		request->settings.separation |= OP_SEPARATE_CPU;
		return NULL;
	case OPTION_LAZY: // Spooling would put stack contents on the disk, and cost more.
		return NULL;
	case OPTION_VERBOSE:
		return op_trace_parse(value, &request->trace_topics);
	default:
		return op_settings_set(&request->settings, option->val, value);
	}
}

static void announce_start(const struct op_run_request *request)
{
	if (request->run > 1)
		return;
	if (request->target.scope != OP_SCOPE_COMMAND) {
		printf(PROGRAM ": to stop profiling, press Ctrl-C or run: kill -SIGINT %d\n",
		       getpid());
		// Nobody may be listening, and that must not fail the run.
		fflush(stdout);
		clearerr(stdout);
	}
	op_notify(request->notices, "Profiler started");
}

static int run(struct op_run_request *request)
{
	if (request->settings.stack_bytes && !request->settings.callers &&
	    !request->settings.off_cpu)
		op_notify(request->notices,
			  "warning: --stack-bytes does nothing without --callgraph");
	struct op_run_outcome outcome;
	struct op_error *err = (request->runs ? op_run_repeatedly : op_run)(request, &outcome);
	if (outcome.has_started && outcome.ending.killed_by)
		fprintf(stderr, "profiled app was killed by signal %d (%s)\n",
			outcome.ending.killed_by, strsignal(outcome.ending.killed_by));
	else if (outcome.has_started && outcome.ending.status)
		fprintf(stderr, "profiled app exited with the following status: %d\n",
			outcome.ending.status);
	if (!err) {
		fputs("\nProfiling done.\n", stderr);
		return op_ending_status(&outcome.ending);
	}
	int failure = op_cli_finish(PROGRAM, err);
	return outcome.has_started   ? STATUS_RECORDING_FAILED :
	       outcome.ending.status ? outcome.ending.status :
				       failure;
}

int main(int argc, const char **argv)
{
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(PROGRAM);
	OP_SCOPED(op_run_request) request = {
		.settings.separation = OP_SEPARATE_LIB | OP_SEPARATE_KERNEL,
		.settings.source = OP_SOURCE_PERF,
		.target.scope = OP_SCOPE_COMMAND,
		.notices = &notices,
		.started = announce_start,
	};
	OP_SCOPED(op_cli) cli = {
		.program = PROGRAM,
		.synopsis = "[OPTION...] COMMAND [ARGUMENT...] | --pid PIDS [COMMAND] | "
			    "--system-wide [COMMAND]",
		.options = options,
		.take = take_option,
		.context = &request,
		.like_getopt = true,
		.help_on_stderr = true,
	};
	request.command = &cli.operands;
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (!err && !cli.answered && request.target.scope == OP_SCOPE_COMMAND &&
	    !cli.operands.list.count)
		err = op_error_advise(op_error_new(EINVAL, "there is nothing to profile"),
				      "Give a command, --pid or --system-wide, as in: operf "
				      "--callgraph ./program");
	if (!err && !cli.answered && request.runs && !cli.operands.list.count)
		err = op_error_advise(op_error_new(EINVAL, "there is no command to repeat"),
				      "Give one, such as a load test or `sleep 10`.");
	return err || cli.answered ? op_cli_finish(PROGRAM, err) : run(&request);
}
