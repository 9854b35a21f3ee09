#include "daemon/server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "daemon/protocol.h"
#include "daemon/run_log.h"
#include "libutil/signals.h"

#define TOTALS_INTERVAL (600 * OP_SECOND)
#define TRIM_INTERVAL (10 * OP_SECOND)

static bool listen_in(struct op_server *server, int dir, const struct op_access *access)
{
	// We hold the directory's lock, so a socket that is there is a dead daemon's.
	unlinkat(dir, OP_DAEMON_SOCKET, 0);
	struct sockaddr_un address = op_daemon_address(dir);
	server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	// Connecting takes the right to write. Those who may read sessions get it.
	mode_t old_mask = umask(access->file_mode & S_IRGRP ? 0117 : 0177);
	bool is_bound = server->listener >= 0 &&
			bind(server->listener, (struct sockaddr *)&address, sizeof(address)) == 0;
	umask(old_mask);
	return is_bound &&
	       fchownat(dir, OP_DAEMON_SOCKET, access->uid, access->gid, AT_SYMLINK_NOFOLLOW) ==
		       0 &&
	       listen(server->listener, SOMAXCONN) == 0;
}

struct op_error *op_server_open(struct op_server *server, struct op_service *service)
{
	*server = (struct op_server){ .service = service, .listener = -1, .signals = -1 };
	for (size_t i = 0; i < OP_SERVER_CLIENTS; i++)
		server->clients[i] = -1;
	OP_TRY(op_signals_open((const int[]){ SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, 0 },
			       &server->signals));
	if (listen_in(server, op_session_dir_fd(service->dir), op_session_dir_access(service->dir)))
		return NULL;
	return op_error_advise(op_error_errno("cannot make the socket %s/" OP_DAEMON_SOCKET,
					      op_session_dir_path(service->dir)),
			       "Choose a --session-dir on a local filesystem.");
}

void op_server_release(struct op_server *server)
{
	if (!server->service)
		return;
	unlinkat(op_session_dir_fd(server->service->dir), OP_DAEMON_SOCKET, 0);
	op_close(&server->listener);
	op_close(&server->signals);
	for (size_t i = 0; i < OP_SERVER_CLIENTS; i++)
		op_close(&server->clients[i]);
}

static struct op_error *configure(struct op_service *service, const struct op_message *request)
{
	if (*request->fields[1]) {
		service->trace_topics = 0;
		OP_TRY(op_trace_parse(request->fields[1], &service->trace_topics));
	}
	return op_service_configure(service, request->fields[0], request->kind == OP_ASK_START);
}

static struct op_error *perform(struct op_server *server, const struct op_message *request)
{
	struct op_service *service = server->service;
	switch (request->kind) {
	case OP_ASK_STATUS:
		if (service->breakdown)
			op_notify(service->listener, "warning: %s", service->breakdown->cause);
		return NULL;
	case OP_ASK_CONFIGURE:
	case OP_ASK_START:
		return configure(service, request);
	case OP_ASK_STOP:
		return op_service_stop(service);
	case OP_ASK_DUMP:
		return op_service_dump(service);
	case OP_ASK_RESET:
		return op_service_reset(service);
	case OP_ASK_SAVE:
		return op_service_save(service, request->fields[0]);
	case OP_ASK_SHUTDOWN:
		server->is_ending = true;
		return op_service_stop(service);
	default:
		return op_error_advise(
			op_error_new(ENOTSUP, "the running daemon does not know this request"),
			"Restart it, with `opcontrol --shutdown` and `opcontrol --start`.");
	}
}

static bool is_allowed(int client, enum op_message_kind kind)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (kind == OP_ASK_DUMP || kind == OP_ASK_STATUS)
		return true;
	return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

static void tell_client(void *client, const char *line)
{
	op_message_send(*(int *)client, &(struct op_message){ OP_SAY_NOTICE, { line } });
}

// The client sees only that the connection ends.
static void note_if_short_of_memory(const struct op_service *service)
{
	if (errno == ENOMEM)
		op_log(service->log_fd, "there was no memory to talk to a client");
}

