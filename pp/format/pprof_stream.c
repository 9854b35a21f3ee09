#include "pp/format/pprof_stream.h"

#include "libutil/text_width.h"

#define BATCH_SIZE 65536
#define WITH_GZIP_HEADER 16
#define USUAL_MEMORY_LEVEL 8

void op_pprof_start(struct op_pprof_stream *stream, FILE *out)
{
	*stream = (struct op_pprof_stream){ .out = out };
	stream->failed = deflateInit2(&stream->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
				      MAX_WBITS + WITH_GZIP_HEADER, USUAL_MEMORY_LEVEL,
				      Z_DEFAULT_STRATEGY) != Z_OK;
	op_pprof_text(stream, ""); // The format has it first.
}

void op_pprof_stream_release(struct op_pprof_stream *stream)
{
	deflateEnd(&stream->zlib);
	op_buffer_release(&stream->pending);
	op_name_map_release(&stream->text_ids);
	op_strings_release(&stream->texts);
}

static void deflate_pending(struct op_pprof_stream *stream, int flush)
{
	z_stream *zlib = &stream->zlib;
	uint8_t bytes[BATCH_SIZE];
	zlib->next_in = stream->pending.data;
	zlib->avail_in = stream->pending.size;
	stream->pending.size = 0;
	for (zlib->avail_out = 0; !stream->failed && !zlib->avail_out;) {
		zlib->next_out = bytes;
		zlib->avail_out = sizeof(bytes);
		deflate(zlib, flush);
		fwrite(bytes, 1, sizeof(bytes) - zlib->avail_out, stream->out);
	}
}

void op_pprof_add(struct op_pprof_stream *stream, const OpPprof__Profile *part)
{
	uint8_t *room =
		op_buffer_reserve(&stream->pending, op_pprof__profile__get_packed_size(part));
	stream->failed |= !room;
	if (room)
		op_buffer_commit(&stream->pending, op_pprof__profile__pack(part, room));
	if (stream->pending.size >= BATCH_SIZE)
		deflate_pending(stream, Z_NO_FLUSH);
}

int64_t op_pprof_text(struct op_pprof_stream *stream, const char *text)
{
	text = text ? text : "";
	const uint32_t *known = op_name_map_find(&stream->text_ids, text);
	if (known)
		return *known;
	OP_AUTO_FREE char *printable = op_printable(text);
	const char *kept = op_strings_keep(&stream->texts, text);
	uint32_t *added = kept && printable ? op_name_map_insert(&stream->text_ids, kept) : NULL;
	stream->failed |= !added;
	if (!added)
		return 0;
	OP_PPROF_APPEND(stream, texts, printable);
	return *added = stream->texts.list.count - 1;
}

struct op_error *op_pprof_finish(struct op_pprof_stream *stream)
{
	deflate_pending(stream, Z_FINISH);
	return stream->failed ? &op_out_of_memory : NULL;
}
