#include "daemon/source/perf_probe.h"

#include "daemon/source/live_host.h"
#include "daemon/source/perf_attr.h"

static bool can_open(enum op_event_kind kind, bool kernel, pid_t pid, int cpu)
{
	struct op_event event = {
		.kind = kind, .count = OP_SECOND, .kernel = kernel, .user = true
	};
	struct perf_event_attr attr =
		op_perf_sampler_attr(&event, &(struct op_recording){ .scope = OP_SCOPE_PROCESSES });
	attr.inherit = 0;
	OP_AUTO_FD int fd = op_perf_open(&attr, pid, cpu);
	return fd >= 0;
}

static struct op_error *explain_refusal(const char *what, long enough)
{
	int code = errno;
	long paranoid = op_live_sysctl("perf_event_paranoid", enough);
	if (code == ENOSYS && access("/proc/sys/kernel/perf_event_paranoid", F_OK) != 0)
		return op_error_advise(
			op_error_new(code, "cannot profile %s: this kernel has no perf_event",
				     what),
			"Boot a kernel built with CONFIG_PERF_EVENTS.");
	if (code == EACCES && paranoid > enough && geteuid() != 0)
		return op_error_advise(
			op_error_new(code, "cannot profile %s: kernel.perf_event_paranoid is %ld",
				     what, paranoid),
			"Run as root, or allow it with: sysctl kernel.perf_event_paranoid=%ld",
			enough);
	errno = code;
	struct op_error *err = op_error_errno("cannot profile %s: perf_event_open", what);
	if (code == EACCES && paranoid > enough)
		return op_error_advise(
			err,
			"This root lacks CAP_PERFMON. Start the container with --cap-add PERFMON, "
			"or run on the host: sysctl kernel.perf_event_paranoid=%ld",
			enough);
	if (code == EACCES || code == EPERM || code == ENOSYS)
		return op_error_advise(
			err, "A seccomp filter or a security module forbids it. Start the "
			     "container with --cap-add PERFMON, or run outside the sandbox.");
	return op_error_advise(
		err, "Check that the kernel's perf_event works here, as with `perf stat true`.");
}

struct op_error *op_perf_probe(enum op_scope scope, int cpu, struct op_abilities *can)
{
	bool is_system = scope == OP_SCOPE_SYSTEM;
	pid_t pid = is_system ? -1 : 0;
	cpu = is_system ? cpu : -1;
	can->may_sample_kernel = can_open(OP_EVENT_TIMER, true, pid, cpu);
	if (!can->may_sample_kernel && !can_open(OP_EVENT_TIMER, false, pid, cpu))
		return is_system ? explain_refusal("the whole system", 0) :
				   explain_refusal("any program", 2);
	can->has_counters = can_open(OP_EVENT_CYCLES, can->may_sample_kernel, pid, cpu);
	return NULL;
}

struct op_error *op_perf_explain(const char *event, pid_t pid)
{
	if (errno == EMFILE || errno == ENFILE)
		return op_error_advise(
			op_error_errno("cannot open an event for each thread and CPU"),
			"Raise the limit that `ulimit -Hn` shows, or use --system-wide.");
	if (pid > 0 && (errno == EACCES || errno == EPERM))
		return op_error_advise(op_error_errno("cannot profile process %d", pid),
				       "It is another user's, or is setuid or otherwise not "
				       "traceable. Run as root.");
	return op_error_advise(op_error_errno("cannot open the event %s", event),
			       "Try the timer, with the event " OP_TIMER_NAME ".");
}
