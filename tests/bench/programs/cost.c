// cost FILE COMMAND...: runs the command, and writes to FILE its wall time, the CPU time of its own
// threads, and that with its children's, all in ns, and its own peak memory in KB.
// It sleeps throughout. SIGTERM kills the command's process group.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile pid_t child;

static void kill_command(int number)
{
	(void)number;
	if (child > 0)
		kill(-child, SIGKILL);
}

static long read_clock(clockid_t clock)
{
	struct timespec time = { 0 };
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000 + time.tv_usec * 1000;
}

static long read_peak(void)
{
	char line[256];
	long peak = 0;
	snprintf(line, sizeof(line), "/proc/%d/status", child);
	FILE *status = fopen(line, "re");
	while (status && fgets(line, sizeof(line), status))
		if (strncmp(line, "VmHWM:", 6) == 0)
			peak = strtol(line + 6, NULL, 10);
	if (status)
		fclose(status);
	return peak;
}

// getrusage() would give the peak of its largest child, so it is stopped as it exits, and asked.
static long follow_to_exit(void)
{
	long peak = 0;
	siginfo_t news;
	while (waitid(P_PID, child, &news, WEXITED | WNOWAIT) == 0 && news.si_code == CLD_TRAPPED) {
		long event = news.si_status >> 8;
		if (event == PTRACE_EVENT_EXIT)
			peak = read_peak();
		ptrace(PTRACE_CONT, child, NULL, event ? 0L : (long)news.si_status);
	}
	return peak;
}

int main(int argc, char **argv)
{
	long start = read_clock(CLOCK_MONOTONIC);
	int gate[2];
	child = argc > 2 && pipe(gate) == 0 ? fork() : -1;
	if (child < 0)
		return 126;
	if (!child) {
		close(gate[1]);
		if (read(gate[0], &(char){ 0 }, 1) == 0 && close(gate[0]) == 0)
			execvp(argv[2], argv + 2);
		perror(argv[2]);
		_exit(127);
	}
	setpgid(child, child);
	signal(SIGTERM, kill_command);
	if (ptrace(PTRACE_SEIZE, child, NULL, (long)PTRACE_O_TRACEEXIT)) {
		perror("cost: ptrace");
		kill_command(0);
		return 126;
	}
	close(gate[1]);
	long peak = follow_to_exit(), wall = read_clock(CLOCK_MONOTONIC) - start;

	// Left unreaped, it still has a clock of its own.
	clockid_t clock;
	long own = clock_getcpuclockid(child, &clock) ? 0 : read_clock(clock);
	int status;
	struct rusage usage;
	FILE *out = own && wait4(child, &status, 0, &usage) > 0 ? fopen(argv[1], "we") : NULL;
	if (!out)
		return 126;
	fprintf(out, "%ld %ld %ld %ld\n", wall, own,
		nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime), peak);
	return fclose(out) || status;
}
