#include <sys/mman.h>

#include "libdb/segment_reader.h"
#include "libdb/segment_writer.h"
#include "libutil/testing.h"

#define FLUSHES 5
#define ENTRIES_PER_FLUSH 40
#define IMAGES 3

// What was written or read, by a hash of everything that an entry stands for.
struct ledger {
	const struct op_segment *segment;
	struct op_u64_map counts;
	uint64_t total, cut_by_damage;
};

static void ledger_release(struct ledger *ledger)
{
	op_u64_map_release(&ledger->counts);
}

static void book(struct ledger *ledger, const struct op_entry *entry,
		 const struct op_frames *frames, const struct op_nodes *nodes)
{
	const struct op_entry_key *key = &entry->key;
	uint64_t fields[] = { key->step,  key->event,
			      key->task,  key->cpu,
			      key->state, entry->amount.weight / OP_MAX(entry->amount.count, 1) };
	uint64_t hash = op_hash_bytes(fields, sizeof(fields));
	uint32_t node = key->stack;
	for (; !op_is_root(node); node = op_node_at(nodes, node).parent)
		hash = op_hash_pair(hash,
				    op_frame_hash(frames->items[op_node_at(nodes, node).frame]));
	ledger->total += entry->amount.count;
	ledger->cut_by_damage += node == OP_CUT_DAMAGED ? entry->amount.count : 0;
	uint64_t *count = op_u64_map_insert(&ledger->counts, op_hash_pair(hash, node));
	require(count);
	*count += node == OP_CUT_DAMAGED ? 0 : entry->amount.count;
}

static struct op_error *book_read(void *context, const struct op_entry *entry)
{
	struct ledger *ledger = context;
	book(ledger, entry, &ledger->segment->frames, &ledger->segment->nodes);
	return NULL;
}

static void add_random_entry(struct op_segment_writer *writer, uint64_t *seed, uint64_t step,
			     uint32_t tasks, struct ledger *ledger)
{
	OP_SCOPED(op_frames) frames = { 0 };
	for (uint64_t left = 1 + next_random(seed) % 5; left; left--)
		require(op_frames_push(&frames, (struct op_frame){ next_random(seed) % 3 << 40,
								   next_random(seed) % IMAGES,
								   frames.count }));
	struct op_entry entry = { .key = { step, next_random(seed) % 2, next_random(seed) % tasks,
					   next_random(seed) % 300, next_random(seed) % 4, 0 } };
	entry.amount.count =
		1 + (next_random(seed) % 50 ? next_random(seed) % 4 : UINT64_C(1) << 33);
	entry.amount.weight = entry.amount.count * (999 + entry.key.cpu % 3);
	struct op_stack_table *stacks = op_segment_stacks(writer);
	require(op_stack_table_add(stacks, &frames, next_random(seed) % 3, &entry.key.stack) &&
		op_segment_add_entry(writer, entry));
	book(ledger, &entry, &stacks->frames, &stacks->nodes);
}

static struct op_segment_writer *new_writer(void)
{
	struct op_segment_id old = { { 9 } };
	struct op_segment_header header = { .id = { { 1, 2 } },
					    .replaces = { &old, 1, 1 },
					    .step_length = OP_STEP_LENGTH };
	header.recording = (struct op_recording){ .host = { .name = "box", .boot_id = "boot" },
						  .source = "made up",
						  .by_nmi = true,
						  .callers = 7 };
	header.recording.events =
		(struct op_events){ { { .name = "A", .count = 1000, .user = true },
				      { .name = "B", .count = 5, .kernel = true } },
				    2 };
	struct op_segment_writer *writer = NULL;
	assert_ok(op_segment_writer_new(&header, &writer));
	for (uint32_t i = 0; i < IMAGES; i++)
		op_segment_add_image(writer,
				     &(struct op_image_info){ .kind = OP_IMAGE_JIT_FUNCTION,
							      .path = "/a\nb",
							      .file.inode = i,
							      .build_id = { 2, { 0xab, 0xcd } },
							      .load_time = UINT64_MAX });
	return writer;
}

