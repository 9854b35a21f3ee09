// shapes SHAPE [ARGUMENT...]: reaches hot(), or the kernel, by a stack of the named shape.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Neither inlined nor cloned; each function also does something after its calls.
#define SEPARATE __attribute__((noinline, used))
#define BUDGET (CLOCKS_PER_SEC / 2)

static volatile long sink;
static char **arguments;

static SEPARATE void spin(void)
{
	for (long i = 0; i < 200000; i++)
		sink += i;
}

static SEPARATE void hot(void)
{
	for (clock_t end = clock() + BUDGET; clock() < end;)
		spin();
}

static SEPARATE void outer(void)
{
	hot();
	sink++;
}

static SEPARATE void recurse(long depth)
{
	volatile char frame[48];
	frame[0] = 1;
	if (depth)
		recurse(depth - 1);
	else
		hot();
	sink += frame[0];
}

static SEPARATE void recursive(void)
{
	recurse(strtol(arguments[0], NULL, 10));
	sink++;
}

static SEPARATE void big_frame(void)
{
	volatile char frame[128 * 1024];
	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = 1;
	hot();
	sink += frame[0];
}

// Most of its pages are never touched.
static SEPARATE void sparse_frame(void)
{
	volatile char frame[128 * 1024];
	frame[0] = 1;
	hot();
	sink += frame[0];
}

static inline __attribute__((always_inline)) void brief_work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 200; clock() < end;)
		spin();
}

static SEPARATE void brief(void)
{
	brief_work();
}

static SEPARATE void patient(void)
{
	char byte;
	sink += read(STDIN_FILENO, &byte, 1);
	hot();
	sink++;
}

static SEPARATE void realigned(void)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *variable = __builtin_alloca(16 + (sink & 64));
	aligned[0] = variable[0] = 1;
	hot();
	sink += aligned[0] + variable[0];
}

static SEPARATE void handler(int signal)
{
	hot();
	sink += signal;
}

static SEPARATE void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	sink += raise(SIGUSR1);
}

static SEPARATE void *thread_main(void *name)
{
	pthread_setname_np(pthread_self(), name);
	outer();
	return NULL;
}

static SEPARATE void threaded(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, thread_main, "a;b\n\xff) Z 1");
	pthread_join(thread, NULL);
}

static SEPARATE void *brief_thread(void *unused)
{
	for (int i = 0; i < 40; i++)
		spin();
	return unused;
}

static SEPARATE void churning(void)
{
	for (;;) {
		pthread_t thread;
		pthread_create(&thread, NULL, brief_thread, NULL);
		pthread_join(thread, NULL);
	}
}

static SEPARATE void forked(void)
{
	if (fork() == 0) {
		outer();
		_exit(0);
	}
	sink += wait(NULL);
}

// The outer frames are then on a page that the child never touches.
static SEPARATE void far(void)
{
	volatile char frame[8 * 1024];
	frame[0] = 1;
	forked();
	sink += frame[0];
}

static SEPARATE void reexecuted(void)
{
	if (clock() < 2 * BUDGET)
		execl("/proc/self/exe", "shapes", "reexecuted", NULL);
}

static inline __attribute__((always_inline)) void call_through(const char *path, void (*work)(void))
{
	void *library = dlopen(path, RTLD_NOW);
	void (*entry)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(library, "entry");
	entry(work);
	dlclose(library);
}

static SEPARATE void plugins(void)
{
	for (char **path = arguments; *path; path++)
		call_through(*path, hot);
}

static SEPARATE void one_part(void)
{
	brief_work();
	sink++;
}

static SEPARATE void other_part(void)
{
	brief_work();
	sink--;
}

// Two libraries take turns at one address, each with a callee of its own.
static SEPARATE void reloading(void)
{
	for (int round = 0; round < 100; round++) {
		call_through(arguments[0], one_part);
		call_through(arguments[1], other_part);
	}
}

static SEPARATE void clocks(void)
{
	struct timespec now;
	while (clock() < BUDGET)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static SEPARATE void syscalls(void)
{
	static char bytes[1 << 16];
	int fd = open("/dev/urandom", O_RDONLY);
	while (clock() < BUDGET)
		sink += read(fd, bytes, sizeof(bytes));
}

static SEPARATE void generated(void)
{
#ifdef __aarch64__
	const unsigned int count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
	const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, count_down, sizeof(count_down));
	__builtin___clear_cache(code, code + sizeof(count_down));
	while (clock() < BUDGET)
		((void (*)(long))code)(1000000);
}

// Maps a file as code many times, each through a descriptor of its own.
static SEPARATE void hoarding(void)
{
	for (int i = 0; i < 20000; i++) {
		int fd = open("/proc/self/exe", O_RDONLY);
		sink += mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED;
		close(fd);
	}
	sink += write(STDOUT_FILENO, "\n", 1);
	pause();
}

#define SHAPE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		SHAPE(outer),	   SHAPE(recursive),	SHAPE(big_frame), SHAPE(realigned),
		SHAPE(signalled),  SHAPE(threaded),	SHAPE(churning),  SHAPE(forked),
		SHAPE(reexecuted), SHAPE(plugins),	SHAPE(clocks),	  SHAPE(syscalls),
		SHAPE(generated),  SHAPE(sparse_frame), SHAPE(brief),	  SHAPE(patient),
		SHAPE(reloading),  SHAPE(hoarding),	SHAPE(far),
	};
	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		if (strcmp(argv[1], shapes[i].name) == 0) {
			shapes[i].run();
			return 0;
		}
	}
	return 1;
}
