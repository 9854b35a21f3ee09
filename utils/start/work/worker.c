#include "utils/start/work/worker.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "libutil/file.h"
#include "libutil/text_width.h"

#define READ_SIZE (64 * OP_KIB)

static void keep_notice(void *notices, const char *line)
{
	op_buffer_string(notices, line);
}

// Neither it nor a daemon that it starts may touch the terminal, or get its signals.
static void leave_terminal(void)
{
	setsid();
	OP_AUTO_FD int nowhere = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	const int handled[] = { SIGINT, SIGTERM, SIGTSTP }; // By ncurses.
	for (size_t i = 0; i < OP_COUNT(handled); i++)
		signal(handled[i], SIG_DFL);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool work(struct op_task task, int fd)
{
	leave_terminal();
	if (!task.must_finish)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	OP_SCOPED(op_buffer) notices = { 0 };
	OP_SCOPED(op_buffer) output = { 0 };
	OP_SCOPED(op_buffer) head = { 0 };
	OP_AUTO(op_error) *err =
		task.run(task.context,
			 &(struct op_notices){ .say = keep_notice, .context = &notices }, &output);
	const struct op_error *told = output.failed ? &op_out_of_memory : err;
	op_buffer_block(&head, &notices);
	op_buffer_varint(&head, told ? told->code : 0);
	op_buffer_string(&head, told ? told->cause : NULL);
	op_buffer_string(&head, told ? told->remedy : NULL);
	return !head.failed && op_write_all(fd, head.data, head.size) &&
	       (output.failed || op_write_all(fd, output.data, output.size));
}

struct op_error *op_worker_start(struct op_worker *worker, struct op_task task)
{
	int ends[2] = { -1, -1 };
	pid_t pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	OP_AUTO_FD int ours = ends[0];
	OP_AUTO_FD int theirs = ends[1];
	if (pid < 0)
		return op_error_advise(op_error_errno("cannot start a process"),
				       "Check the limits that `ulimit -a` shows.");
	if (!pid) {
		op_close(&ours);
		_exit(work(task, theirs) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	fcntl(ours, F_SETFL, O_NONBLOCK);
	*worker = (struct op_worker){ pid, op_take_fd(&ours), .started = op_now(CLOCK_MONOTONIC) };
	return NULL;
}

static struct op_error *unpack(struct op_outcome *outcome)
{
	struct op_cursor in = op_buffer_cursor(&outcome->bytes), notices = op_cursor_block(&in);
	while (op_cursor_left(&notices))
		OP_TRY_ALLOC(op_strings_add(&outcome->notices, op_cursor_string(&notices)));
	int code = (int)op_cursor_varint(&in);
	const char *cause = op_cursor_string(&in), *remedy = op_cursor_string(&in);
	outcome->output = op_cursor_from(in, 0);
	struct op_error *err = *cause ? op_error_new(code, "%s", cause) : NULL;
	return *remedy ? op_error_advise(err, "%s", remedy) : err;
}

static struct op_error *explain_death(int status)
{
	return op_error_advise(op_error_new(ECHILD, "the process that did this work ended: %s",
					    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) :
								  "it could not answer"),
			       "If memory ran out, choose a shorter time, as with since:1h.");
}

bool op_worker_collect(struct op_worker *worker, struct op_outcome *ret)
{
	if (!worker->pid)
		return false;
	ssize_t size = 1;
	for (uint8_t *room; size > 0 && (room = op_buffer_reserve(&worker->received, READ_SIZE));)
		if ((size = read(worker->fd, room, READ_SIZE)) > 0)
			op_buffer_commit(&worker->received, size);
	if (size < 0)
		return false;
	op_close(&worker->fd);
	if (size)
		kill(worker->pid, SIGKILL);
	int status = 0;
	struct rusage usage = { 0 };
	TEMP_FAILURE_RETRY(wait4(worker->pid, &status, 0, &usage));
	*ret = (struct op_outcome){ .bytes = worker->received,
				    .cpu_time = op_timeval_nanoseconds(usage.ru_utime) +
						op_timeval_nanoseconds(usage.ru_stime) };
	*worker = (struct op_worker){ 0 };
	ret->err = size ? &op_out_of_memory : status ? explain_death(status) : unpack(ret);
	return true;
}

void op_worker_release(struct op_worker *worker)
{
	if (worker->pid) {
		kill(worker->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
		op_close(&worker->fd);
	}
	op_buffer_release(&worker->received);
	*worker = (struct op_worker){ 0 };
}

void op_worker_let_go(struct op_worker *worker)
{
	if (worker->pid)
		op_close(&worker->fd);
	worker->pid = 0;
}

// A name in it may hold a newline, which must not pass for the end of a line.
static void add_line(struct op_buffer *out, const char *text)
{
	OP_AUTO_FREE char *printable = text ? op_printable(text) : NULL;
	if (printable)
		op_buffer_printf(out, "%s\n", printable);
}

void op_outcome_describe(const struct op_outcome *outcome, struct op_buffer *out)
{
	if (outcome->err) {
		add_line(out, outcome->err->cause);
		add_line(out, outcome->err->remedy);
	}
	OP_VECTOR_FOR_EACH(notice, &outcome->notices.list)
		add_line(out, *notice);
}

void op_outcome_release(struct op_outcome *outcome)
{
	op_error_free(outcome->err);
	op_strings_release(&outcome->notices);
	op_buffer_release(&outcome->bytes);
	*outcome = (struct op_outcome){ 0 };
}
