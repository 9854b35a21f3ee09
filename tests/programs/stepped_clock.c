// Preloaded, it sets the wall clock of one process back by an hour while the file "stepped" exists.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
	if (clock_id == CLOCK_REALTIME && access("stepped", F_OK) == 0)
		tp->tv_sec -= 3600;
	return status;
}
