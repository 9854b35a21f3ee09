#include "daemon/source/perf_probe.h"

#include "daemon/source/live_host.h"
#include "daemon/source/perf_attr.h"

static int try_on(int cpu, const struct op_abilities *can, const struct op_event *event,
		  const struct op_encoding *encoding)
{
	struct perf_event_attr attr =
		can->use == OP_TO_COUNT ?
			op_perf_counter_attr(event, encoding, OP_SCOPE_SYSTEM) :
			op_perf_sampler_attr(event, encoding,
					     &(struct op_recording){ .scope = OP_SCOPE_SYSTEM });
	OP_AUTO_FD int fd = op_perf_open(&attr, can->is_per_cpu ? -1 : 0, cpu);
	return fd < 0 ? errno : 0;
}

static int try_event(const struct op_abilities *can, const struct op_event *event,
		     const struct op_encoding *encoding)
{
	if (encoding->is_shared && (!can->is_per_cpu || can->use != OP_TO_COUNT))
		return EINVAL;
	if (!encoding->has_cpus && !can->is_per_cpu)
		return try_on(-1, can, event, encoding);
	int code = ENODEV; // As for a CPU that is offline.
	for (int cpu = 0; cpu < CPU_SETSIZE && code == ENODEV; cpu++)
		if (!encoding->has_cpus || CPU_ISSET(cpu, &encoding->cpus))
			code = try_on(cpu, can, event, encoding);
	return code;
}

static int guess_event(const struct op_abilities *can OP_UNUSED,
		       const struct op_event *event OP_UNUSED, const struct op_encoding *encoding)
{
	return encoding->precise || (encoding->is_core && !*encoding->pmu) ? ENOENT : 0;
}

static bool has_timer(const struct op_abilities *can, bool kernel)
{
	errno = try_event(can,
			  &(struct op_event){ .count = OP_SECOND, .kernel = kernel, .user = true },
			  &(struct op_encoding){ .type = PERF_TYPE_SOFTWARE,
						 .config = { PERF_COUNT_SW_CPU_CLOCK } });
	return !errno;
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

struct op_error *op_perf_probe(enum op_scope scope, enum op_event_use use, struct op_abilities *ret)
{
	uint64_t most_rate = op_live_sysctl("perf_event_max_sample_rate", 0);
	*ret = (struct op_abilities){ .use = use,
				      .is_per_cpu = scope == OP_SCOPE_SYSTEM,
				      .most_counter_rate = most_rate,
				      .most_timer_rate = most_rate,
				      .try_event = try_event };
	ret->may_use_kernel = has_timer(ret, true);
	if (ret->may_use_kernel || has_timer(ret, false))
		return NULL;
	return ret->is_per_cpu ? explain_refusal("the whole system", 0) :
				 explain_refusal("any program", 2);
}

struct op_abilities op_perf_survey(enum op_event_use use)
{
	struct op_abilities can;
	OP_AUTO(op_error) *for_system = op_perf_probe(OP_SCOPE_SYSTEM, use, &can);
	OP_AUTO(op_error) *for_tasks =
		for_system ? op_perf_probe(OP_SCOPE_PROCESSES, use, &can) : NULL;
	if (for_tasks) {
		can.may_use_kernel = can.is_per_cpu = can.is_guess = true;
		can.try_event = guess_event;
	}
	return can;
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
