#include "libdb/causes.h"

#include <inttypes.h>
#include <math.h>

// The slowest tick by which a kernel divides CPU time between user and system.
#define TICK (10 * OP_MILLISECOND)

static const struct op_cause tally_causes[OP_TALLIES] = {
	[OP_LOST_IN_RING] = { "the kernel's buffer was full",
			      "Use a larger event count or a smaller --stack-bytes, or raise "
			      "`ulimit -l` (with the driver, --cpu-buffer-size)." },
	[OP_LOST_IN_HARDWARE] = { "the kernel could not deliver them",
				  "Use a larger event count." },
	[OP_LOST_UNWRITTEN] = { "the session could not be written",
				"Free some space, or use another --session-dir." },
	[OP_LOST_DAMAGED] = { "they refer to a damaged part of a segment or of perf.data",
			      "Restore the session from a copy, or record again." },
	[OP_SKIPPED_IDLE] = { "the CPU was idle", NULL },
	[OP_SKIPPED_FILTERED] = { "the image filter, or the spec of an archive, left them out",
				  "To keep all samples: opcontrol --image=all" },
	[OP_SKIPPED_OUTSIDE] = { "their tasks are outside the recorder's pid namespace",
				 "Record on the host to see them." },
	[OP_TASK_RECORDS_LOST] = { "records of tasks and mappings were lost",
				   "Processes were read again from /proc; short ones may lack "
				   "names. Raise `ulimit -l` (with the driver, --buffer-size)." },
	[OP_THROTTLES] = { "times, the kernel throttled sampling",
			   "Use a larger event count, or raise "
			   "kernel.perf_event_max_sample_rate." },
	[OP_UNWATCHED_CPUS] = { "times, a CPU came online and went unsampled for a while",
				"With --system-wide or opcontrol, that is a second at most. "
				"Otherwise, start the profiler again." },
	[OP_SWITCH_RECORDS_LOST] = { "records of context switches were lost",
				     "No thread's time counts for those moments. Give the recorder "
				     "more CPU time, or raise `ulimit -l` (with the driver, "
				     "--cpu-buffer-size)." },
	[OP_WEIGHTED_WAITING] = { "microseconds of waiting came with no stack, and were given that "
				  "of a like wait of the same thread",
				  NULL },
};

static const struct op_cause cut_causes[] = {
	[OP_WHOLE] = { "whole", NULL },
	[OP_CUT_NOT_RECORDED] = { "callers were not recorded", "Record with `operf --callgraph` or "
							       "`opcontrol --callgraph=all`." },
	[OP_CUT_DEPTH] = { "they reached the depth that was asked for",
			   "For any depth: opcontrol --callgraph=all" },
	[OP_CUT_COPY_FULL] = { "the stack was deeper than its copy",
			       "Raise --stack-bytes (perf_event allows 65528, the default, and the "
			       "driver 1048576), "
			       "or build with -fno-omit-frame-pointer. For perf: --call-graph "
			       "dwarf,SIZE." },
	[OP_CUT_NO_STACK] = { "the kernel could not copy the stack",
			      "This is usual while a stack page faults in." },
	[OP_CUT_NO_RULE] = { "the code has no unwind rules",
			     "Build with -fasynchronous-unwind-tables; give assembly .cfi "
			     "directives." },
	[OP_CUT_BAD_RULE] = { "an unwind rule could not be followed",
			      "Check the .cfi directives of the stack's outermost function." },
	[OP_CUT_NO_FILE] = { "a binary could not be read in time",
			     "Keep binaries in place and readable while they run." },
	[OP_CUT_ANONYMOUS] = { "they reached generated code with no frame pointer to trust",
			       "For java, add -XX:+PreserveFramePointer. Only on x86 do stacks "
			       "pass through such code." },
	[OP_CUT_UNMAPPED] = { "an address was in no known mapping",
			      "Check the .cfi directives of the stack's outermost function." },
	[OP_CUT_FOREIGN] = { "the code is of an architecture that cannot be unwound",
			     "Profile an x86-64, 32-bit x86 or arm64 build." },
	[OP_CUT_KERNEL_LIMIT] = { "the kernel gave only part of its own stack",
				  "For deep stacks, raise kernel.perf_event_max_stack; thunks and "
				  "trampolines have no remedy." },
	[OP_CUT_RED_ZONE] = { "the way to the caller is kept below the stack pointer, which the "
			      "kernel does not copy",
			      "There is no remedy in this release." },
	[OP_CUT_DAMAGED] = { "their callers were in a damaged part of a segment",
			     "Restore the session from a copy, or record again." },
	[OP_CUT_CHAIN_END] = { "perf recorded frame pointers, which led no further",
			       "If they stop short of main(), use `perf record --call-graph dwarf` "
			       "or `operf --callgraph`." },
	[OP_CUT_BEFORE_IMPORT] = { "the folded stacks marked them as cut",
				   "See the session that they were made from." },
	[OP_CUT_SWITCHING] = { "the thread was between two stacks",
			       "This is usual at the end of a throw, a longjmp and a coroutine's "
			       "switch." },
	[OP_CUT_OTHER_STACK] = { "their callers are on another stack, as under sigaltstack or cgo",
				 "Build with -fno-omit-frame-pointer." },
	[OP_CUT_NOT_TAKEN] = { "no stack was taken of the wait, nor of one like it",
			       "This is usual for rare waits among very frequent ones, for short "
			       "ones without the right to kernel samples, and for threads found "
			       "waiting whose memory we may not read." },
	[OP_CUT_FEW_REGISTERS] = { "the thread was found waiting, and the kernel shows too few of "
				   "its registers then",
				   "Start to record before the wait begins, as root." },
};

