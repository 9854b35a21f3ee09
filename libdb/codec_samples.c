// Stacks, entries and accounts. They are the bulk, so they go by columns, which deflate well.
#include "libdb/codec.h"

void op_encode_stacks(struct op_buffer *out, const struct op_stack_table *table, size_t first_frame,
		      size_t first_node)
{
	const struct op_frames *frames = &table->frames;
	op_buffer_varint(out, first_frame);
	op_buffer_varint(out, frames->count - first_frame);
	for (size_t i = first_frame; i < frames->count; i++)
		op_buffer_varint(out, (uint64_t)frames->items[i].image << 1 |
					      frames->items[i].is_return);
	for (size_t i = first_frame; i < frames->count; i++)
		op_buffer_delta(out, frames->items[i].offset -
					     (i > first_frame ? frames->items[i - 1].offset : 0));

	const struct op_nodes *nodes = &table->nodes;
	op_buffer_varint(out, first_node);
	op_buffer_varint(out, nodes->count - first_node);
	for (size_t i = first_node; i < nodes->count; i++)
		op_buffer_varint(out, i + OP_CUT_ROOTS - nodes->items[i].parent);
	// Frames are numbered as nodes first use them, so 0 can stand for the next new one.
	size_t next_new = first_frame;
	for (size_t i = first_node; i < nodes->count; i++) {
		bool is_new = nodes->items[i].frame == next_new;
		op_buffer_varint(out, is_new ? 0 : (uint64_t)nodes->items[i].frame + 1);
		next_new += is_new;
	}
}

// Read where a run of items starts and ends. Each item takes at least a byte.
static void decode_range(struct op_cursor *in, size_t limit, size_t *first, size_t *end)
{
	uint64_t start = op_cursor_varint(in), count = op_cursor_varint(in);
	in->overrun |= count > op_cursor_left(in) || start > limit || start + count > limit;
	*first = in->overrun ? 0 : start;
	*end = in->overrun ? 0 : start + count;
}

static bool decode_frames(struct op_cursor *in, struct op_frames *frames, size_t first, size_t end)
{
	while (frames->count < end)
		if (!op_frames_push(frames, (struct op_frame){ .image = OP_MISSING }))
			return false;
	for (size_t i = first; i < end; i++) {
		uint64_t coded = op_cursor_varint(in);
		frames->items[i] = (struct op_frame){ .image = coded >> 1, .is_return = coded & 1 };
	}
	for (size_t i = first; i < end; i++)
		frames->items[i].offset =
			op_cursor_delta(in) + (i > first ? frames->items[i - 1].offset : 0);
	for (size_t i = first; in->overrun && i < end; i++)
		frames->items[i].image = OP_MISSING;
	return true;
}

bool op_decode_stacks(struct op_cursor *in, size_t limit, struct op_frames *frames,
		      struct op_nodes *nodes)
{
	size_t next_new, first, end;
	decode_range(in, limit, &next_new, &end);
	if (!decode_frames(in, frames, next_new, end))
		return false;

	decode_range(in, limit, &first, &end);
	while (nodes->count < end)
		if (!op_nodes_push(nodes, (struct op_node){ .frame = OP_MISSING }))
			return false;
	for (size_t i = first; i < end; i++) {
		uint64_t distance = op_cursor_varint(in);
		in->overrun |= !distance || distance > i + OP_CUT_ROOTS;
		nodes->items[i].parent = in->overrun ? OP_CUT_DAMAGED : i + OP_CUT_ROOTS - distance;
	}
	for (size_t i = first; i < end; i++) {
		uint64_t coded = op_cursor_varint(in);
		nodes->items[i].frame = in->overrun ? OP_MISSING : coded ? coded - 1 : next_new++;
	}
	return true;
}

void op_encode_accounts(struct op_buffer *out, const struct op_accounts *accounts, size_t events)
{
	for (size_t i = 0; i < events; i++) {
		op_buffer_varint(out, accounts->times[i].enabled);
		op_buffer_varint(out, accounts->times[i].running);
		op_buffer_varint(out, accounts->times[i].counted);
	}
	op_buffer_varint(out, OP_TALLIES);
	for (size_t i = 0; i < OP_TALLIES; i++)
		op_buffer_varint(out, accounts->tallies[i]);
}

