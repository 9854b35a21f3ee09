#include "libutil/meter.h"

#include <sys/ioctl.h>

#include "libutil/buffer_stream.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/signals.h"

#define PATIENCE OP_SECOND
#define REDRAW_INTERVAL (200 * OP_MILLISECOND)
#define USUAL_COLUMNS 80
#define ERASE_REST "\033[K"

static bool can_erase(int fd)
{
	const char *kind = getenv("TERM");
	return kind && *kind && strcmp(kind, "dumb") != 0 && isatty(fd);
}

// Asked each time, since a job can be moved. In the background, the line is someone else's.
static void put(struct op_meter *meter, const char *text)
{
	OP_AUTO_FREE char *line = op_format("\r%s" ERASE_REST, text);
	meter->is_drawn = line && tcgetpgrp(meter->terminal) == getpgrp() &&
			  op_write_all(meter->terminal, line, strlen(line)) && *text;
}

static void wipe(struct op_meter *meter)
{
	if (meter->is_drawn)
		put(meter, "");
}

static bool is_hidden(const struct op_activity *activity)
{
	while (activity && !activity->is_hidden)
		activity = activity->outer;
	return activity;
}

static void draw(struct op_meter *meter, uint64_t elapsed)
{
	struct winsize window = { 0 };
	ioctl(meter->terminal, TIOCGWINSZ, &window);
	OP_SCOPED(op_buffer) text = { 0 };
	FILE *out = op_buffer_open_stream(&text);
	if (!out)
		return;
	// Some terminals wrap as soon as the last column is filled.
	op_activity_print(out, meter->innermost, elapsed,
			  (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1);
	if (op_buffer_close_stream(&text, out))
		put(meter, op_buffer_text(&text));
}

static void *paint(void *argument)
{
	struct op_meter *meter = argument;
	pthread_mutex_lock(&meter->lock);
	while (meter->innermost) {
		uint64_t now = op_now(CLOCK_MONOTONIC), next = now + REDRAW_INTERVAL;
		if (now - meter->busy_since >= PATIENCE && !is_hidden(meter->innermost))
			draw(meter, now - meter->busy_since);
		struct timespec until = { (time_t)(next / OP_SECOND), (long)(next % OP_SECOND) };
		pthread_cond_clockwait(&meter->has_ended, &meter->lock, CLOCK_MONOTONIC, &until);
	}
	pthread_mutex_unlock(&meter->lock);
	return NULL;
}

// With no descriptor or thread to be had, the work goes on unseen.
static void start_painter(struct op_meter *meter)
{
	uint64_t now = op_now(CLOCK_MONOTONIC);
	// To the user, steps that follow each other at once are one wait.
	if (now - meter->idle_since > REDRAW_INTERVAL)
		meter->busy_since = now;
	meter->terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	meter->has_painter =
		meter->terminal >= 0 && !op_start_thread(&meter->painter, paint, meter);
	if (!meter->has_painter)
		op_close(&meter->terminal);
}

static void stop_painter(struct op_meter *meter)
{
	pthread_cond_signal(&meter->has_ended);
	pthread_join(meter->painter, NULL);
	op_close(&meter->terminal);
	meter->has_painter = false;
	meter->idle_since = op_now(CLOCK_MONOTONIC);
}

void op_meter_watch(struct op_meter *meter, struct op_activity *activity, bool is_open)
{
	pthread_mutex_lock(&meter->lock);
	if (is_open)
		activity->outer = meter->innermost;
	meter->innermost = is_open ? activity : activity->outer;
	if (!meter->innermost || activity->is_hidden)
		wipe(meter);
	if (is_open && !activity->outer && !activity->is_hidden && can_erase(STDERR_FILENO))
		start_painter(meter);
	pthread_mutex_unlock(&meter->lock);
	if (!meter->innermost && meter->has_painter)
		stop_painter(meter);
}

void op_meter_pause(struct op_meter *meter)
{
	pthread_mutex_lock(&meter->lock);
	wipe(meter);
}

void op_meter_resume(struct op_meter *meter)
{
	pthread_mutex_unlock(&meter->lock);
}