struct op_cause op_cause_of_shortfall(const uint64_t tallies[OP_TALLIES])
{
	if (tallies[OP_THROTTLES])
		return (struct op_cause){ "the kernel throttled sampling",
					  tally_causes[OP_THROTTLES].remedy };
	return (struct op_cause){
		"tasks shorter than a period, setuid programs and time that a hypervisor takes "
		"give none",
		"Record with --system-wide to see the first two.",
	};
}

struct op_cause op_cause_of_tally(enum op_tally tally)
{
	return tally_causes[tally];
}

struct op_cause op_cause_of_cut(enum op_cut cut)
{
	if (cut < OP_COUNT(cut_causes))
		return cut_causes[cut];
	return (struct op_cause){ "of a cause that this release does not know",
				  "Report with the release that recorded it." };
}

uint64_t op_lost_samples(const uint64_t tallies[OP_TALLIES])
{
	uint64_t lost = 0;
	for (enum op_tally tally = 0; op_tally_is_loss(tally); tally++)
		lost += tallies[tally];
	return lost;
}

void op_warn_of_losses(const uint64_t tallies[OP_TALLIES], uint64_t recorded,
		       const struct op_notices *notices)
{
	uint64_t taken = recorded + op_lost_samples(tallies) + tallies[OP_SKIPPED_FILTERED];
	for (enum op_tally tally = 0; tally < OP_TALLIES; tally++) {
		const struct op_cause *cause = &tally_causes[tally];
		if (op_tally_is_loss(tally) && tallies[tally] > taken / 10000)
			op_notify(notices,
				  "WARNING: %" PRIu64 " samples (%.2f%%) were lost: %s. %s",
				  tallies[tally], 100.0 * (double)tallies[tally] / (double)taken,
				  cause->what, cause->remedy);
		else if (tally >= OP_TASK_RECORDS_LOST && tallies[tally] && cause->remedy)
			op_notify(notices, "WARNING: %" PRIu64 " %s. %s", tallies[tally],
				  cause->what, cause->remedy);
	}
}

struct op_cause op_cause_of_wait_lack(unsigned int lacks)
{
	if (lacks & OP_LACKS_STACKS)
		return (struct op_cause){ "without the right to kernel samples, only waits of some "
					  "25 ms or more have stacks and are told apart as I/O, "
					  "and a sleep includes the wait for a CPU after it",
					  "Record as root, or allow all but the last with: sysctl "
					  "kernel.perf_event_paranoid=1" };
	if (lacks & OP_LACKS_IO_STATE)
		return (struct op_cause){
			lacks & OP_LACKS_WAKE_UPS ?
				"kernel addresses are hidden and wake-ups are unseen, so waits for "
				"I/O count as sleep, and so does the wait for a CPU after a sleep" :
				"kernel addresses are hidden, so waits for I/O count as sleep",
			"Record as root, with kernel.kptr_restrict below 2."
		};
	if (lacks & OP_LACKS_WAKE_UPS)
		return (struct op_cause){
			"wake-ups are unseen, so a sleep or a wait for I/O includes the wait for a "
			"CPU after it",
			"Record as root, outside any container, on a kernel that has tracefs."
		};
	return (struct op_cause){ 0 };
}

void op_warn_of_wait_lacks(unsigned int lacks, const struct op_notices *notices)
{
	struct op_cause cause = op_cause_of_wait_lack(lacks);
	if (cause.what)
		op_notify(notices, "warning: " OP_OFF_CPU_NAME ": %s. %s", cause.what,
			  cause.remedy);
}

struct op_coverage op_coverage_of(const struct op_recording *recording, struct op_cpu_use use,
				  uint64_t weight, uint64_t lost)
{
	const struct op_event *event = &recording->events.items[0];
	struct op_coverage coverage = { .used = event->kernel ? use.total : use.user,
					.sampled = weight + lost * event->count };
	if (event->kind != OP_EVENT_TIMER || !event->user || !coverage.used)
		return (struct op_coverage){ 0 };
	coverage.uncertainty = 2 * TICK + 2 * event->count;
	// User time is itself only sampled: allow three standard deviations.
	if (!event->kernel)
		coverage.uncertainty += (uint64_t)(1.5 * sqrt((double)use.total * TICK));
	return coverage;
}

bool op_coverage_falls_short(const struct op_coverage *coverage)
{
	return coverage->sampled + coverage->uncertainty < coverage->used - coverage->used / 10;
}

void op_warn_of_shortfall(const struct op_coverage *coverage, const uint64_t tallies[OP_TALLIES],
			  const struct op_notices *notices)
{
	struct op_cause cause = op_cause_of_shortfall(tallies);
	if (op_coverage_falls_short(coverage))
		op_notify(
			notices,
			"warning: samples cover only %.0f%% of the %.2f s of CPU time used: %s. %s",
			100.0 * (double)coverage->sampled / (double)coverage->used,
			op_seconds(coverage->used), cause.what, cause.remedy);
}