static void write_segment(struct op_buffer *bytes, struct ledger *ledger)
{
	OP_AUTO(op_segment_writer) *writer = new_writer();
	OP_AUTO_FD int fd = memfd_create("segment", 0);
	uint64_t seed = 3;
	for (uint32_t flush = 0; flush < FLUSHES; flush++) {
		op_segment_add_task(writer, &(struct op_task_info){ .serial = flush,
								    .pid = 10,
								    .tid = 11,
								    .parent_pid = 1,
								    .uid = 1000,
								    .executable = 2,
								    .run = 4,
								    .name = "t",
								    .cgroup = "/c" });
		for (int i = 0; i < ENTRIES_PER_FLUSH; i++)
			add_random_entry(writer, &seed, flush * 10 + i % 10, flush + 1, ledger);
		op_segment_accounts(writer)->tallies[OP_LOST_IN_RING] += 2;
		op_segment_accounts(writer)->times[1].running += 3;
		struct op_span span = { flush * OP_SECOND, (flush + 1) * OP_SECOND,
					(flush + 100) * OP_SECOND };
		assert_ok(op_segment_flush(writer, fd, span,
					   flush == FLUSHES - 1 ? &(struct op_cpu_use){ 5, 6 } :
								  NULL));
	}
	lseek(fd, 0, SEEK_SET);
	assert_ok(op_read_all(fd, "segment", OP_MIB, bytes));
}

static struct op_error *read_segment(const uint8_t *bytes, size_t size, struct ledger *ledger,
				     struct op_segment **ret)
{
	OP_AUTO_FD int fd = memfd_create("segment", 0);
	require(op_write_all(fd, bytes, size));
	lseek(fd, 0, SEEK_SET);
	OP_TRY(op_segment_open(fd, "demo", ret));
	ledger->segment = *ret;
	OP_TRY(op_segment_read_names(*ret));
	return op_segment_read_entries(*ret, book_read, ledger);
}

static void assert_nothing_invented(const struct ledger *read, const struct ledger *written)
{
	OP_MAP_FOR_EACH(slot, &read->counts) {
		const uint64_t *count = op_u64_map_find(&written->counts, slot->key);
		assert_true(slot->value <= (count ? *count : 0));
	}
}

struct written {
	struct op_buffer bytes;
	struct ledger ledger;
};

static struct written written_segment(void)
{
	struct written written = { 0 };
	write_segment(&written.bytes, &written.ledger);
	return written;
}

static void written_release(struct written *written)
{
	op_buffer_release(&written->bytes);
	ledger_release(&written->ledger);
}

static void all_that_is_written_comes_back(void **state OP_UNUSED)
{
	OP_SCOPED(written) written = written_segment();
	OP_SCOPED(ledger) read = { 0 };
	OP_AUTO(op_segment) *segment = NULL;
	assert_ok(read_segment(written.bytes.data, written.bytes.size, &read, &segment));
	assert_nothing_invented(&read, &written.ledger);
	assert_nothing_invented(&written.ledger, &read);

	const struct op_recording *recording = &segment->header.recording;
	assert_true(segment->is_complete && !segment->damaged_bytes && recording->by_nmi &&
		    recording->events.items[1].kernel);
	assert_int_equal(segment->header.replaces.items[0].bytes[0], 9);
	assert_string_equal(recording->host.boot_id, "boot");
	assert_memory_equal(
		&segment->span,
		(&(struct op_span){ 0, FLUSHES * OP_SECOND, (FLUSHES + 99) * OP_SECOND }),
		sizeof(segment->span));
	assert_int_equal(segment->accounts.tallies[OP_LOST_IN_RING], 2 * FLUSHES);
	assert_int_equal(segment->accounts.times[1].running, 3 * FLUSHES);
	assert_int_equal(segment->cpu_use.total, 6);
	const struct op_image_info *image = &segment->images.items[2];
	assert_true(image->kind == OP_IMAGE_JIT_FUNCTION && image->file.inode == 2 &&
		    image->load_time == UINT64_MAX);
	assert_string_equal(op_build_id_text(&image->build_id).hex, "abcd");
	const struct op_task_info *task = &segment->tasks.items[3];
	assert_true(task->serial == 3 && task->tid == 11 && task->uid == 1000 && task->run == 4);
	assert_string_equal(task->cgroup, "/c");
}

static void a_cut_anywhere_is_noticed_and_keeps_what_came_before(void **state OP_UNUSED)
{
	OP_SCOPED(written) written = written_segment();
	uint64_t last_total = 0;
	for (size_t size = 0; size < written.bytes.size; size += 3) {
		OP_SCOPED(ledger) read = { 0 };
		OP_AUTO(op_segment) *segment = NULL;
		OP_AUTO(op_error) *err = read_segment(written.bytes.data, size, &read, &segment);
		assert_true(err ? err->code == EBADMSG : !segment->is_complete);
		assert_nothing_invented(&read, &written.ledger);
		assert_true(read.total >= last_total);
		last_total = read.total;
	}
	assert_int_equal(last_total, written.ledger.total);
}

