// To preload: a machine with hardware counters, each of which counts nanoseconds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

long syscall(long number, ...);

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *words[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, void *);
	va_end(arguments);
	struct perf_event_attr attr;
	if (number == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)words[0];
		if (attr.type != PERF_TYPE_SOFTWARE) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_CPU_CLOCK;
		}
		words[0] = &attr;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
