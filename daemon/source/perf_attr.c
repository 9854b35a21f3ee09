#include "daemon/source/perf_attr.h"

#include <sys/syscall.h>

#include "daemon/source/live_host.h"
#include "daemon/source/perf_registers.h"
#include "libop/settings.h"

#define OTHER_SAMPLE_WORDS 16

int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 || errno != EINVAL || !(attr->read_format & OP_PERF_FORMAT_LOST))
		return fd;
	attr->read_format &= ~OP_PERF_FORMAT_LOST;
	return op_perf_open(attr, pid, cpu);
}

static struct perf_event_attr dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct perf_event_attr op_perf_ring_attr(size_t wake_at_bytes)
{
	struct perf_event_attr attr = dummy_attr();
	attr.watermark = 1;
	attr.wakeup_watermark = wake_at_bytes;
	return attr;
}

static struct perf_event_attr target_attr(enum op_scope scope)
{
	struct perf_event_attr attr = dummy_attr();
	attr.inherit = scope != OP_SCOPE_SYSTEM;
	attr.enable_on_exec = scope == OP_SCOPE_COMMAND;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			   OP_PERF_FORMAT_LOST;
	return attr;
}

struct perf_event_attr op_perf_tracker_attr(enum op_scope scope)
{
	struct perf_event_attr attr = target_attr(scope);
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	return attr;
}

struct perf_event_attr op_perf_bpf_attr(void)
{
	struct perf_event_attr attr = dummy_attr();
	attr.disabled = 0;
	attr.ksymbol = 1;
	return attr;
}

static void set_event(struct perf_event_attr *attr, const struct op_event *event,
		      const struct op_encoding *encoding)
{
	attr->type = encoding->type;
	attr->config = encoding->config[0];
	attr->config1 = encoding->config[1];
	attr->config2 = encoding->config[2];
	attr->exclude_kernel = !event->kernel;
	attr->exclude_user = !event->user;
	attr->exclude_hv = !event->kernel; // Some PMUs refuse to tell it from the kernel.
}

struct perf_event_attr op_perf_counter_attr(const struct op_event *event,
					    const struct op_encoding *encoding, enum op_scope scope)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = scope != OP_SCOPE_SYSTEM,
		.enable_on_exec = scope == OP_SCOPE_COMMAND,
	};
	set_event(&attr, event, encoding);
	return attr;
}

// A record has at most 65535 bytes. The kernel trims the stack copy to fit, but does so before it
// adds the interrupted registers, and then writes a record whose size has wrapped round.
uint32_t op_perf_most_stack_bytes(void)
{
	if (!op_perf_link_register_mask())
		return OP_MOST_PERF_STACK_BYTES;
	uint64_t chain =
		op_live_sysctl("perf_event_max_stack", PERF_MAX_STACK_DEPTH) +
		op_live_sysctl("perf_event_max_contexts_per_stack", PERF_MAX_CONTEXTS_PER_STACK);
	uint64_t rest = (chain + OP_REGISTERS + OTHER_SAMPLE_WORDS) * sizeof(uint64_t);
	return OP_MOST_PERF_STACK_BYTES -
	       OP_MIN(rest, OP_MOST_PERF_STACK_BYTES - OP_LEAST_STACK_BYTES);
}

struct perf_event_attr op_perf_sampler_attr(const struct op_event *event,
					    const struct op_encoding *encoding,
					    const struct op_recording *recording)
{
	struct perf_event_attr attr = target_attr(recording->scope);
	set_event(&attr, event, encoding);
	attr.precise_ip = encoding->precise;
	// No PERF_SAMPLE_PERIOD: with it, a software event gives a sample for every count.
	attr.sample_period = event->count;
	attr.sample_type |= PERF_SAMPLE_IP;
	if (recording->callers) {
		attr.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = op_perf_register_mask();
		attr.sample_stack_user = recording->stack_bytes;
		attr.sample_regs_intr = event->kernel ? op_perf_link_register_mask() : 0;
		attr.sample_type |= attr.sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0;
		// Newer kernels refuse even to be asked, without the right to kernel samples.
		attr.exclude_callchain_kernel = !event->kernel;
	} else if (event->kernel) {
		// Only its stack tells an interrupt's work from the task's.
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 1;
	}
	return attr;
}
