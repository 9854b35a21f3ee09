#include "daemon/source/perf_data/stream.h"

#define READ_SIZE (256 * OP_KIB)
// perf reaches about 1200 to 1 on a program that only spins.
#define MOST_RATIO 10000
#define FREE_BYTES (64 * OP_MIB)

void op_perf_stream_release(struct op_perf_stream *stream)
{
	op_buffer_release(&stream->file.bytes);
	op_buffer_release(&stream->inflated.bytes);
	ZSTD_freeDStream(OP_TAKE(stream->zstd));
}

static size_t unused_in(const struct op_perf_window *window)
{
	return window->bytes.size - window->used;
}

// Drop what was used, and give room for READ_SIZE more bytes.
static uint8_t *slide(struct op_perf_window *window)
{
	struct op_buffer *bytes = &window->bytes;
	if (window->used)
		memmove(bytes->data, bytes->data + window->used, unused_in(window));
	bytes->size = unused_in(window);
	window->used = 0;
	return op_buffer_reserve(bytes, READ_SIZE);
}

// False if the window holds no whole record.
static bool take_record(struct op_perf_stream *stream, struct op_perf_window *window,
			struct op_perf_raw *ret)
{
	struct op_cursor in = op_buffer_cursor(&window->bytes);
	op_cursor_take(&in, window->used);
	struct perf_event_header header;
	op_cursor_copy(&in, &header, sizeof(header));
	if (in.overrun)
		return false;
	stream->is_broken |=
		!header.type || header.type >= OP_PERF_TYPE_LIMIT || header.size < sizeof(header);
	if (stream->is_broken || header.size > unused_in(window))
		return false;
	*ret = (struct op_perf_raw){
		header, { .data = window->bytes.data + window->used, .size = header.size }
	};
	window->used += header.size;
	return true;
}

static bool is_compressed(struct perf_event_header header)
{
	return header.type == OP_PERF_COMPRESSED || header.type == OP_PERF_COMPRESSED_ALIGNED;
}

// One compressed record can hold all of a recording, and its first blocks inflate without the rest.
static bool take_cut_record(struct op_perf_window *window, struct op_perf_raw *ret)
{
	struct op_cursor bytes = { .data = window->bytes.data + window->used,
				   .size = unused_in(window) },
			 in = bytes;
	struct perf_event_header header;
	op_cursor_copy(&in, &header, sizeof(header));
	if (in.overrun || !is_compressed(header))
		return false;
	header.size = bytes.size;
	*ret = (struct op_perf_raw){ header, bytes };
	window->used += header.size;
	return true;
}

static struct op_error *next_in_file(struct op_perf_stream *stream, struct op_perf_raw *ret)
{
	while (!take_record(stream, &stream->file, ret) && !stream->is_broken) {
		uint64_t from = stream->at + unused_in(&stream->file);
		uint8_t *room = slide(&stream->file);
		OP_TRY_ALLOC(room);
		ssize_t got = TEMP_FAILURE_RETRY(pread(
			stream->fd, room, OP_MIN(READ_SIZE, stream->end - from), (off_t)from));
		if (got < 0)
			return op_error_errno("cannot read it");
		if (!got && take_cut_record(&stream->file, ret)) {
			stream->has_cut_record = true;
			break;
		}
		if (!got) {
			stream->is_broken = stream->has_cut_record || stream->at < stream->end ||
					    unused_in(&stream->inflated);
			break;
		}
		op_buffer_commit(&stream->file.bytes, got);
	}
	stream->at += ret->header.size;
	return NULL;
}

// Two kinds of record are followed by bytes that their size does not count.
static void skip_payload(struct op_perf_stream *stream, const struct op_perf_raw *raw)
{
	struct op_cursor body = op_perf_body(raw);
	uint64_t size = raw->header.type == OP_PERF_AUX_TRACE	 ? op_cursor_u64(&body) :
			raw->header.type == OP_PERF_TRACING_DATA ? op_cursor_u32(&body) :
								   0;
	if (size > stream->end - stream->at) {
		stream->is_broken = true;
		return;
	}
	stream->at += size;
	stream->file.used += OP_MIN(size, unused_in(&stream->file));
}

// All compressed records make one zstd stream, and a record may span several.
static struct op_error *begin_inflating(struct op_perf_stream *stream,
					const struct op_perf_raw *raw)
{
	struct op_cursor body = op_perf_body(raw);
	uint64_t size = raw->header.type == OP_PERF_COMPRESSED ? op_cursor_left(&body) :
								 op_cursor_u64(&body);
	if (stream->has_cut_record)
		size = OP_MIN(size, op_cursor_left(&body));
	stream->packed = (ZSTD_inBuffer){ .src = op_cursor_take(&body, size), .size = size };
	stream->is_broken = body.overrun;
	stream->may_inflate = true;
	OP_TRY_ALLOC(stream->zstd || (stream->zstd = ZSTD_createDStream()));
	return NULL;
}

static struct op_error *inflate_more(struct op_perf_stream *stream)
{
	ZSTD_outBuffer out = { .dst = slide(&stream->inflated), .size = READ_SIZE };
	OP_TRY_ALLOC(out.dst);
	stream->is_broken =
		ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed));
	op_buffer_commit(&stream->inflated.bytes, out.pos);
	stream->may_inflate = stream->packed.pos < stream->packed.size || out.pos == out.size;
	stream->inflated_bytes += out.pos;
	if (stream->inflated_bytes <= FREE_BYTES ||
	    stream->inflated_bytes / MOST_RATIO <= stream->at)
		return NULL;
	return op_error_advise(
		op_error_new(EFBIG, "it inflates to more than the limit of %d times its size",
			     MOST_RATIO),
		"It is probably damaged; record again, without -z.");
}

struct op_error *op_perf_stream_next(struct op_perf_stream *stream, struct op_perf_raw *ret)
{
	*ret = (struct op_perf_raw){ 0 };
	while (!take_record(stream, &stream->inflated, ret) && !stream->is_broken) {
		if (stream->may_inflate) {
			OP_TRY(inflate_more(stream));
			continue;
		}
		struct op_perf_raw raw = { 0 };
		OP_TRY(next_in_file(stream, &raw));
		if (!is_compressed(raw.header)) {
			skip_payload(stream, &raw);
			*ret = raw;
			break;
		}
		OP_TRY(begin_inflating(stream, &raw));
	}
	return NULL;
}
