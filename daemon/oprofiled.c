// oprofiled: the daemon that records the whole system.
#include <fcntl.h>
#include <malloc.h>
#include <sys/wait.h>

#include "daemon/privileges.h"
#include "daemon/server.h"
#include "libop/always_on.h"
#include "libutil/cli.h"
#include "libutil/file.h"

#define PROGRAM "oprofiled"
#define MAPPED_FROM (256 * OP_KIB)

enum {
	OPTION_EVENTS = OP_SETTING_END,
	OPTION_VERBOSE,
	OPTION_PAUSED,
	OPTION_ALWAYS_ON,
	OPTION_XEN_IMAGE,
	OPTION_XEN_RANGE,
	OPTION_EXTENSION,
	OPTION_SEPARATE = 0x100, // Plus the bit of enum op_separation.
};

static const struct poptOption options[] = {
	{ "always-on", 0, POPT_ARG_NONE, NULL, OPTION_ALWAYS_ON,
	  "be the service, with the settings of always-on.conf", NULL },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OP_SET_SESSION_DIR, "where samples go", "DIR" },
	{ "events", 'e', POPT_ARG_STRING, NULL, OPTION_EVENTS,
	  "name:code:counter:count:mask:kernel:user, ... or empty for the default", "LIST" },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, OP_SET_VMLINUX, "the uncompressed kernel",
	  "FILE" },
	{ "no-vmlinux", 0, POPT_ARG_NONE, NULL, OP_SET_NO_VMLINUX, "name the kernel from kallsyms",
	  NULL },
	{ "kernel-range", 'r', POPT_ARG_STRING, NULL, OP_SET_KERNEL_RANGE,
	  "the kernel's text, if kallsyms hides it", "START,END" },
	{ "separate-lib", 0, POPT_ARG_STRING, NULL, OPTION_SEPARATE + OP_SEPARATE_LIB,
	  "show libraries under their application", "0|1" },
	{ "separate-kernel", 0, POPT_ARG_STRING, NULL, OPTION_SEPARATE + OP_SEPARATE_KERNEL,
	  "show the kernel there too", "0|1" },
	{ "separate-thread", 0, POPT_ARG_STRING, NULL, OPTION_SEPARATE + OP_SEPARATE_THREAD,
	  "show threads apart", "0|1" },
	{ "separate-cpu", 0, POPT_ARG_STRING, NULL, OPTION_SEPARATE + OP_SEPARATE_CPU,
	  "show CPUs apart", "0|1" },
	{ "image", 0, POPT_ARG_STRING, NULL, OP_SET_IMAGE, "keep only these binaries' samples",
	  "LIST" },
	{ "callgraph", 0, POPT_ARG_STRING, NULL, OP_SET_CALLGRAPH, "how many callers to record",
	  "N|all" },
	{ "stack-bytes", 0, POPT_ARG_STRING, NULL, OP_SET_STACK_BYTES,
	  "how much stack each sample brings", "N" },
	{ "off-cpu", 0, POPT_ARG_NONE, NULL, OP_SET_OFF_CPU, "also record where threads wait",
	  NULL },
	{ "source", 0, POPT_ARG_STRING, NULL, OP_SET_SOURCE, "auto, driver or perf", "SOURCE" },
	{ "keep", 0, POPT_ARG_STRING, NULL, OP_SET_KEEP, "drop the oldest samples beyond this",
	  "SIZE|AGE" },
	{ "paused", 0, POPT_ARG_NONE, NULL, OPTION_PAUSED, "start with sampling off", NULL },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, OPTION_VERBOSE, "log these topics", "LIST" },
	{ "xen-image", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_XEN_IMAGE, NULL,
	  NULL },
	{ "xen-range", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_XEN_RANGE, NULL,
	  NULL },
	{ "ext-feature", 'x', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_EXTENSION,
	  NULL, NULL },
	OP_CLI_COMMON_OPTIONS('?', 0),
	POPT_TABLEEND
};

struct request {
	struct op_settings settings;
	unsigned int trace_topics;
	bool has_events, is_paused, is_always_on;
	const char *a_setting; // The name of any option that gave one.
};

static void request_release(struct request *request)
{
	op_settings_release(&request->settings);
}

// The code and the counter were the old driver's business.
static struct op_error *take_events(struct request *request, const char *list)
{
	OP_SCOPED(op_strings) entries = { 0 };
	OP_TRY_ALLOC(op_event_list_split(&entries, list));
	request->has_events = true;
	OP_VECTOR_FOR_EACH(entry, &entries.list) {
		int name_end = 0, count_at = 0, end = 0;
		sscanf(*entry, "%*[^:]%n:%*[^:]:%*[^:]:%n%*[^:]:%*[^:]:%*[^:]:%*[^:]%n", &name_end,
		       &count_at, &end);
		if (!end)
			return op_error_advise(op_error_new(EINVAL, "bad event %s", *entry),
					       "Give name:code:counter:count:mask:kernel:user, or "
					       "use `opcontrol --start`.");
		OP_AUTO_FREE char *spec = op_format("%.*s:%s", name_end, *entry, *entry + count_at);
		OP_TRY_ALLOC(spec);
		OP_TRY(op_settings_set(&request->settings, OP_SET_EVENT, spec));
	}
	return NULL;
}

