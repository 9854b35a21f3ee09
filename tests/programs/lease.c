// lease FILE: makes FILE, and returns. Whoever opens it next is kept waiting for 300 ms.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	FILE *file = fopen(argv[1], "w");
	CHECK(file && fputs("leased\n", file) >= 0 && fclose(file) == 0);
	sigset_t broken;
	sigemptyset(&broken);
	sigaddset(&broken, SIGIO);
	sigprocmask(SIG_BLOCK, &broken, NULL);
	int fd = open(argv[1], O_RDONLY);
	CHECK(fd >= 0 && fcntl(fd, F_SETLEASE, F_WRLCK) == 0);
	pid_t holder = fork();
	CHECK(holder >= 0);
	if (holder)
		CHECK(fcntl(fd, F_SETOWN, holder) == 0);
	else
		CHECK(sigwaitinfo(&broken, NULL) == SIGIO && usleep(300000) == 0);
	return 0;
}
