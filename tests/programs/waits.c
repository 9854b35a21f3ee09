// Waits in known ways, and prints for each function its microseconds off the CPU, and in all.
//   waits all FILE      sleeps, pipe reads, lock waits and direct reads of FILE, at once
//   waits rivals        two threads compete for one CPU
//   waits rally ROUNDS  two threads wake each other through pipes, and one sleeps now and then
//   waits nap           long sleeps, some under a large frame
//   waits idle          two threads wait until it is killed
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
#define ROUNDS 10
#define BLOCK (4 << 20)

static int ping[2], pong[2];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_locked;
static long rounds;

static int64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

static int64_t time_off(void)
{
	return now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);
}

// Reading the CPU clock is a system call, and a likely place to be preempted. It stays outside.
#define TIMED(function, ...)                                                    \
	do {                                                                    \
		int64_t cpu = now(CLOCK_THREAD_CPUTIME_ID);                     \
		int64_t wall = now(CLOCK_MONOTONIC);                            \
		function(__VA_ARGS__);                                          \
		wall = now(CLOCK_MONOTONIC) - wall;                             \
		cpu = now(CLOCK_THREAD_CPUTIME_ID) - cpu;                       \
		printf(#function " %ld %ld\n", (long)(wall - cpu), (long)wall); \
	} while (0)

static KEEP void nap(long microseconds)
{
	CHECK(usleep(microseconds) == 0);
}

static KEEP void take(int fd)
{
	char byte;
	CHECK(read(fd, &byte, 1) == 1);
}

static KEEP void give(int fd)
{
	CHECK(write(fd, "", 1) == 1);
}

static KEEP void short_sleeps(void)
{
	for (int i = 0; i < 10 * ROUNDS; i++)
		nap(1000);
}

static KEEP void long_sleep(void)
{
	nap(250000);
	__asm__ volatile("");
}

// The kernel's copy of the stack ends at the first page that was never touched.
static KEEP void sparse_sleep(void)
{
	char untouched[20000];
	__asm__ volatile("" : : "r"(untouched) : "memory");
	nap(250000);
	__asm__ volatile("" : : "r"(untouched) : "memory");
}

static KEEP void *sparse_sleeper(void *unused)
{
	TIMED(sparse_sleep);
	TIMED(sparse_sleep);
	return unused;
}

static KEEP void pipe_reads(void)
{
	for (int i = 0; i < ROUNDS; i++)
		take(ping[0]);
}

static KEEP void lock_waits(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&is_locked);
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
		pthread_barrier_wait(&is_locked);
	}
}

static KEEP void disk_reads(int fd, void *block)
{
	for (int64_t end = time_off() + 200000; time_off() < end;)
		CHECK(pread(fd, block, BLOCK, 0) > 0);
}

static KEEP void compete(void)
{
	for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 200000;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		continue;
}

static void *sleeper(void *unused)
{
	TIMED(short_sleeps);
	TIMED(long_sleep);
	return unused;
}

static void *reader(void *unused)
{
	TIMED(pipe_reads);
	return unused;
}

static void *locker(void *unused)
{
	TIMED(lock_waits);
	return unused;
}

static void *loader(void *path)
{
	int fd = open(path, O_RDONLY | O_DIRECT);
	void *block = aligned_alloc(BLOCK, BLOCK);
	CHECK(fd >= 0 && block);
	TIMED(disk_reads, fd, block);
	free(block);
	return NULL;
}

static void *rival(void *unused)
{
	TIMED(compete);
	return unused;
}

static KEEP void *returner(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		take(ping[0]);
		give(pong[1]);
	}
	return unused;
}

static KEEP void rest(void)
{
	nap(60000);
	__asm__ volatile("");
}

static KEEP void volley(long count)
{
	for (long i = 0; i < count; i++) {
		give(ping[1]);
		take(pong[0]);
	}
}

static KEEP void *wait_for_ever(void *unused)
{
	take(ping[0]);
	return unused;
}

static pthread_t start(void *(*function)(void *), void *argument, const char *name)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, function, argument) == 0);
	pthread_setname_np(thread, name);
	return thread;
}

static void wait_in_all_ways(char *path)
{
	pthread_barrier_init(&is_locked, NULL, 2);
	pthread_t threads[] = { start(sleeper, NULL, "sleeper"), start(reader, NULL, "reader"),
				start(locker, NULL, "locker"), start(loader, path, "loader") };
	for (int i = 0; i < ROUNDS; i++) {
		pthread_mutex_lock(&lock);
		pthread_barrier_wait(&is_locked);
		nap(30000);
		pthread_mutex_unlock(&lock);
		give(ping[1]);
		pthread_barrier_wait(&is_locked);
	}
	for (size_t i = 0; i < sizeof(threads) / sizeof(*threads); i++)
		pthread_join(threads[i], NULL);
}

static void stay_on_this_cpu(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc > 1 && pipe(ping) == 0 && pipe(pong) == 0);
	if (strcmp(argv[1], "all") == 0) {
		wait_in_all_ways(argv[2]);
	} else if (strcmp(argv[1], "rivals") == 0) {
		stay_on_this_cpu();
		pthread_t other = start(rival, NULL, "rival");
		rival(NULL);
		pthread_join(other, NULL);
	} else if (strcmp(argv[1], "rally") == 0) {
		stay_on_this_cpu();
		rounds = 4 * strtol(argv[2], NULL, 10);
		pthread_t other = start(returner, NULL, "returner");
		for (int i = 0; i < 4; i++) {
			TIMED(volley, rounds / 4);
			TIMED(rest);
		}
		pthread_join(other, NULL);
	} else if (strcmp(argv[1], "nap") == 0) {
		pthread_t other = start(sparse_sleeper, NULL, "sparse");
		TIMED(long_sleep);
		TIMED(long_sleep);
		pthread_join(other, NULL);
	} else {
		start(wait_for_ever, NULL, "idler");
		pause();
	}
	return 0;
}
