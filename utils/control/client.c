#include "utils/control/client.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "libdb/access.h"
#include "libutil/child.h"
#include "libutil/file.h"
#include "libutil/progress.h"

#define ANSWER_SECONDS 60
#define SHUTDOWN_SECONDS 15

struct connection {
	int socket; // -1 if there is no daemon.
	pid_t pid;
};

static void connection_release(struct connection *connection)
{
	op_close(&connection->socket);
}

// A socket that nobody listens on is all that a stale lock comes to.
static struct op_error *connect_to(const char *session_dir, struct connection *ret)
{
	*ret = (struct connection){ .socket = -1 };
	OP_AUTO_FD int dir = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	OP_AUTO_FD int fd =
		dir < 0 ? -1 : socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = op_daemon_address(dir);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
		*ret = (struct connection){ op_take_fd(&fd), peer.pid };
		return NULL;
	}
	if (errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED)
		return NULL;
	return op_advise_on_access(op_error_errno("cannot reach the daemon of %s", session_dir));
}

static bool becomes_readable(int fd, int seconds)
{
	return TEMP_FAILURE_RETRY(
		       poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, seconds * 1000)) > 0;
}

static struct op_error *error_of(const struct op_message *answer)
{
	struct op_error *err =
		op_error_new((int)strtol(answer->fields[2], NULL, 10), "%s", answer->fields[0]);
	return *answer->fields[1] ? op_error_advise(err, "%s", answer->fields[1]) : err;
}

static struct op_error *converse(const struct connection *connection,
				 const struct op_message *request, int seconds,
				 const struct op_notices *notices, struct op_daemon_state *ret)
{
	OP_ACTIVITY(waiting, notices, .what = "Waiting for the daemon");
	OP_SCOPED(op_buffer) storage = { 0 };
	struct op_message answer = { .kind = OP_SAY_NOTICE };
	bool is_sent = op_message_send(connection->socket, request);
	while (answer.kind == OP_SAY_NOTICE) {
		if (is_sent && !becomes_readable(connection->socket, seconds))
			return op_error_advise(
				op_error_new(ETIMEDOUT,
					     "the daemon (pid %d) gave no answer in %d seconds",
					     connection->pid, seconds),
				"End it with `opcontrol --shutdown`.");
		if (!is_sent || !op_message_receive(connection->socket, &storage, &answer))
			return op_error_advise(
				op_error_errno("lost the daemon (pid %d)", connection->pid),
				"See samples/oprofiled.log in the session directory.");
		if (answer.kind == OP_SAY_NOTICE)
			op_notify(notices, "%s", answer.fields[0]);
	}
	if (answer.kind == OP_SAY_FAILED)
		return error_of(&answer);
	ret->is_sampling = answer.kind == OP_SAY_RUNNING;
	snprintf(ret->first_event, sizeof(ret->first_event), "%s", answer.fields[0]);
	snprintf(ret->description, sizeof(ret->description), "%s", answer.fields[1]);
	return NULL;
}

struct op_error *op_daemon_ask(const char *session_dir, const struct op_message *request,
			       const struct op_notices *notices, struct op_daemon_state *ret)
{
	OP_SCOPED(connection) connection;
	*ret = (struct op_daemon_state){ 0 };
	OP_TRY(connect_to(session_dir, &connection));
	ret->exists = connection.socket >= 0;
	ret->pid = connection.pid;
	return ret->exists ? converse(&connection, request, ANSWER_SECONDS, notices, ret) : NULL;
}

bool op_daemon_exists(const char *session_dir)
{
	OP_SCOPED(connection) connection;
	op_error_free(connect_to(session_dir, &connection));
	return connection.socket >= 0;
}

struct op_error *op_daemon_end(const char *session_dir, const struct op_notices *notices,
			       bool *existed)
{
	OP_SCOPED(connection) connection;
	OP_TRY(connect_to(session_dir, &connection));
	*existed = connection.socket >= 0;
	if (!*existed)
		return NULL;
	OP_ACTIVITY(waiting, notices, .what = "Waiting for the daemon to end");
	// A descriptor, so that no other process that comes to have its pid is hit.
	OP_AUTO_FD int process = (int)syscall(SYS_pidfd_open, connection.pid, 0);
	struct op_daemon_state state;
	OP_AUTO(op_error) *err =
		converse(&connection, &(struct op_message){ .kind = OP_ASK_SHUTDOWN },
			 SHUTDOWN_SECONDS, notices, &state);
	bool is_stuck = err && err->code == ETIMEDOUT;
	if (process < 0 || (!is_stuck && becomes_readable(process, SHUTDOWN_SECONDS)))
		return OP_TAKE(err);
	syscall(SYS_pidfd_send_signal, process, SIGKILL, NULL, 0);
	becomes_readable(process, SHUTDOWN_SECONDS);
	op_notify(notices,
		  "warning: the daemon (pid %d) did not end in %d seconds, and was killed; its "
		  "last samples are missing",
		  connection.pid, SHUTDOWN_SECONDS);
	return NULL;
}

// Its complaint is a line with the cause, and perhaps an indented one with the remedy.
static struct op_error *error_from_complaint(struct op_buffer *complaint)
{
	char *rest = complaint->size ? (char *)complaint->data : NULL;
	struct op_error *err = op_error_new(
		EIO, "%s", rest ? strsep(&rest, "\n") : "oprofiled ended without a word");
	return op_error_advise(err, "%s",
			       rest && *rest ?
				       op_trim(rest) :
				       "See samples/oprofiled.log in the session directory.");
}

struct op_error *op_daemon_launch(const char *session_dir)
{
	OP_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return op_error_advise(op_error_errno("cannot start oprofiled"),
				       "Check that procfs is mounted on /proc.");
	OP_AUTO_FREE char *program =
		op_format("%.*soprofiled", (int)(op_base_name(self) - self), self);
	OP_AUTO_FREE char *where = op_format("--session-dir=%s", session_dir);
	OP_TRY_ALLOC(program && where);

	// The daemon closes its stderr when it is ready.
	OP_SCOPED(op_buffer) complaint = { 0 };
	OP_TRY(op_error_advise(
		op_run_child((char *const[]){ program, where, "--events=", "--paused", NULL },
			     &complaint),
		"Install oprofile-ng again."));
	return op_daemon_exists(session_dir) ? NULL : error_from_complaint(&complaint);
}