static void serve(struct op_server *server, int *client)
{
	struct op_service *service = server->service;
	OP_SCOPED(op_buffer) storage = { 0 };
	struct op_message request;
	if (!op_message_receive(*client, &storage, &request)) {
		note_if_short_of_memory(service);
		return;
	}
	service->listener = &(struct op_notices){ .say = tell_client, .context = client };
	OP_AUTO(op_error) *err = is_allowed(*client, request.kind) ?
					 perform(server, &request) :
					 op_error_new(EPERM, "only root may control the daemon");
	service->listener = NULL;

	char code[16];
	struct op_message answer = { service->recorder ? OP_SAY_RUNNING : OP_SAY_PAUSED,
				     { op_buffer_text(&service->first_event),
				       op_buffer_text(&service->description) } };
	if (err) {
		snprintf(code, sizeof(code), "%d", err->code);
		answer = (struct op_message){ OP_SAY_FAILED, { err->cause, err->remedy, code } };
	}
	if (!op_message_send(*client, &answer))
		note_if_short_of_memory(service);
}

// A client that stays silent only holds its place until others need it.
static void accept_client(struct op_server *server)
{
	int client = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (client < 0)
		return;
	int *place = &server->clients[server->next_client++ % OP_SERVER_CLIENTS];
	op_close(place);
	*place = client;
}

static struct op_error *take_signal(struct op_server *server)
{
	struct signalfd_siginfo signal;
	if (read(server->signals, &signal, sizeof(signal)) != sizeof(signal))
		return NULL;
	if (signal.ssi_signo == SIGHUP)
		return op_service_reopen(server->service);
	if (signal.ssi_signo == SIGUSR1)
		return op_service_start(server->service);
	if (signal.ssi_signo == SIGUSR2)
		return op_service_stop(server->service);
	server->is_ending = server->was_terminated = true;
	return NULL;
}

// Without its socket, nobody could ever tell the daemon to end.
static bool is_reachable(const struct op_server *server)
{
	return faccessat(op_session_dir_fd(server->service->dir), OP_DAEMON_SOCKET, F_OK,
			 AT_SYMLINK_NOFOLLOW) == 0 ||
	       errno != ENOENT;
}

static void run_once(struct op_server *server)
{
	struct pollfd fds[OP_SERVER_CLIENTS + 2];
	for (size_t i = 0; i < OP_SERVER_CLIENTS; i++)
		fds[i] = (struct pollfd){ .fd = server->clients[i], .events = POLLIN };
	struct pollfd *listener = &fds[OP_SERVER_CLIENTS], *signals = listener + 1;
	*listener = (struct pollfd){ .fd = server->listener, .events = POLLIN };
	*signals = (struct pollfd){ .fd = server->signals, .events = POLLIN };
	op_service_run(server->service, fds, OP_COUNT(fds));

	if (signals->revents)
		op_notify_error(&server->service->notices, take_signal(server));
	for (size_t i = 0; i < OP_SERVER_CLIENTS && !server->is_ending; i++) {
		if (fds[i].revents) {
			serve(server, &server->clients[i]);
			op_close(&server->clients[i]);
		}
	}
	if (listener->revents)
		accept_client(server);
}

void op_server_run(struct op_server *server)
{
	struct op_service *service = server->service;
	uint64_t checked_at = 0, logged_at = op_now(CLOCK_MONOTONIC), trimmed_at = logged_at;
	while (!server->is_ending) {
		run_once(server);
		server->is_ending |= server->ends_at_breakdown && service->breakdown;
		uint64_t now = op_now(CLOCK_MONOTONIC);
		if (now - checked_at < OP_SECOND / 4)
			continue;
		checked_at = now;
		if (!is_reachable(server)) {
			op_log(service->log_fd, "the session directory or its socket was removed");
			server->is_ending = true;
		}
		if (now - trimmed_at >= TRIM_INTERVAL) {
			trimmed_at = now;
			malloc_trim(0); // Or a burst would leave its memory with us for good.
		}
		if (service->recorder && now - logged_at >= TOTALS_INTERVAL) {
			logged_at = now;
			op_log_totals(service->log_fd, op_recorder_totals(service->recorder));
		}
	}
	op_notify_error(&service->notices, op_service_stop(service));
}
