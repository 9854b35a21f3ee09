// contortions NAME [ARGUMENT]: reaches hot() after doing something unusual, but legal, to its
// stacks, threads or mappings. It needs nothing of glibc's but makecontext().
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline, used))
#define PAGE 65536 // No machine's is larger.

static volatile long sink;
static long budget = 100000000; // Nanoseconds for each call of hot().
static const char *argument;

static long thread_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static SEPARATE void hot(void)
{
	for (long end = thread_time() + budget; thread_time() < end;)
		for (long i = 0; i < 200000; i++)
			sink += i;
}

static SEPARATE void outer(void)
{
	hot();
	sink++;
}

static SEPARATE void endless(void)
{
	hot();
	for (;;)
		syscall(SYS_exit_group, 0);
}

static SEPARATE int compare(const void *a, const void *b)
{
	hot();
	return *(const int *)a - *(const int *)b;
}

static SEPARATE void sorting(void)
{
	int numbers[] = { 2, 1 };
	qsort(numbers, 2, sizeof(int), compare);
	sink += numbers[0];
}

static SEPARATE void handler(int signal)
{
	hot();
	sink += signal;
}

static SEPARATE void signalled(void)
{
	static char room[1 << 17];
	if (argument)
		sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sink += raise(SIGUSR1);
}

static SEPARATE void ignore(int signal)
{
	sink += signal;
}

static SEPARATE void many_signals(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	for (long end = thread_time() + 5 * budget; thread_time() < end;)
		for (int i = 0; i < 100; i++)
			sink += raise(SIGUSR1);
}

#ifdef __GLIBC__
static ucontext_t home, away;

static SEPARATE void coroutine(void)
{
	hot();
	for (long end = thread_time() + budget; thread_time() < end;)
		swapcontext(&away, &home);
	argument = "done";
}

static SEPARATE void switching(void)
{
	static char room[1 << 17];
	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = room, .ss_size = sizeof(room) };
	away.uc_link = &home;
	makecontext(&away, coroutine, 0);
	while (!argument)
		swapcontext(&home, &away);
}
#endif

static SEPARATE void *thread_main(void *name)
{
	prctl(PR_SET_NAME, name);
	outer();
	return NULL;
}

static SEPARATE void named_threads(void)
{
	char *names[] = { "[a 0]", "a;b", "a\nb", "a\377b" };
	for (int i = 0; i < 4; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, thread_main, names[i]);
		pthread_join(thread, NULL);
	}
}

static SEPARATE void *do_nothing(void *unused)
{
	return unused;
}

static SEPARATE void many_threads(void)
{
	for (long end = thread_time() + 2 * budget; thread_time() < end;) {
		pthread_t thread;
		pthread_create(&thread, NULL, do_nothing, NULL);
		pthread_join(thread, NULL);
	}
}

static SEPARATE void leaderless(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, thread_main, "orphan");
	pthread_exit(NULL);
}

static SEPARATE void *exec_outer(void *unused)
{
	execl("/proc/self/exe", "contortions", "outer", NULL);
	return unused;
}

static SEPARATE void thread_execs(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, exec_outer, NULL);
	pthread_join(thread, NULL);
}

static SEPARATE void vforked(void)
{
	if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		outer();    // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
	sink += wait(NULL);
}

// With an argument, it first waits for a byte from that file.
static SEPARATE void children(void)
{
	char byte;
	budget /= 50;
	if (argument)
		sink += read(open(argument, O_RDONLY), &byte, 1);
	for (int i = 0; i < 200; i++) {
		if (fork() == 0) {
			outer();
			_exit(0);
		}
		sink += wait(NULL);
	}
}

static void ping(int depth), pong(int depth), pang(int depth);

#define IN_TURN(name, next)                  \
	static SEPARATE void name(int depth) \
	{                                    \
		if (depth)                   \
			next(depth - 1);     \
		else                         \
			hot();               \
		sink += __LINE__;            \
	}
IN_TURN(ping, pong)
IN_TURN(pong, pang)
IN_TURN(pang, ping)

static SEPARATE void other_way_in(void)
{
	pong(7);
	sink++;
}

static SEPARATE void mutual(void)
{
	ping((int)strtol(argument, NULL, 10));
	other_way_in();
	sink++;
}

// It refers to nothing else, so it runs at any address.
static SEPARATE __attribute__((aligned(PAGE))) void movable(void (*work)(void))
{
	for (volatile long i = 0; i < 50000000; i++)
		;
	work();
	__asm__ volatile("");
}

static SEPARATE __attribute__((aligned(PAGE))) void reprotected(void)
{
	mprotect((void *)movable, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	mprotect((void *)movable, PAGE, PROT_READ | PROT_EXEC);
	movable(hot);
	sink++;
}

// Maps its own file again, and moves that mapping.
static SEPARATE void moved(void)
{
	extern const char __executable_start[]; // NOLINT(bugprone-reserved-identifier)
	size_t offset = (const char *)movable - __executable_start, size = offset + PAGE;
	char *to = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *from = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			  open("/proc/self/exe", O_RDONLY), 0);
	to = mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to);
	for (int i = 0; i < 4; i++)
		((void (*)(void (*)(void)))(to + offset))(hot);
	sink++;
}

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		void (*run)(void);
	} all[] = {
		{ "outer", outer },
		{ "endless", endless },
		{ "sorting", sorting },
		{ "signalled", signalled },
		{ "many_signals", many_signals },
#ifdef __GLIBC__
		{ "switching", switching },
#endif
		{ "named_threads", named_threads },
		{ "many_threads", many_threads },
		{ "leaderless", leaderless },
		{ "thread_execs", thread_execs },
		{ "vforked", vforked },
		{ "children", children },
		{ "mutual", mutual },
		{ "reprotected", reprotected },
		{ "moved", moved },
	};
	argument = argc > 2 ? argv[2] : NULL;
	for (size_t i = 0; argc > 1 && i < sizeof(all) / sizeof(all[0]); i++) {
		if (strcmp(argv[1], all[i].name) == 0) {
			all[i].run();
			return 0;
		}
	}
	return 1;
}
