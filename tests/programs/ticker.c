// ticker: every 50 ms, starts a thread that is named for the time in milliseconds and sleeps
// SLEEPS times. Prints each name with the context switches that the kernel had counted for it.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define SLEEPS 10

static void *tick(void *unused)
{
	struct timespec now;
	struct rusage usage;
	char name[32];
	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(name, sizeof(name), "%lld", now.tv_sec * 1000LL + now.tv_nsec / 1000000);
	pthread_setname_np(pthread_self(), name);
	// The timer may run out before the thread has left the CPU, which makes no switch.
	getrusage(RUSAGE_THREAD, &usage);
	for (long enough = usage.ru_nvcsw + SLEEPS; usage.ru_nvcsw < enough;) {
		usleep(50000 / SLEEPS);
		getrusage(RUSAGE_THREAD, &usage);
	}
	pthread_setname_np(pthread_self(), "ticker");
	getrusage(RUSAGE_THREAD, &usage);
	clock_gettime(CLOCK_REALTIME, &now);
	dprintf(STDOUT_FILENO, "%s %lld %ld\n", name, now.tv_sec * 1000LL + now.tv_nsec / 1000000,
		usage.ru_nvcsw + usage.ru_nivcsw);
	return unused;
}

int main(void)
{
	pthread_t thread;
	while (pthread_create(&thread, NULL, tick, NULL) == 0)
		pthread_join(thread, NULL);
	return 1;
}
