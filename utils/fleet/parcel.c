#include "utils/fleet/parcel.h"

#include <inttypes.h>
#include <sys/random.h>

#include "pp/report_run.h"
#include "utils/fleet/schema.h"

#define FULL_SIZE (256 * OP_MIB) // Before compression.
// A segment can lie across midnight, and a server refuses an insert into over 100 partitions.
#define MOST_SEGMENTS 40
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

void op_parcel_release(struct op_parcel *parcel)
{
	deflateEnd(&parcel->stream);
	op_buffer_release(&parcel->rows);
	op_buffer_release(&parcel->entries);
}

static void compress_bytes(struct op_parcel *parcel, const char *bytes, size_t size, int flush)
{
	const size_t room = 64 * OP_KIB;
	z_stream *stream = &parcel->stream;
	stream->next_in = (Bytef *)bytes;
	stream->avail_in = size;
	do {
		if (!(stream->next_out = op_buffer_reserve(&parcel->rows, room)))
			return;
		stream->avail_out = room;
		deflate(stream, flush);
		op_buffer_commit(&parcel->rows, room - stream->avail_out);
	} while (!stream->avail_out);
}

// Puts its mark in place of the brace that starts each line.
struct marker {
	struct op_parcel *parcel;
	char mark[40];
	bool is_within_line;
};

static ssize_t write_marked(void *context, const char *bytes, size_t size)
{
	struct marker *marker = context;
	for (const char *end = bytes + size; bytes < end;) {
		if (!marker->is_within_line) {
			compress_bytes(marker->parcel, marker->mark, strlen(marker->mark),
				       Z_NO_FLUSH);
			marker->parcel->row_count++;
			bytes++;
		}
		const char *newline = memchr(bytes, '\n', end - bytes),
			   *next = newline ? newline + 1 : end;
		compress_bytes(marker->parcel, bytes, next - bytes, Z_NO_FLUSH);
		marker->is_within_line = !newline;
		bytes = next;
	}
	return (ssize_t)size;
}

static struct op_error *add_rows(struct op_parcel *parcel, const struct op_report *report,
				 uint64_t upload)
{
	struct marker marker = { .parcel = parcel };
	snprintf(marker.mark, sizeof(marker.mark), "{\"upload\":%" PRIu64 ",", upload);
	OP_TRY_ALLOC(parcel->stream.state ||
		     deflateInit2(&parcel->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
				  MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	FILE *out = fopencookie(&marker, "w", (cookie_io_functions_t){ .write = write_marked });
	OP_TRY_ALLOC(out);
	struct op_error *err = op_jsonl_writer.write(report, out);
	fclose(out);
	return err;
}

static bool spell_spec(struct op_strings *words, const char *session,
		       const struct op_segment_header *header)
{
	OP_AUTO_FREE char *item = op_escape_commas(session);
	return item && op_strings_printf(words, "session:%s", item) &&
	       op_strings_printf(words, "segment:%s", op_segment_id_text(&header->id).hex) &&
	       (!op_recording_is_of_waits(&header->recording) ||
		op_strings_add(words, "event:" OP_OFF_CPU_NAME));
}

// To a report, that is an error; to a sender, an idle machine.
static bool was_read_and_is_empty(const struct op_error *err, const struct op_profile *profile)
{
	return (err->code == ENODATA || err->code == ESRCH) && profile->circumstances.segments &&
	       !profile->groups.count;
}

struct op_error *op_parcel_add(struct op_parcel *parcel, const struct op_sessions *sessions,
			       const struct op_indexed_segment *segment,
			       const struct op_segment_header *header,
			       const struct op_notices *notices)
{
	if (strcmp(header->recording.source, OP_FOLDED_SOURCE) == 0)
		return op_error_advise(op_error_new(EINVAL, "folded stacks have no host or time"),
				       "Send the session that they were made from.");
	struct op_ledger_entry entry = { .header = header,
					 .wall = op_wall_period(segment->span),
					 .end = segment->span.end };
	if (getrandom(&entry.upload, sizeof(entry.upload), 0) < 0)
		return op_error_errno("cannot draw a number for an upload");
	entry.upload |= 1;

	const struct op_report_options options = { .shared.session_dir = sessions->dir,
						   .format = (char *)op_jsonl_writer.name };
	OP_SCOPED(op_strings) words = { 0 };
	OP_SCOPED(op_built_report) built = { 0 };
	const struct op_profile *profile = &built.side.subject.profile;
	OP_TRY_ALLOC(spell_spec(&words, sessions->list.items[segment->session].path, header));
	OP_AUTO(op_error) *err = op_report_build(&built, &options, &words, notices);
	if (err && !was_read_and_is_empty(err, profile))
		return OP_TAKE(err);
	OP_SCOPED(op_strings) events = { 0 };
	if (!err) {
		OP_VECTOR_FOR_EACH(each, &profile->events)
			OP_TRY_ALLOC(op_strings_add(&events, each->event.name));
		entry.events = events;
		OP_TRY(add_rows(parcel, &built.report, entry.upload));
	}
	// Of a step, only the start: the end would claim time that the next segment has.
	OP_VECTOR_FOR_EACH(step, &profile->clock_steps.list)
		entry.wall = op_hull(entry.wall, (struct op_period){ step->start, step->start });
	op_ledger_add(&parcel->entries, &entry);
	parcel->segments++;
	return NULL;
}

bool op_parcel_is_full(const struct op_parcel *parcel)
{
	return parcel->segments >= MOST_SEGMENTS || parcel->stream.total_in >= FULL_SIZE;
}

struct op_error *op_parcel_send(struct op_parcel *parcel, struct op_fleet_server *server)
{
	if (parcel->row_count) {
		compress_bytes(parcel, NULL, 0, Z_FINISH);
		OP_TRY(op_fleet_insert(
			server, "INSERT INTO sent_samples (" OP_SENT_COLUMNS ") FORMAT JSONEachRow",
			&parcel->rows));
	}
	return op_ledger_commit(server, &parcel->entries);
}
