#include "daemon/protocol.h"

#include <sys/socket.h>

#define MESSAGE_LIMIT (128 * OP_KIB)

bool op_message_send(int socket, const struct op_message *message)
{
	OP_SCOPED(op_buffer) packet = { 0 };
	op_buffer_varint(&packet, message->kind);
	for (size_t i = 0; i < OP_MESSAGE_FIELDS; i++)
		op_buffer_string(&packet, message->fields[i]);
	errno = packet.failed ? ENOMEM : EMSGSIZE;
	return !packet.failed && packet.size <= MESSAGE_LIMIT &&
	       send(socket, packet.data, packet.size, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool op_message_receive(int socket, struct op_buffer *storage, struct op_message *ret)
{
	storage->size = 0;
	uint8_t *room = op_buffer_reserve(storage, MESSAGE_LIMIT);
	ssize_t size = room ? recv(socket, room, MESSAGE_LIMIT, MSG_DONTWAIT) : -1;
	if (size < 0)
		return false;
	op_buffer_commit(storage, size);
	struct op_cursor in = op_buffer_cursor(storage);
	ret->kind = op_cursor_varint(&in);
	for (size_t i = 0; i < OP_MESSAGE_FIELDS; i++)
		ret->fields[i] = op_cursor_string(&in);
	errno = size ? EBADMSG : ECONNRESET;
	return !in.overrun;
}

struct sockaddr_un op_daemon_address(int session_dir)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" OP_DAEMON_SOCKET,
		 session_dir);
	return address;
}
