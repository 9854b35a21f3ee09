// rally ROUNDS SPINS: two threads on one CPU wake each other through pipes, and spin in between.
// It prints its wall time and CPU time in ns, and its context switches.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int pipes[2][2];
static long rounds, spins;

static long long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static __attribute__((noinline)) void play(int side)
{
	char ball = 0;
	for (long round = 0; round < rounds; round++) {
		if (read(pipes[side][0], &ball, 1) != 1)
			exit(1);
		for (long i = 0; i < spins; i++)
			__asm__ volatile("");
		if (write(pipes[!side][1], &ball, 1) != 1)
			exit(1);
	}
}

static void *play_second(void *unused)
{
	play(1);
	return unused;
}

int main(int argc, char **argv)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (argc != 3 || pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "", 1) != 1 ||
	    sched_setaffinity(0, sizeof(one), &one))
		return 1;
	rounds = strtol(argv[1], NULL, 10);
	spins = strtol(argv[2], NULL, 10);
	long long wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_PROCESS_CPUTIME_ID);
	pthread_t second;
	if (pthread_create(&second, NULL, play_second, NULL))
		return 1;
	play(0);
	pthread_join(second, NULL);
	struct rusage use;
	getrusage(RUSAGE_SELF, &use);
	printf("%lld %lld %ld\n", now(CLOCK_MONOTONIC) - wall, now(CLOCK_PROCESS_CPUTIME_ID) - cpu,
	       use.ru_nvcsw + use.ru_nivcsw);
	return 0;
}
