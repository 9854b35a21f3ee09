// phases SECONDS CYCLE: spends about 30% of that CPU time in early(), and the rest in late().
// With a CYCLE, in microseconds, the clock says whose turn it is. With 0, turns are of any length.
// It prints the seconds that early() really took.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SEPARATE __attribute__((noinline, used))
#define EARLY_PERCENT 30
#define LONGEST_FREE_CYCLE 400000

static volatile uint64_t result;

static int64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline __attribute__((always_inline)) int64_t work_until(int64_t end)
{
	int64_t start = now(CLOCK_THREAD_CPUTIME_ID);
	while (now(CLOCK_MONOTONIC) < end)
		for (int i = 0; i < 500; i++)
			result = result * 31 + 1;
	return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

static SEPARATE int64_t early(int64_t end)
{
	return work_until(end);
}

static SEPARATE int64_t late(int64_t end)
{
	result++; // So that the two are not folded into one.
	return work_until(end);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int64_t cycle = strtol(argv[2], NULL, 10) * 1000, in_early = 0, in_late = 0;
	int64_t total = (int64_t)(strtod(argv[1], NULL) * 1e9);
	while (in_early + in_late < total) {
		int64_t start = now(CLOCK_MONOTONIC),
			length =
				cycle ? cycle : 20000 + (int64_t)(result >> 8) % LONGEST_FREE_CYCLE;
		start -= cycle ? start % cycle : 0;
		in_early += early(start + length * EARLY_PERCENT / 100);
		in_late += late(start + length);
	}
	printf("%.6f\n", (double)in_early / 1e9);
	return 0;
}
