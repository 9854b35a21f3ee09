#include "utils/start/loop.h"

#include <poll.h>

#include "utils/start/keys.h"
#include "utils/start/screen.h"

#define TICK_MILLISECONDS 250

static struct op_error *wait_for_news(const struct op_app *app, const struct op_terminal *terminal)
{
	struct pollfd watched[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				    { .fd = terminal->signals, .events = POLLIN },
				    { .fd = op_worker_fd(&app->controls.worker), .events = POLLIN },
				    { .fd = op_worker_fd(&app->page->worker), .events = POLLIN } };
	poll(watched, OP_COUNT(watched), TICK_MILLISECONDS);
	// No signal says so to one who has left the terminal's session, or ignores it.
	return watched[0].revents & (POLLHUP | POLLERR | POLLNVAL) ?
		       op_error_new(EIO, "the terminal is gone") :
		       NULL;
}

static struct op_error *take_keys(struct op_app *app)
{
	for (int key; !app->is_quitting && (key = op_terminal_key());) {
		OP_TRY(op_app_press(app, key));
		op_app_fill_list(app);
	}
	// While the last actions finish, keys do nothing.
	while (app->is_quitting && app->controls.queue.count && op_terminal_key())
		continue;
	return NULL;
}

struct op_error *op_app_run(struct op_app *app, int *ending_signal)
{
	OP_SCOPED(op_terminal) terminal = { 0 };
	OP_TRY(op_terminal_open(&terminal));
	for (;;) {
		OP_TRY(op_app_tend(app));
		if (app->is_quitting && !app->controls.queue.count)
			return NULL;
		op_draw_screen(app);
		OP_AUTO(op_error) *err = wait_for_news(app, &terminal);
		op_terminal_take_signals(&terminal);
		if ((*ending_signal = terminal.ending_signal))
			return NULL;
		OP_TRY(OP_TAKE(err));
		OP_TRY(take_keys(app));
	}
}
