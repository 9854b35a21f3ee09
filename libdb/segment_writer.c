#include "libdb/segment_writer.h"

#include <sys/random.h>

#include "libdb/chunk.h"
#include "libdb/codec.h"
#include "libutil/file.h"

#define FULL_NODES 500000
#define FULL_NAMES 50000
// Later entries lean on earlier stacks. Up to this size, a spare copy of those is worth its bytes.
#define SPARE_STACKS_LIMIT 4096

static uint64_t hash_key(struct op_entry_key key)
{
	return op_hash_pair(op_pack(key.task, key.stack),
			    op_pack(key.cpu, key.event << 8 | key.state) ^ key.step << 16);
}

static bool equal_keys(struct op_entry_key a, struct op_entry_key b)
{
	return a.stack == b.stack && a.task == b.task && a.step == b.step && a.cpu == b.cpu &&
	       a.event == b.event && a.state == b.state;
}

OP_DEFINE_MAP(entry_map, struct op_entry_key, struct op_amount, hash_key, equal_keys)

struct name_table {
	struct op_buffer fresh; // Those not yet written, encoded.
	uint32_t count, written;
};

struct op_segment_writer {
	struct op_buffer header;
	struct op_events events;

	struct name_table images, tasks;
	struct op_stack_table stacks;
	size_t frames_written, nodes_written;
	struct entry_map entries;
	struct op_accounts accounts;
	struct op_slices slices;
	uint64_t unwritten;

	bool has_begun;
	uint64_t earliest;
	// Chunks to write again at the next flush, so that one damaged spot cannot take both.
	struct op_buffer spares;
};

struct op_error *op_segment_id_draw(struct op_segment_id *ret)
{
	// GRND_INSECURE never waits for entropy. An id has only to be unique.
	if (getrandom(ret->bytes, sizeof(ret->bytes), GRND_INSECURE) < 0)
		return op_error_errno("cannot draw an id for a segment");
	return NULL;
}

struct op_error *op_segment_writer_new(const struct op_segment_header *header,
				       struct op_segment_writer **ret)
{
	OP_AUTO(op_segment_writer) *writer = calloc(1, sizeof(*writer));
	OP_TRY_ALLOC(writer);
	writer->events = header->recording.events;
	writer->earliest = UINT64_MAX;
	op_encode_header(&writer->header, header);
	// Pages cost nothing until they are used, and growing by copies would touch twice as many.
	OP_TRY_ALLOC(!writer->header.failed &&
		     op_nodes_reserve(&writer->stacks.nodes, FULL_NODES + FULL_NODES / 4) &&
		     op_frames_reserve(&writer->stacks.frames, FULL_NODES / 4));
	*ret = OP_TAKE(writer);
	return NULL;
}

void op_segment_writer_free(struct op_segment_writer *writer)
{
	if (!writer)
		return;
	op_buffer_release(&writer->header);
	op_buffer_release(&writer->images.fresh);
	op_buffer_release(&writer->tasks.fresh);
	op_stack_table_release(&writer->stacks);
	entry_map_release(&writer->entries);
	op_slices_release(&writer->slices);
	op_buffer_release(&writer->spares);
	free(writer);
}

uint32_t op_segment_add_image(struct op_segment_writer *writer, const struct op_image_info *image)
{
	op_encode_image(&writer->images.fresh, image);
	return writer->images.count++;
}

uint32_t op_segment_add_task(struct op_segment_writer *writer, const struct op_task_info *task)
{
	op_encode_task(&writer->tasks.fresh, task);
	return writer->tasks.count++;
}

struct op_stack_table *op_segment_stacks(struct op_segment_writer *writer)
{
	return &writer->stacks;
}

bool op_segment_add_entry(struct op_segment_writer *writer, struct op_entry entry)
{
	struct op_amount *amount = entry_map_insert(&writer->entries, entry.key);
	if (!amount)
		return false;
	amount->count += entry.amount.count;
	amount->weight += entry.amount.weight;
	writer->unwritten += entry.amount.count;
	return true;
}

struct op_accounts *op_segment_accounts(struct op_segment_writer *writer)
{
	return &writer->accounts;
}

bool op_segment_add_slice(struct op_segment_writer *writer, const struct op_slice *slice)
{
	op_accounts_add(&writer->accounts, &slice->accounts);
	return op_slices_push(&writer->slices, *slice);
}

bool op_segment_is_full(const struct op_segment_writer *writer)
{
	return writer->stacks.nodes.count > FULL_NODES ||
	       writer->images.count + writer->tasks.count > FULL_NAMES;
}

uint64_t op_segment_unwritten(const struct op_segment_writer *writer)
{
	return writer->unwritten;
}

