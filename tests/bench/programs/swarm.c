// swarm samples|threads|processes|mappings N: N equal pieces of work, in one thread, or each in a
// thread, process or mapping of its own. All of those exist at once. The stacks are the same few.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS 300000
#define PAGE 65536L // The largest that there is.

static void must(int has_worked, const char *what)
{
	if (has_worked)
		return;
	perror(what);
	exit(1);
}

// It refers to nothing, so that it runs wherever it is mapped.
static __attribute__((noinline, aligned(256))) unsigned long spin(unsigned long value)
{
	for (long i = 0; i < STEPS; i++)
		value = (value ^ value >> 7) * 6364136223846793005 + 1;
	return value;
}

static void *work_and_wait(void *gate)
{
	char last = (char)spin((unsigned long)gate);
	must(write(((int *)gate)[1], &last, 1) == 1, "write");
	must(read(((int *)gate)[2], &last, 1) == 0, "read");
	return NULL;
}

// One works at a time, so that the recorder is never starved.
static void in_tasks(long count, int as_threads)
{
	int pipes[4];
	pthread_attr_t small;
	must(!pipe(pipes) && !pipe(pipes + 2) && !pthread_attr_init(&small) &&
		     !pthread_attr_setstacksize(&small, 4 * PAGE),
	     "pipe");
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		pid_t child = as_threads ? 1 : fork();
		if (!child) {
			close(pipes[3]);
			_exit(work_and_wait(pipes) != NULL);
		}
		must(as_threads ? !pthread_create(&thread, &small, work_and_wait, pipes) :
				  child > 0,
		     "start");
		must(read(pipes[0], &(char){ 0 }, 1) == 1, "read");
	}
	if (as_threads)
		exit(0);
	close(pipes[3]);
	while (wait(NULL) > 0)
		;
}

static unsigned long in_mappings(long count)
{
	Dl_info self;
	int fd = open("/proc/self/exe", O_RDONLY);
	must(fd >= 0 && dladdr(spin, &self), "open");
	long offset = (char *)spin - (char *)self.dli_fbase;
	unsigned long value = 0;
	for (long i = 0; i < count; i++) {
		char *copy = mmap(NULL, offset + 256, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
		must(copy != MAP_FAILED, "mmap");
		value = ((typeof(&spin))(copy + offset))(value);
	}
	return value;
}

int main(int argc, char **argv)
{
	must(argc == 3, "usage");
	long count = strtol(argv[2], NULL, 10);
	volatile unsigned long value = 0;
	if (strcmp(argv[1], "mappings") == 0)
		value = in_mappings(count);
	else if (strcmp(argv[1], "samples") != 0)
		in_tasks(count, strcmp(argv[1], "threads") == 0);
	else
		while (count--)
			value = spin(value);
	return 0;
}
