// gaps STACK_KB: spins for a second with that much stack in use, and prints the share of its time
// that interrupts took. They show as gaps between two looks at the clock.
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LEAST_GAP_NS 700
#define MOST_GAP_NS 100000 // Beyond this, another task had the CPU.

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
	size_t depth = argc > 1 ? strtoul(argv[1], NULL, 10) * 1024 : 0;
	explicit_bzero(alloca(depth + 1), depth);
	long ran = 0, taken = 0;
	for (long last = now(); ran < 1000000000;) {
		long gap = now() - last;
		last += gap;
		ran += gap < MOST_GAP_NS ? gap : 0;
		taken += gap >= LEAST_GAP_NS && gap < MOST_GAP_NS ? gap : 0;
	}
	printf("%f\n", (double)taken / (double)ran);
	return 0;
}