static void one_bad_byte_is_noticed_and_costs_at_most_one_flush(void **state OP_UNUSED)
{
	OP_SCOPED(written) written = written_segment();
	for (size_t at = OP_SIGNATURE_SIZE; at < written.bytes.size; at += 3) {
		OP_SCOPED(ledger) read = { 0 };
		OP_AUTO(op_segment) *segment = NULL;
		written.bytes.data[at] ^= 0x41;
		assert_ok(read_segment(written.bytes.data, written.bytes.size, &read, &segment));
		written.bytes.data[at] ^= 0x41;
		assert_true(segment->damaged_bytes);
		assert_nothing_invented(&read, &written.ledger);
		assert_int_equal(read.cut_by_damage, 0);
		assert_true(read.counts.count + ENTRIES_PER_FLUSH >= written.ledger.counts.count);
	}
}

static void stacks_whose_callers_are_lost_are_cut_or_counted(void **state OP_UNUSED)
{
	OP_SCOPED(written) written = written_segment();
	struct op_cursor in = op_buffer_cursor(&written.bytes);
	op_signature_read(&in);
	for (struct op_chunk chunk;
	     op_cursor_left(&in) && op_chunk_read(&in, &chunk) == OP_CHUNK_SOUND;)
		if (chunk.type == OP_CHUNK_STACKS && chunk.span.start == OP_SECOND)
			written.bytes.data[in.pos - 1] ^= 1;
	OP_SCOPED(ledger) read = { 0 };
	OP_AUTO(op_segment) *segment = NULL;
	assert_ok(read_segment(written.bytes.data, written.bytes.size, &read, &segment));
	assert_nothing_invented(&read, &written.ledger);
	assert_true(read.cut_by_damage && segment->accounts.tallies[OP_LOST_DAMAGED]);
	assert_int_equal(read.total + segment->accounts.tallies[OP_LOST_DAMAGED],
			 written.ledger.total);
}

static void an_unknown_chunk_is_skipped_only_if_it_says_so(void **state OP_UNUSED)
{
	for (int may_skip = 0; may_skip < 2; may_skip++) {
		OP_SCOPED(written) written = written_segment();
		op_chunk_write(&written.bytes,
			       &(struct op_chunk){ .type = 77, .may_skip = may_skip },
			       &(struct op_buffer){ 0 });
		OP_SCOPED(ledger) read = { 0 };
		OP_AUTO(op_segment) *segment = NULL;
		struct op_error *err =
			read_segment(written.bytes.data, written.bytes.size, &read, &segment);
		if (may_skip)
			assert_ok(err);
		else
			assert_refused(err, "type 77");
		assert_int_equal(read.total, may_skip ? written.ledger.total : 0);
	}
}

static void sound_chunks_with_scrambled_contents_refer_to_nothing_missing(void **state OP_UNUSED)
{
	OP_SCOPED(written) written = written_segment();
	OP_SCOPED(op_buffer) payload = { 0 };
	uint64_t seed = 11, noticed = 0;
	for (int round = 0; round < 300; round++) {
		OP_SCOPED(op_buffer) scrambled = { 0 };
		struct op_cursor in = op_buffer_cursor(&written.bytes);
		op_signature_read(&in);
		op_signature_write(&scrambled);
		for (struct op_chunk chunk;
		     op_cursor_left(&in) && op_chunk_read(&in, &chunk) == OP_CHUNK_SOUND;) {
			require(op_chunk_payload(&chunk, &payload));
			if (next_random(&seed) % 4 == 0)
				payload.data[next_random(&seed) % payload.size] =
					1 + next_random(&seed) % 255;
			op_chunk_write(&scrambled, &chunk, &payload);
		}
		// Booking walks every stack, which the sanitizers check.
		OP_SCOPED(ledger) read = { 0 };
		OP_AUTO(op_segment) *segment = NULL;
		OP_AUTO(op_error) *err =
			read_segment(scrambled.data, scrambled.size, &read, &segment);
		assert_true(!err || err->code == EBADMSG);
		noticed += err || segment->damaged_bytes;
	}
	assert_true(noticed > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_that_is_written_comes_back),
		cmocka_unit_test(a_cut_anywhere_is_noticed_and_keeps_what_came_before),
		cmocka_unit_test(one_bad_byte_is_noticed_and_costs_at_most_one_flush),
		cmocka_unit_test(stacks_whose_callers_are_lost_are_cut_or_counted),
		cmocka_unit_test(an_unknown_chunk_is_skipped_only_if_it_says_so),
		cmocka_unit_test(sound_chunks_with_scrambled_contents_refer_to_nothing_missing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