static struct op_error *take_option(void *context, const struct poptOption *option,
				    const char *value)
{
	struct request *request = context;
	if (option->val != OPTION_ALWAYS_ON && option->val != OPTION_VERBOSE)
		request->a_setting = option->longName;
	if (option->val > OPTION_SEPARATE) {
		uint64_t on;
		unsigned int bit = option->val - OPTION_SEPARATE;
		OP_TRY(op_parse_number(option->longName, value, 0, 1, &on));
		request->settings.separation |=
			on * (bit == OP_SEPARATE_KERNEL ? bit | OP_SEPARATE_LIB : bit);
		return NULL;
	}
	switch (option->val) {
	case OPTION_EVENTS:
		return take_events(request, value);
	case OPTION_VERBOSE:
		return op_trace_parse(value, &request->trace_topics);
	case OPTION_PAUSED:
		request->is_paused = true;
		return NULL;
	case OPTION_ALWAYS_ON:
		request->is_always_on = true;
		return NULL;
	case OPTION_XEN_IMAGE ... OPTION_EXTENSION:
		return op_error_advise(
			op_error_new(
				ENOTSUP,
				"--%s is not supported: there is no sampling of Xen or by AMD IBS",
				option->longName),
			"Leave it out.");
	default:
		return op_settings_set(&request->settings, option->val, value);
	}
}

// Let go of the caller's terminal and pipes, and let the parent return.
static void report_ready(int ready)
{
	OP_AUTO_FD int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (chdir("/") == 0)
		dprintf(ready, "ready");
	close(ready);
}

// The daemon will not be able to. opcontrol starts it paused, and loads the driver if it is wanted.
static void load_driver(const struct request *request)
{
	const struct op_source_ops *ignored;
	if (!request->is_paused || request->settings.source == OP_SOURCE_DRIVER)
		op_error_free(op_source_choose(request->settings.source, NULL, &ignored));
}

static int serve(struct request *request, int ready)
{
	OP_SCOPED(op_service) service;
	OP_SCOPED(op_server) server = { 0 };
	struct op_notices to_stderr = op_cli_notices(PROGRAM);
	setsid();
	umask(022);
	op_allow_all_descriptors(); // Each process that generates code takes several.
	// Left to itself, glibc raises this, and then keeps the memory of large tables that are
	// freed.
	mallopt(M_MMAP_THRESHOLD, MAPPED_FROM);
	load_driver(request);
	struct op_error *err = op_service_open(&service, &request->settings);
	service.trace_topics = request->trace_topics;
	service.listener = &to_stderr;
	if (!err)
		err = op_shed_privileges(service.dir);
	if (!err)
		err = op_server_open(&server, &service);
	if (!err && !request->is_paused)
		err = op_service_start(&service);
	if (err)
		return op_cli_finish(PROGRAM, err);
	service.listener = NULL;
	report_ready(ready);
	server.ends_at_breakdown = request->is_always_on;
	op_server_run(&server);
	// The service is stopped by a signal, and any other end of it is a failure.
	return request->is_always_on ? !server.was_terminated : server.was_terminated;
}

static int detach(struct request *request)
{
	closefrom(STDERR_FILENO + 1);
	int ready[2];
	pid_t child = pipe2(ready, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		return op_cli_finish(PROGRAM,
				     op_error_advise(op_error_errno("cannot detach"),
						     "Check the limits that `ulimit -a` shows."));
	close(ready[child ? 1 : 0]);
	if (!child)
		return serve(request, ready[1]);
	char byte;
	if (read(ready[0], &byte, 1) == 1)
		return EXIT_SUCCESS;
	waitpid(child, NULL, 0);
	return EXIT_FAILURE;
}

static struct op_error *complete_settings(struct request *request,
					  const struct op_strings *operands)
{
	const char *remedy =
		"Start the daemon with `opcontrol --start`, or see `oprofiled --help`.";
	if (operands->list.count)
		return op_error_advise(
			op_error_new(EINVAL, "%s is not an option", operands->list.items[0]), "%s",
			remedy);
	if (!request->is_always_on)
		return request->has_events ?
			       NULL :
			       op_error_advise(op_error_new(EINVAL, "--events is missing"), "%s",
					       remedy);
	if (request->a_setting)
		return op_error_advise(
			op_error_new(EINVAL, "--%s cannot go with --always-on", request->a_setting),
			"Put its settings in /etc/oprofile/always-on.conf.");
	return op_always_on_load(&request->settings);
}

int main(int argc, const char **argv)
{
	OP_SCOPED(request) request = { 0 };
	OP_SCOPED(op_cli) cli = { .program = PROGRAM,
				  .synopsis = "--events=LIST [OPTION...] | --always-on",
				  .options = options,
				  .take = take_option,
				  .context = &request };
	struct op_error *err = op_cli_parse(&cli, argc, argv);
	if (err || cli.answered)
		return op_cli_finish(PROGRAM, err);
	err = complete_settings(&request, &cli.operands);
	return err ? op_cli_finish(PROGRAM, err) : detach(&request);
}
