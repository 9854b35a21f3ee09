// Runs code in many files, or in many processes.
//   flood files FILE...     maps each, and runs a loop that it writes over that mapping
//   flood processes N       N children run generated code; prints a line when all have, and waits
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
#define ALL_RIGHTS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define RUN_CLOCKS (CLOCKS_PER_SEC / 200)

// Counts its argument down to 0.
#ifdef __aarch64__
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

static void run_in(int fd)
{
	char *code = mmap(NULL, sizeof(loop), ALL_RIGHTS,
			  MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	CHECK(code != MAP_FAILED);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	for (clock_t end = clock() + RUN_CLOCKS; clock() < end;)
		((void (*)(long))code)(500000);
}

static void start_children(long count)
{
	int done[2];
	char byte = 0;
	CHECK(pipe(done) == 0);
	for (long i = 0; i < count; i++) {
		pid_t child = fork();
		CHECK(child >= 0);
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run_in(-1);
			CHECK(write(done[1], &byte, 1) == 1);
			pause();
		}
		CHECK(read(done[0], &byte, 1) == 1);
	}
	dprintf(1, "all have run\n");
	pause();
}

int main(int argc, char **argv)
{
	CHECK(argc >= 3);
	if (strcmp(argv[1], "processes") == 0)
		start_children(strtol(argv[2], NULL, 10));
	for (int i = 2; i < argc; i++) {
		int fd = open(argv[i], O_RDONLY);
		CHECK(fd >= 0);
		run_in(fd);
	}
	return 0;
}
