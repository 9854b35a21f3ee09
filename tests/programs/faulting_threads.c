// faulting_threads PIPE: once PIPE opens, the main thread takes 5000 page faults and ends, and a
// second thread takes 10000.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static void take_faults(int count)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; page != MAP_FAILED && i < count; i++) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
}

static void *second(void *first)
{
	pthread_join(*(pthread_t *)first, NULL);
	usleep(300000); // Long enough to be missed by whoever takes the process for gone.
	take_faults(10000);
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t first, other;
	char byte;
	first = pthread_self();
	if (argc != 2 || pthread_create(&other, NULL, second, &first) ||
	    read(open(argv[1], O_RDONLY), &byte, 1) != 1)
		return 1;
	take_faults(5000);
	pthread_exit(NULL);
}