void op_decode_accounts(struct op_cursor *in, struct op_accounts *accounts, size_t events)
{
	*accounts = (struct op_accounts){ 0 };
	for (size_t i = 0; i < events; i++) {
		accounts->times[i].enabled = op_cursor_varint(in);
		accounts->times[i].running = op_cursor_varint(in);
		accounts->times[i].counted = op_cursor_varint(in);
	}
	uint64_t tallies = op_cursor_varint(in);
	for (uint64_t i = 0; i < tallies && !in->overrun; i++) {
		uint64_t count = op_cursor_varint(in);
		if (i < OP_TALLIES)
			accounts->tallies[i] = count;
	}
}

// Entries go in groups that differ only by stack.
static int compare_groups(const struct op_entry_key *a, const struct op_entry_key *b)
{
	int order = OP_COMPARE(a->step, b->step);
	order = order ? order : OP_COMPARE(a->event, b->event);
	order = order ? order : OP_COMPARE(a->task, b->task);
	order = order ? order : OP_COMPARE(a->cpu, b->cpu);
	return order ? order : OP_COMPARE(a->state, b->state);
}

static int compare_entries(const void *left, const void *right)
{
	const struct op_entry *a = left, *b = right;
	int order = compare_groups(&a->key, &b->key);
	return order ? order : OP_COMPARE(a->key.stack, b->key.stack);
}

static void encode_groups(struct op_buffer *out, const struct op_entries *entries)
{
	uint64_t last_step = 0;
	for (size_t first = 0, end; first < entries->count; first = end) {
		const struct op_entry_key *key = &entries->items[first].key;
		for (end = first + 1;
		     end < entries->count && compare_groups(key, &entries->items[end].key) == 0;)
			end++;
		op_buffer_varint(out, end - first);
		op_buffer_varint(out, key->step - last_step);
		op_buffer_varint(out, key->event);
		op_buffer_varint(out, key->task);
		op_buffer_varint(out, key->cpu);
		op_buffer_varint(out, key->state);
		last_step = key->step;
	}
}

static void decode_groups(struct op_cursor *in, struct op_entries *entries, size_t events)
{
	struct op_entry_key key = { 0 };
	for (size_t at = 0; at < entries->count && !in->overrun;) {
		uint64_t size = op_cursor_varint(in);
		key.step += op_cursor_varint(in);
		key.event = op_cursor_varint(in);
		key.task = op_cursor_varint(in);
		key.cpu = op_cursor_varint(in);
		key.state = op_cursor_varint(in);
		in->overrun |= !size || size > entries->count - at || key.event >= events;
		for (; size && !in->overrun; size--)
			entries->items[at++].key = key;
	}
}

void op_encode_entries(struct op_buffer *out, struct op_entries *entries,
		       const struct op_events *events)
{
	op_entries_sort(entries, compare_entries);
	op_buffer_varint(out, entries->count);
	encode_groups(out, entries);
	uint64_t last_stack = 0;
	OP_VECTOR_FOR_EACH(entry, entries) {
		op_buffer_delta(out, entry->key.stack - last_stack);
		last_stack = entry->key.stack;
	}
	OP_VECTOR_FOR_EACH(entry, entries)
		op_buffer_varint(out, entry->amount.count);
	OP_VECTOR_FOR_EACH(entry, entries)
		op_buffer_delta(out, entry->amount.weight -
					     entry->amount.count *
						     events->items[entry->key.event].count);
}

bool op_decode_entries(struct op_cursor *in, struct op_entries *entries,
		       const struct op_events *events)
{
	uint64_t count = op_cursor_varint(in);
	in->overrun |= count > op_cursor_left(in) / 3;
	entries->count = 0;
	if (!op_entries_extend(entries, in->overrun ? 0 : count))
		return false;
	decode_groups(in, entries, events->count);
	uint64_t stack = 0;
	OP_VECTOR_FOR_EACH(entry, entries) {
		stack += op_cursor_delta(in);
		entry->key.stack = stack;
	}
	OP_VECTOR_FOR_EACH(entry, entries)
		entry->amount.count = op_cursor_varint(in);
	OP_VECTOR_FOR_EACH(entry, entries)
		entry->amount.weight = op_cursor_delta(in) +
				       entry->amount.count * events->items[entry->key.event].count;
	return true;
}
