// may_sample self|kernel|system|counters: succeeds if perf_event lets this user sample that.
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];
	int whole_cpu = strcmp(what, "system") == 0;
	int counters = strcmp(what, "counters") == 0;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counters ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = counters ? PERF_COUNT_HW_BRANCH_MISSES : PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = counters ? 100003 : 0,
		.exclude_kernel = counters || strcmp(what, "self") == 0,
	};
	return syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0, whole_cpu ? 0 : -1, -1, 0) <
	       0;
}
