// opcontrol: sets up, starts and stops the daemon.
#include "daemon/trace.h"
#include "libutil/cli.h"
#include "utils/opcontrol_output.h"

#define PROGRAM "opcontrol"

enum action {
	NO_ACTION = 0,
	LIST_EVENTS = OP_SETTING_END,
	INIT,
	STATUS,
	START_DAEMON,
	START,
	DUMP,
	STOP,
	SHUTDOWN,
	RESET,
	SAVE,
	DEINIT,

	OPTION_SETUP,
	OPTION_VERBOSE,
	OPTION_XEN,
	OPTION_XEN_DOMAINS,
	OPTION_S390,
};

#define ACTION(name, letter, val, help)                            \
	{                                                          \
		name, letter, POPT_ARG_NONE, NULL, val, help, NULL \
	}
#define SETTING(name, letter, val, help, value)                       \
	{                                                             \
		name, letter, POPT_ARG_STRING, NULL, val, help, value \
	}
#define FOREIGN(name, val)                                                                        \
	{                                                                                         \
		name, 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL | POPT_ARGFLAG_DOC_HIDDEN, NULL, \
			val, NULL, NULL                                                           \
	}

static const struct poptOption options[] = {
	ACTION("list-events", 'l', LIST_EVENTS, "list the events"),
	ACTION("init", 0, INIT, "load the driver, or check perf_event"),
	ACTION("setup", 0, OPTION_SETUP, "only save the settings that follow"),
	ACTION("status", 0, STATUS, "show the daemon's state and the settings"),
	ACTION("start-daemon", 0, START_DAEMON, "start the daemon, with sampling off"),
	ACTION("start", 's', START, "start sampling, and the daemon if need be"),
	ACTION("dump", 'd', DUMP, "return when all samples so far are on disk"),
	ACTION("stop", 't', STOP, "stop sampling; the daemon stays"),
	ACTION("shutdown", 'h', SHUTDOWN, "stop sampling, and end the daemon"),
	ACTION("reset", 0, RESET, "delete the current session's samples"),
	SETTING("save", 0, SAVE, "rename the current session", "NAME"),
	ACTION("deinit", 0, DEINIT, "shut down, and unload the driver"),
	{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_VERBOSE,
	  "with a start: have the daemon log these topics", "LIST" },
	SETTING("session-dir", 0, OP_SET_SESSION_DIR, "where samples go", "DIR"),
	SETTING("event", 'e', OP_SET_EVENT, "name[:count[:unitmask[:kernel[:user]]]], or default",
		"SPEC"),
	SETTING("separate", 'p', OP_SET_SEPARATE,
		"how reports show it: none, lib, kernel, thread, cpu, all", "LIST"),
	SETTING("vmlinux", 0, OP_SET_VMLINUX, "the uncompressed kernel", "FILE"),
	ACTION("no-vmlinux", 0, OP_SET_NO_VMLINUX, "name the kernel from kallsyms"),
	SETTING("image", 'i', OP_SET_IMAGE, "keep only these binaries' samples, or all", "LIST"),
	SETTING("callgraph", 'c', OP_SET_CALLGRAPH, "how many callers to record; 0 for none",
		"N|all"),
	SETTING("stack-bytes", 0, OP_SET_STACK_BYTES, "how much stack each sample brings", "N"),
	{ "off-cpu", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OP_SET_OFF_CPU,
	  "also record where threads wait; no turns that off", "yes|no" },
	SETTING("keep", 0, OP_SET_KEEP, "drop the oldest samples beyond this, as in 500M or 7d",
		"SIZE|AGE|all"),
	SETTING("source", 0, OP_SET_SOURCE, "auto, driver or perf", "SOURCE"),
	SETTING("kernel-range", 0, OP_SET_KERNEL_RANGE, "the kernel's text, if kallsyms hides it",
		"START,END"),
	SETTING("buffer-size", 0, OP_SET_BUFFER_SIZE, "the driver's event buffer", "N"),
	SETTING("buffer-watershed", 0, OP_SET_BUFFER_WATERSHED, "the driver's wake-up mark", "N"),
	SETTING("cpu-buffer-size", 0, OP_SET_CPU_BUFFER_SIZE, "the driver's buffer for each CPU",
		"N"),
	FOREIGN("xen", OPTION_XEN),
	FOREIGN("active-domains", OPTION_XEN_DOMAINS),
	FOREIGN("s390hwsampbufsize", OPTION_S390),
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

struct request {
	const struct poptOption *action;
	char *session_name, *verbose;
	bool is_setup;
	// The settings, in order: they apply to the saved ones, which are read later.
	struct op_u32s settings;
	struct op_strings values;
};

static void request_release(struct request *request)
{
	free(request->session_name);
	free(request->verbose);
	op_u32s_release(&request->settings);
	op_strings_release(&request->values);
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct request *request = context;
	unsigned int topics = 0;
	if (value && op_starts_with(value, "--"))
		return op_error_advise(op_error_new(EINVAL,
						    "--%s needs a value, and %s is an option",
						    option->longName, value),
				       "Write --%s=VALUE.", option->longName);
	if (option->val < OP_SETTING_END) {
		OP_TRY_ALLOC(op_u32s_push(&request->settings, option->val) &&
			     op_strings_add(&request->values, value ? value : ""));
		return NULL;
	}
	switch (option->val) {
	case OPTION_XEN ... OPTION_S390:
		return op_error_advise(op_error_new(ENOTSUP, "--%s is not supported: it is for %s",
						    option->longName,
						    option->val == OPTION_S390 ? "s390" : "Xen"),
				       "Leave it out.");
	case OPTION_SETUP:
		request->is_setup = true;
		return NULL;
	case OPTION_VERBOSE:
		OP_TRY_ALLOC(op_set_string(&request->verbose, value ? value : "all"));
		return op_trace_parse(request->verbose, &topics);
	default:
		if (request->action && request->action != option)
			return op_error_advise(op_error_new(EINVAL, "--%s cannot go with --%s",
							    option->longName,
							    request->action->longName),
					       "Run opcontrol once for each.");
		request->action = option;
		return op_set_string(&request->session_name, value) ? NULL : &op_out_of_memory;
	}
}

static enum action action_of(const struct request *request)
{
	return request->action ? request->action->val : NO_ACTION;
}

static bool is_start(enum action action)
{
	return action == START || action == START_DAEMON;
}

static struct op_error *check_combination(const struct request *request)
{
	enum action action = action_of(request);
	if (request->verbose && !is_start(action))
		return op_error_advise(
			op_error_new(EINVAL, "--verbose goes only with --start or --start-daemon"),
			"Add one of those, or leave it out.");
	if (request->is_setup && !request->settings.count)
		return op_error_advise(op_error_new(EINVAL, "--setup has no settings to save"),
				       "Add some, as in: opcontrol --setup --callgraph=all");
	OP_VECTOR_FOR_EACH(setting, &request->settings)
		if (action && !is_start(action) && *setting != OP_SET_SESSION_DIR)
			return op_error_advise(
				op_error_new(EINVAL, "settings cannot go with --%s",
					     request->action->longName),
				"Give them alone, or with --start or --start-daemon.");
	if (geteuid() != 0 && action != DUMP && action != LIST_EVENTS)
		return op_error_advise(
			op_error_new(EPERM, "only root may do more than --dump and --list-events"),
			"Use sudo, or profile your own programs with operf.");
	return NULL;
}

static struct op_error *apply_settings(struct op_control *control, const struct request *request)
{
	bool has_events = false;
	for (size_t i = 0; i < request->settings.count; i++) {
		enum op_setting which = request->settings.items[i];
		// One command's events replace the saved ones.
		if (which == OP_SET_EVENT && !has_events)
			control->wanted.events.count = 0;
		has_events |= which == OP_SET_EVENT;
		OP_TRY(op_settings_set(&control->wanted, which, request->values.list.items[i]));
		OP_TRY(op_control_check(control, which, !request->action));
	}
	return op_control_save_settings(control);
}

static struct op_error *start(struct op_control *control, const struct request *request)
{
	struct op_start_request start = { .sample = action_of(request) == START,
					  .verbose = request->verbose };
	struct op_daemon_state state;
	bool launched;
	OP_TRY(op_control_start(control, start, &launched, &state));
	op_print_start(control, &state, launched, start.sample);
	return NULL;
}

static struct op_error *stop(const struct op_control *control, enum action action)
{
	bool had_daemon = false;
	struct op_error *err = action == STOP	? op_control_stop(control, &had_daemon) :
			       action == DEINIT ? op_control_deinit(control, &had_daemon) :
						  op_control_shutdown(control, &had_daemon);
	if (had_daemon)
		printf("Stopping profiling.\n%s", action == STOP ? "" : "Killing daemon.\n");
	else if (!err)
		fprintf(stderr, "Daemon not running\n");
	return err;
}

static struct op_error *act(struct op_control *control, const struct request *request)
{
	enum action action = action_of(request);
	struct op_daemon_state state;
	bool had_daemon;
	switch (action) {
	case INIT:
		return op_control_init(control);
	case STATUS:
		OP_TRY(op_control_status(control, &state));
		op_print_status(control, &state);
		return NULL;
	case START_DAEMON:
	case START:
		return start(control, request);
	case DUMP:
		return op_control_dump(control);
	case RESET:
	case SAVE:
		OP_TRY(action == RESET ? op_control_reset(control, &had_daemon) :
					 op_control_save_session(control, request->session_name,
								 &had_daemon));
		if (had_daemon)
			printf("Signalling daemon... done\n");
		return NULL;
	default:
		if (control->has_pending)
			printf("The daemon is running: the new settings are pending until the next "
			       "opcontrol --start.\n");
		return NULL;
	}
}

static struct op_error *run(const struct request *request)
{
	OP_TRY(check_combination(request));
	enum action action = action_of(request);
	if (action == LIST_EVENTS)
		return op_print_events();
	struct op_notices notices = OP_NOTICES_WITH_PROGRESS(PROGRAM);
	OP_SCOPED(op_control) control;
	if (action == STOP || action == SHUTDOWN || action == DEINIT) {
		const struct op_string_vector *dirs = &request->values.list;
		OP_TRY(op_control_open_to_stop(
			&control, dirs->count ? dirs->items[dirs->count - 1] : NULL, &notices));
		return stop(&control, action);
	}
	OP_TRY(op_control_open(&control, &notices));
	if (request->settings.count && (!action || is_start(action)))
		OP_TRY(apply_settings(&control, request));
	else
		OP_VECTOR_FOR_EACH(session_dir, &request->values.list)
			OP_TRY(op_control_select(&control, *session_dir));
	return act(&control, request);
}

int main(int argc, const char **argv)
{
	OP_SCOPED(request) request = { 0 };
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "[SETTING...] [ACTION]",
				  .options = options,
				  .take = take_option,
				  .context = &request,
				  .help_on_stderr = true };
	struct op_error *err =
		argc > 1 ? op_cli_parse(&cli, argc, argv) :
			   op_cli_parse(&cli, 2, (const char *[]){ PROGRAM, "--help", NULL });
	if (!err && cli.operands.list.count)
		err = op_error_advise(
			op_error_new(EINVAL, "%s is not an option", cli.operands.list.items[0]),
			"`opcontrol --help` lists them. To profile a command, use operf.");
	return op_cli_finish(PROGRAM, err || cli.answered ? err : run(&request));
}
