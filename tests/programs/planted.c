// planted DISK: spins for a second, waits a second for DISK, and sleeps. Prints the last two times.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define BLOCK 4096

static double now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_off(void)
{
	return now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);
}

static KEEP void planted_spin(void)
{
	for (double end = now(CLOCK_THREAD_CPUTIME_ID) + 1; now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int turns = 0; turns < 1000000; turns++)
			continue;
}

static KEEP int planted_wait(int fd)
{
	static _Alignas(BLOCK) char block[BLOCK];
	for (double end = time_off() + 1; time_off() < end;)
		if (pread(fd, block, BLOCK, 0) != BLOCK)
			return 1;
	return 0;
}

static KEEP int planted_sleep(void)
{
	return usleep(500000) != 0;
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY | O_DIRECT) : -1;
	planted_spin();
	double before = time_off();
	if (fd < 0 || planted_wait(fd))
		return 1;
	double between = time_off();
	if (planted_sleep())
		return 1;
	printf("planted_wait %.3f\nplanted_sleep %.3f\n", between - before, time_off() - between);
	return 0;
}
