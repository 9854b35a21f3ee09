// faults PAGES SECONDS: touch_pages() takes that many page faults, spin() then burns that much
// CPU time and takes none, and nap() at last sleeps 20 times.
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define AREA_PAGES 250 // Too few for a huge page.

static __attribute__((noinline)) void touch_pages(volatile char *area, size_t page_size)
{
	for (size_t page = 0; page < AREA_PAGES; page++)
		area[page * page_size] = 1;
}

static __attribute__((noinline)) void spin(void)
{
	for (volatile int turns = 0; turns < 1000000; turns++)
		continue;
}

static __attribute__((noinline)) int nap(void)
{
	int failures = 0;
	for (int i = 0; i < 20; i++)
		failures += usleep(5000) != 0;
	return failures;
}

int main(int argc, char **argv)
{
	size_t page_size = sysconf(_SC_PAGESIZE), size = AREA_PAGES * page_size;
	if (argc != 3)
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left -= AREA_PAGES) {
		char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);
		if (area == MAP_FAILED)
			return 2;
		touch_pages(area, page_size);
		munmap(area, size);
	}
	double end = (double)clock() + strtod(argv[2], NULL) * CLOCKS_PER_SEC;
	while ((double)clock() < end)
		spin();
	return nap() ? 1 : 0;
}
