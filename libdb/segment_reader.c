#include "libdb/segment_reader.h"

#include <inttypes.h>

#include "libdb/segment_file.h"
#include "libutil/file.h"

#define SEGMENT_LIMIT (2048 * OP_MIB) // As stored, and inflated.
#define MOST_NAMES (1 << 20)	      // Of images, and of tasks.
#define MOST_NODES (1 << 24)	      // And of frames.
#define LEAST_NAME_BYTES 11
#define LEAST_NODE_BYTES 2

/** Decodes a payload. False when out of memory; bad input shows in the cursor. */
typedef bool payload_decoder(struct op_segment *segment, struct op_cursor *in);

void op_segment_free(struct op_segment *segment)
{
	if (!segment)
		return;
	op_segment_ids_release(&segment->header.replaces);
	op_image_infos_release(&segment->images);
	op_task_infos_release(&segment->tasks);
	op_frames_release(&segment->frames);
	op_nodes_release(&segment->nodes);
	op_slices_release(&segment->slices);
	op_buffer_release(&segment->file);
	op_chunks_release(&segment->chunks);
	op_strings_release(&segment->strings);
	free(segment);
}

static struct op_cursor open_payload(const struct op_chunk *chunk, struct op_buffer *payload)
{
	bool inflated = op_chunk_payload(chunk, payload);
	return (struct op_cursor){ .data = payload->data,
				   .size = payload->size,
				   .overrun = !inflated };
}

static struct op_error *decode_each(struct op_segment *segment, enum op_chunk_type type,
				    payload_decoder *decode)
{
	OP_SCOPED(op_buffer) payload = { 0 };
	OP_VECTOR_FOR_EACH(chunk, &segment->chunks) {
		if (chunk->type != type)
			continue;
		struct op_cursor in = open_payload(chunk, &payload);
		OP_TRY_ALLOC(!payload.failed && decode(segment, &in));
		segment->damaged_bytes += in.overrun ? chunk->stored.size : 0;
	}
	return NULL;
}

static bool decode_header(struct op_segment *segment, struct op_cursor *in)
{
	struct op_segment_header *header = &segment->header;
	if (header->step_length) // This is the spare copy.
		return true;
	bool decoded = op_decode_header(in, header);
	header->step_length = in->overrun ? 0 : header->step_length;
	return decoded;
}

static bool decode_end(struct op_segment *segment, struct op_cursor *in)
{
	segment->cpu_use.user = op_cursor_varint(in);
	segment->cpu_use.total = op_cursor_varint(in);
	segment->is_complete = !in->overrun;
	return true;
}

static struct op_error *refuse_as_newer(struct op_error *err)
{
	return op_error_advise(err, "Read it with the newer oprofile-ng that wrote it.");
}

static struct op_error *index_chunks(struct op_segment *segment, const char *name)
{
	struct op_cursor in = op_buffer_cursor(&segment->file);
	uint32_t version = op_signature_read(&in);
	if (version > OP_FORMAT_VERSION)
		return refuse_as_newer(op_error_new(EPROTONOSUPPORT,
						    "%s has format version %" PRIu32
						    ", and this release reads up to version %d",
						    name, version, OP_FORMAT_VERSION));
	segment->damaged_bytes += version ? 0 : in.pos;

	segment->span.start = UINT64_MAX;
	while (!in.overrun && op_cursor_left(&in)) {
		size_t start = in.pos;
		struct op_chunk chunk;
		enum op_chunk_status status = op_chunk_read(&in, &chunk);
		if (status != OP_CHUNK_SOUND) {
			segment->damaged_bytes +=
				status == OP_CHUNK_CUT && segment->is_live ? 0 : in.pos - start;
			continue;
		}
		if (chunk.type > OP_CHUNK_END && !chunk.may_skip)
			return refuse_as_newer(op_error_new(EPROTONOSUPPORT,
							    "%s has a chunk of type %" PRIu32
							    ", which is of a newer format",
							    name, chunk.type));
		segment->inflated_bytes += chunk.raw_size;
		if (segment->inflated_bytes > SEGMENT_LIMIT)
			return op_error_new(EFBIG, "%s inflates to more than the limit of 2048 MB",
					    name);
		OP_TRY_ALLOC(op_chunks_push(&segment->chunks, chunk));
		segment->span.start = OP_MIN(segment->span.start, chunk.span.start);
		if (chunk.span.end >= segment->span.end) {
			segment->span.end = chunk.span.end;
			segment->span.wall_at_end = chunk.span.wall_at_end;
		}
	}
	return NULL;
}

static bool has_writer(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };
	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Takes what `part` holds. Without it, the whole file is read.
