// capped COMMAND...: runs it with little CPU time and memory, and fails if it uses much of the
// latter.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_SECONDS 10
#define MOST_KB (256 * 1024)
// Higher, or a failed allocation would pass for a refusal.
#define MOST_RESERVED (8UL << 30)
#define MOST_FILE_BYTES (300UL << 20)

int main(int argc, char **argv)
{
	if (argc > 1 && fork() == 0) {
		setrlimit(RLIMIT_CPU, &(struct rlimit){ MOST_SECONDS, MOST_SECONDS });
		setrlimit(RLIMIT_DATA, &(struct rlimit){ MOST_RESERVED, MOST_RESERVED });
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MOST_FILE_BYTES, MOST_FILE_BYTES });
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	int status;
	struct rusage use;
	if (wait4(-1, &status, 0, &use) < 0)
		return 126;
	if (WIFEXITED(status) && use.ru_maxrss <= MOST_KB)
		return WEXITSTATUS(status);
	fprintf(stderr, "capped: wait status %#x, with %ld KB\n", status, use.ru_maxrss);
	return 125;
}
