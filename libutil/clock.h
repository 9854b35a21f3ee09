// Time, always in nanoseconds.
#pragma once

#include <sys/time.h>
#include <time.h>

#include "libutil/compiler.h"

#define OP_MICROSECOND UINT64_C(1000)
#define OP_MILLISECOND (1000 * OP_MICROSECOND)
#define OP_SECOND (1000 * OP_MILLISECOND)

static inline uint64_t op_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * OP_SECOND + time.tv_nsec;
}

static inline uint64_t op_timeval_nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * OP_SECOND + time.tv_usec * OP_MICROSECOND;
}

static inline uint64_t op_now(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return op_nanoseconds(now);
}

static inline double op_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / OP_SECOND;
}

struct op_date {
	char text[32];
};

/** A wall-clock time in the local zone, as in "2026-12-25 14:00:05". */
static inline struct op_date op_date_of(uint64_t wall)
{
	struct op_date date = { "an unknown date" };
	time_t seconds = (time_t)(wall / OP_SECOND);
	struct tm parts;
	if (localtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%Y-%m-%d %H:%M:%S", &parts);
	return date;
}
