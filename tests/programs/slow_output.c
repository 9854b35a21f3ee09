// Preloaded: writing to stdout, and putting a file in its place, wait for the file `enough`.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void wait_for_enough(void)
{
	for (int tries = 0; tries < 6000 && access("enough", F_OK); tries++)
		usleep(10000);
}

int rename(const char *old, const char *new)
{
	wait_for_enough();
	return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
	if (s == stdout)
		wait_for_enough();
	return (fwrite_unlocked)(ptr, size, n, s);
}
