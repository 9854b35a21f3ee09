// poke FILE TEXT: writes it in one call, and prints "ok" or the name of the error.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int fd = open(argv[1], O_WRONLY);
	puts(fd >= 0 && write(fd, argv[2], strlen(argv[2])) >= 0 ? "ok" : strerrorname_np(errno));
	return 0;
}