static struct op_error *open_from(int fd, const char *name, struct op_buffer *part,
				  struct op_segment **ret)
{
	OP_AUTO(op_segment) *segment = calloc(1, sizeof(*segment));
	OP_TRY_ALLOC(segment);
	segment->window = OP_ALL_TIME;
	if (part) {
		segment->file = *part;
		*part = (struct op_buffer){ 0 };
	} else {
		// Asked first: a writer that ends meanwhile must not look as if it had died.
		segment->is_live = has_writer(fd);
		lseek(fd, 0, SEEK_SET);
		OP_TRY(op_read_all(fd, name, SEGMENT_LIMIT, &segment->file));
	}
	OP_TRY(index_chunks(segment, name));
	OP_TRY(decode_each(segment, OP_CHUNK_HEADER, decode_header));
	if (!segment->header.step_length)
		return op_error_new(segment->is_live ? EAGAIN : EBADMSG,
				    "%s is damaged or cut short: it has no sound segment header",
				    name);
	OP_TRY(decode_each(segment, OP_CHUNK_END, decode_end));
	*ret = OP_TAKE(segment);
	return NULL;
}

struct op_error *op_segment_open(int fd, const char *name, struct op_segment **ret)
{
	return open_from(fd, name, NULL, ret);
}

// Where a part is damaged, the rest may have spare copies.
static struct op_error *open_part(int fd, const char *name, struct op_buffer *part,
				  struct op_segment **ret)
{
	OP_AUTO(op_segment) *segment = NULL;
	op_error_free(part ? open_from(fd, name, part, &segment) : NULL);
	if (!segment || segment->damaged_bytes)
		return op_segment_open(fd, name, ret);
	*ret = OP_TAKE(segment);
	return NULL;
}

struct op_error *op_segment_open_outline(int fd, const char *name, struct op_segment **ret)
{
	OP_SCOPED(op_buffer) part = { 0 };
	return open_part(fd, name, op_fetch_outline(fd, &part) ? &part : NULL, ret);
}

struct op_error *op_segment_open_names(int fd, const char *name, struct op_segment **ret)
{
	OP_SCOPED(op_buffer) part = { 0 };
	return open_part(fd, name, op_fetch_names(fd, &part) ? &part : NULL, ret);
}

struct op_error *op_segment_open_range(int fd, const char *name, struct op_period range,
				       struct op_segment **ret)
{
	if (op_is_all_time(range))
		return op_segment_open(fd, name, ret);
	OP_AUTO(op_segment) *segment = NULL;
	struct op_error *err = op_segment_open_outline(fd, name, &segment);
	if (!segment)
		return err;
	struct op_grid grid = op_grid_of(segment);
	struct op_period window = op_snap(grid, range), time;
	op_window_reaches(grid, window, segment->span, &time);
	if (segment->is_complete) {
		OP_SCOPED(op_buffer) part = { 0 };
		bool is_part = op_period_length(time) < segment->span.end - segment->span.start &&
			       op_fetch_period(fd, time, &part);
		op_segment_free(OP_TAKE(segment));
		err = open_part(fd, name, is_part ? &part : NULL, &segment);
	}
	if (!segment)
		return err;
	segment->window = window;
	// It is of the whole recording.
	segment->cpu_use = (struct op_cpu_use){ 0 };
	*ret = OP_TAKE(segment);
	return NULL;
}

static bool keep_string(struct op_segment *segment, const char **text)
{
	*text = op_strings_keep(&segment->strings, *text);
	return *text;
}

// An index may skip what damage has taken, but no more: a few bytes must not ask for gigabytes.
static size_t table_limit(const struct op_segment *segment, size_t least_item_bytes, size_t most)
{
	uint64_t bytes = segment->inflated_bytes + (uint64_t)segment->damaged_bytes * OP_BEST_RATIO;
	return OP_MIN(bytes / least_item_bytes, most);
}

static bool decode_names(struct op_segment *segment, struct op_cursor *in)
{
	size_t limit = table_limit(segment, LEAST_NAME_BYTES, MOST_NAMES);
	uint64_t at = op_cursor_varint(in);
	for (uint64_t left = op_cursor_varint(in); left; left--, at++) {
		struct op_image_info image = op_decode_image(in);
		if ((in->overrun |= at >= limit))
			return true;
		if (!op_image_infos_extend(&segment->images, at + 1) ||
		    !keep_string(segment, &image.path) || !keep_string(segment, &image.store_name))
			return false;
		segment->images.items[at] = image;
	}
	at = op_cursor_varint(in);
	for (uint64_t left = op_cursor_varint(in); left; left--, at++) {
		struct op_task_info task = op_decode_task(in);
		if ((in->overrun |= at >= limit))
			return true;
		if (!op_task_infos_extend(&segment->tasks, at + 1) ||
		    !keep_string(segment, &task.name) || !keep_string(segment, &task.cgroup))
			return false;
		segment->tasks.items[at] = task;
	}
	return true;
}

struct op_error *op_segment_read_names(struct op_segment *segment)
{
	return decode_each(segment, OP_CHUNK_NAMES, decode_names);
}

