// ambush FILE: sleeps on a stack that lies right below a mapping of FILE, so that whoever copies
// the stack reads the file too. It prints a line when it is about to.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define SIZE 65536L

static void lie_in_wait(void)
{
	dprintf(1, "waiting\n");
	pause();
}

int main(int argc, char **argv)
{
	char *stack =
		mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t context;
	if (argc != 2 || stack == MAP_FAILED || getcontext(&context) ||
	    mmap(stack + SIZE, SIZE, PROT_READ, MAP_PRIVATE | MAP_FIXED, open(argv[1], O_RDONLY),
		 0) == MAP_FAILED)
		return 1;
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = SIZE };
	context.uc_link = NULL;
	makecontext(&context, lie_in_wait, 0);
	return setcontext(&context);
}
