#include "libutil/buffer_stream.h"

static ssize_t add(void *buffer, const char *data, size_t size)
{
	op_buffer_add(buffer, data, size);
	return (ssize_t)size;
}

FILE *op_buffer_open_stream(struct op_buffer *buffer)
{
	return fopencookie(buffer, "w", (cookie_io_functions_t){ .write = add });
}

bool op_buffer_close_stream(struct op_buffer *buffer, FILE *stream)
{
	return fclose(stream) == 0 && !buffer->failed;
}