static bool decode_stacks(struct op_segment *segment, struct op_cursor *in)
{
	return op_decode_stacks(in, table_limit(segment, LEAST_NODE_BYTES, MOST_NODES),
				&segment->frames, &segment->nodes);
}

static bool has_image(const struct op_segment *segment, uint32_t image)
{
	return image < segment->images.count && segment->images.items[image].path;
}

static bool has_task(const struct op_segment *segment, uint32_t task)
{
	return task < segment->tasks.count && segment->tasks.items[task].name &&
	       has_image(segment, segment->tasks.items[task].executable);
}

static bool has_node(const struct op_segment *segment, uint32_t node)
{
	return !op_is_root(node) && node - OP_CUT_ROOTS < segment->nodes.count &&
	       op_node_at(&segment->nodes, node).frame != OP_MISSING;
}

static void cut_off_missing_nodes(struct op_segment *segment)
{
	OP_VECTOR_FOR_EACH(node, &segment->nodes) {
		if (node->frame >= segment->frames.count ||
		    !has_image(segment, segment->frames.items[node->frame].image))
			node->frame = OP_MISSING;
		if (!op_is_root(node->parent) && !has_node(segment, node->parent))
			node->parent = OP_CUT_DAMAGED;
	}
}

static bool add_slice(struct op_segment *segment, struct op_slice slice)
{
	if (!op_is_all_time(segment->window)) {
		uint64_t offset = op_wall_offset(segment->span);
		struct op_period own = op_shifted(slice.time, offset),
				 part = op_overlap(own, segment->window);
		if (own.end < segment->window.start || own.start >= segment->window.end ||
		    (op_period_length(own) && !op_period_length(part)))
			return true;
		op_slice_narrow(&slice, op_shifted(part, -offset));
	}
	op_accounts_add(&segment->accounts, &slice.accounts);
	return op_slices_push(&segment->slices, slice);
}

static bool is_in_window(const struct op_segment *segment, uint64_t step)
{
	if (op_is_all_time(segment->window))
		return true;
	uint64_t cell = op_cell_start(op_grid_of(segment), step);
	return cell >= segment->window.start && cell < segment->window.end;
}

struct entry_reader {
	struct op_segment *segment;
	op_entry_visitor *visit;
	void *context;
	struct op_buffer payload;
	struct op_entries entries;
	struct op_slices slices;
	uint64_t last_end;
};

static void entry_reader_release(struct entry_reader *reader)
{
	op_buffer_release(&reader->payload);
	op_entries_release(&reader->entries);
	op_slices_release(&reader->slices);
}

static struct op_error *read_chunk(struct entry_reader *reader, const struct op_chunk *chunk)
{
	struct op_segment *segment = reader->segment;
	const struct op_events *events = &segment->header.recording.events;
	// A sample that had to wait makes its chunk start early. The accounts are of the new time.
	struct op_slice whole = { .time = { OP_MAX(chunk->span.start,
						   OP_MIN(reader->last_end, chunk->span.end)),
					    chunk->span.end } };
	struct op_cursor in = open_payload(chunk, &reader->payload);
	op_decode_accounts(&in, &whole.accounts, events->count);
	OP_TRY_ALLOC(!reader->payload.failed && op_decode_entries(&in, &reader->entries, events) &&
		     op_decode_slices(&in, &whole.accounts.load, &reader->slices, chunk->span.start,
				      events->count));
	if (in.overrun) {
		segment->damaged_bytes += chunk->stored.size;
		return NULL;
	}
	OP_TRY_ALLOC(reader->slices.count || add_slice(segment, whole));
	OP_VECTOR_FOR_EACH(slice, &reader->slices)
		OP_TRY_ALLOC(add_slice(segment, *slice));
	uint64_t damaged = 0;
	OP_VECTOR_FOR_EACH(entry, &reader->entries) {
		if (!is_in_window(segment, entry->key.step))
			continue;
		if (has_task(segment, entry->key.task) && has_node(segment, entry->key.stack))
			OP_TRY(reader->visit(reader->context, entry));
		else
			damaged += entry->amount.count;
	}
	segment->accounts.tallies[OP_LOST_DAMAGED] += damaged;
	if (segment->slices.count)
		segment->slices.items[segment->slices.count - 1]
			.accounts.tallies[OP_LOST_DAMAGED] += damaged;
	return NULL;
}

struct op_error *op_segment_read_entries(struct op_segment *segment, op_entry_visitor *visit,
					 void *context)
{
	OP_TRY(decode_each(segment, OP_CHUNK_STACKS, decode_stacks));
	cut_off_missing_nodes(segment);

	OP_SCOPED(entry_reader) reader = { .segment = segment, .visit = visit, .context = context };
	OP_VECTOR_FOR_EACH(chunk, &segment->chunks) {
		if (chunk->type != OP_CHUNK_ENTRIES)
			continue;
		OP_TRY(read_chunk(&reader, chunk));
		reader.last_end = chunk->span.end;
	}
	return NULL;
}
