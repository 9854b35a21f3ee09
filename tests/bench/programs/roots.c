// Prints where stacks begin, as a library's name and an offset in it: the callers of main() and of
// a thread's function, and the entry of the dynamic linker.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

static void print_place(const char *address)
{
	Dl_info found;
	if (dladdr(address, &found))
		printf("%s %td\n", basename(found.dli_fname), address - (char *)found.dli_fbase);
}

static void *print_caller(void *unused)
{
	print_place(__builtin_return_address(0));
	return unused;
}

int main(void)
{
	print_place(__builtin_return_address(0));
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const ElfW(Ehdr) *linker = (const void *)getauxval(AT_BASE);
	print_place((const char *)linker + linker->e_entry);
	pthread_t thread;
	return pthread_create(&thread, NULL, print_caller, NULL) || pthread_join(thread, NULL);
}
