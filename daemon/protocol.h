// How front ends talk to oprofiled: packets on a socket in its session directory. A request gets
// any number of notices, and then one answer.
#pragma once

#include <sys/un.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

#define OP_DAEMON_SOCKET "opd_socket"
#define OP_DAEMON_LOCK "lock"
#define OP_DUMP_MARK "complete_dump"
#define OP_MESSAGE_FIELDS 3

// A daemon may outlive an upgrade of the tools, so numbers are never reused.
enum op_message_kind {
	OP_ASK_STATUS = 1,
	OP_ASK_CONFIGURE = 2, // Fields: a daemonrc, and --verbose topics or "".
	OP_ASK_START = 3,     // The same, and turn sampling on.
	OP_ASK_STOP = 4,
	OP_ASK_DUMP = 5,
	OP_ASK_RESET = 6,
	OP_ASK_SAVE = 7, // Field: the name.
	OP_ASK_SHUTDOWN = 8,

	OP_SAY_NOTICE = 64,  // Field: the line.
	OP_SAY_RUNNING = 65, // Fields: the first event's spec, and a description of the source.
	OP_SAY_PAUSED = 66,  // The same.
	OP_SAY_FAILED = 67,  // Fields: the cause, the remedy, and the errno value.
};

struct op_message {
	enum op_message_kind kind;
	const char *fields[OP_MESSAGE_FIELDS]; // Sent as "" if NULL; never NULL when received.
};

/** Never blocks. False, with errno, on failure. */
bool op_message_send(int socket, const struct op_message *message);
/** Never blocks. The fields point into `storage`. At the end of the stream, errno is ECONNRESET. */
bool op_message_receive(int socket, struct op_buffer *storage, struct op_message *ret);

/** The socket's address, by way of the directory's descriptor: a path may be too long for one. */
struct sockaddr_un op_daemon_address(int session_dir);