// The bytes of one flush.
struct batch {
	struct op_span span;
	struct op_buffer out, spares;
};

static void batch_release(struct batch *batch)
{
	op_buffer_release(&batch->out);
	op_buffer_release(&batch->spares);
}

static void add_chunk(struct batch *batch, enum op_chunk_type type, const struct op_buffer *payload,
		      size_t spare_limit)
{
	size_t start = batch->out.size;
	op_chunk_write(&batch->out, &(struct op_chunk){ .type = type, .span = batch->span },
		       payload);
	if (!batch->out.failed && batch->out.size - start <= spare_limit)
		op_buffer_add(&batch->spares, batch->out.data + start, batch->out.size - start);
}

static void take_fresh(struct op_buffer *out, struct name_table *table)
{
	op_buffer_varint(out, table->written);
	op_buffer_varint(out, table->count - table->written);
	op_buffer_add(out, table->fresh.data, table->fresh.size);
	out->failed |= table->fresh.failed;
	table->fresh.size = 0;
	table->written = table->count;
}

static void add_names(struct op_segment_writer *writer, struct batch *batch)
{
	if (writer->images.count == writer->images.written &&
	    writer->tasks.count == writer->tasks.written)
		return;
	OP_SCOPED(op_buffer) payload = { 0 };
	take_fresh(&payload, &writer->images);
	take_fresh(&payload, &writer->tasks);
	add_chunk(batch, OP_CHUNK_NAMES, &payload, SIZE_MAX);
}

static void add_stacks(struct op_segment_writer *writer, struct batch *batch)
{
	if (writer->stacks.nodes.count == writer->nodes_written)
		return;
	OP_SCOPED(op_buffer) payload = { 0 };
	op_encode_stacks(&payload, &writer->stacks, writer->frames_written, writer->nodes_written);
	writer->frames_written = writer->stacks.frames.count;
	writer->nodes_written = writer->stacks.nodes.count;
	add_chunk(batch, OP_CHUNK_STACKS, &payload, SPARE_STACKS_LIMIT);
}

static void add_entries(struct op_segment_writer *writer, struct batch *batch)
{
	OP_SCOPED(op_entries) entries = { 0 };
	OP_SCOPED(op_buffer) payload = { 0 };
	OP_MAP_FOR_EACH(slot, &writer->entries)
		payload.failed |=
			!op_entries_push(&entries, (struct op_entry){ slot->key, slot->value });
	entry_map_release(&writer->entries);
	op_encode_accounts(&payload, &writer->accounts, writer->events.count);
	op_encode_entries(&payload, &entries, &writer->events);
	op_encode_slices(&payload, &writer->accounts.load, &writer->slices, batch->span.start,
			 writer->events.count);
	writer->slices.count = 0;
	add_chunk(batch, OP_CHUNK_ENTRIES, &payload, 0);
}

static void add_end(const struct op_segment_writer *writer, struct batch *batch,
		    const struct op_cpu_use *use)
{
	op_buffer_add(&batch->out, batch->spares.data, batch->spares.size);
	OP_SCOPED(op_buffer) payload = { 0 };
	op_buffer_varint(&payload, use->user);
	op_buffer_varint(&payload, use->total);
	batch->span.start = writer->earliest;
	add_chunk(batch, OP_CHUNK_END, &payload, 0);
}

struct op_error *op_segment_flush(struct op_segment_writer *writer, int fd, struct op_span span,
				  const struct op_cpu_use *end)
{
	OP_SCOPED(batch) batch = { .span = span };
	writer->earliest = OP_MIN(writer->earliest, span.start);
	if (!writer->has_begun) {
		op_signature_write(&batch.out);
		add_chunk(&batch, OP_CHUNK_HEADER, &writer->header, SIZE_MAX);
		writer->has_begun = true;
	}
	add_names(writer, &batch);
	add_stacks(writer, &batch);
	add_entries(writer, &batch);
	size_t entries_end = batch.out.size;
	op_buffer_add(&batch.out, writer->spares.data, writer->spares.size);
	if (end)
		add_end(writer, &batch, end);
	OP_TRY_ALLOC(!batch.out.failed && !batch.spares.failed);

	// In two parts, so that a failure leaves no doubt whether the entries are on disk.
	if (!op_write_all(fd, batch.out.data, entries_end))
		return op_error_errno("cannot write samples");
	writer->unwritten = 0;
	writer->accounts = (struct op_accounts){ 0 };
	if (!op_write_all(fd, batch.out.data + entries_end, batch.out.size - entries_end))
		return op_error_errno("cannot write samples");

	op_buffer_release(&writer->spares);
	writer->spares = batch.spares;
	batch.spares = (struct op_buffer){ 0 };
	return NULL;
}
