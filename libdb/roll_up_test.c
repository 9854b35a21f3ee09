#include "libdb/segment_writer.h"
#include "libdb/upkeep.h"
#include "libutil/testing.h"

#define SEGMENTS 8
#define SEGMENT_LENGTH (50 * OP_SECOND)
#define FLUSH_LENGTH (5 * OP_SECOND)
#define OFFSET (UINT64_C(1798275600) * OP_SECOND + 333 * OP_MILLISECOND)
#define JIT_IMAGE 2

static void add_entry(struct op_segment_writer *writer, uint64_t time, uint64_t *seed)
{
	struct op_entry entry = { { .step = time / OP_STEP_LENGTH,
				    .event = next_random(seed) % 2,
				    .task = next_random(seed) % 2,
				    .cpu = next_random(seed) % 2,
				    .state = next_random(seed) % 4,
				    .stack = next_random(seed) % 2 ? OP_WHOLE : OP_CUT_NO_RULE },
				  { 1 + next_random(seed) % 5, next_random(seed) % 1000 } };
	for (uint64_t depth = 1 + next_random(seed) % 2; depth; depth--)
		require(op_stack_table_child(op_segment_stacks(writer), entry.key.stack,
					     (struct op_frame){ next_random(seed) % 2,
								next_random(seed) % 3, depth > 1 },
					     &entry.key.stack));
	require(op_segment_add_entry(writer, entry));
}

static void record_segment(struct op_session_dir *dir, uint8_t number, uint64_t *seed)
{
	struct op_segment_header header = { .id = { { number + 1 } },
					    .step_length = OP_STEP_LENGTH,
					    .recording = { .host.boot_id = "one",
							   .events.count = 2 } };
	OP_AUTO(op_segment_writer) *writer = NULL;
	OP_AUTO_FD int fd = -1;
	assert_ok(op_segment_writer_new(&header, &writer));
	assert_ok(op_session_dir_new_segment(dir, OFFSET, &header.id, &fd));
	// Each segment numbers its images and tasks in its own way.
	for (uint32_t i = 0; i < JIT_IMAGE; i++) {
		op_segment_add_image(
			writer, &(struct op_image_info){ .path = (i + number) % 2 ? "a" : "b" });
		op_segment_add_task(
			writer, &(struct op_task_info){ .tid = (i + number) % 3, .executable = i });
	}
	op_segment_add_image(writer, &(struct op_image_info){ .kind = OP_IMAGE_ANONYMOUS,
							      .path = "anon",
							      .store_name = "jit-1-1-1" });
	uint64_t end = (number + 1) * SEGMENT_LENGTH;
	for (uint64_t time = end - SEGMENT_LENGTH; time < end; time += FLUSH_LENGTH) {
		for (int i = 0; i < 200; i++)
			add_entry(writer, time + next_random(seed) % FLUSH_LENGTH, seed);
		op_segment_accounts(writer)->tallies[OP_LOST_IN_RING] = 3;
		struct op_span span = { time, time + FLUSH_LENGTH, time + FLUSH_LENGTH + OFFSET };
		assert_ok(op_segment_flush(writer, fd, span,
					   span.end == end ? &(struct op_cpu_use){ 0 } : NULL));
	}
}

// Sums that change if any sample moves to another key, or to another time within `grain`.
struct digest {
	const struct op_segment *segment;
	uint64_t grain, counts, weights, samples, lost;
	size_t segments, entries, replaced;
};

static struct op_error *digest_entry(void *context, const struct op_entry *entry)
{
	struct digest *digest = context;
	const struct op_segment *segment = digest->segment;
	const struct op_task_info *task = &segment->tasks.items[entry->key.task];
	uint64_t time = op_cell_start((struct op_grid){ OP_STEP_LENGTH, digest->grain, OFFSET },
				      entry->key.step);
	uint64_t key = op_hash_pair(op_hash_string(segment->images.items[task->executable].path),
				    task->tid);
	uint32_t node = entry->key.stack;
	for (; !op_is_root(node); node = op_node_at(&segment->nodes, node).parent) {
		struct op_frame frame =
			segment->frames.items[op_node_at(&segment->nodes, node).frame];
		const struct op_image_info *image = &segment->images.items[frame.image];
		key = op_hash_pair(key, op_hash_string(image->path) + frame.offset * 2 +
						frame.is_return);
		time = *image->store_name ? entry->key.step : time;
	}
	uint64_t parts[] = { key, time, node, entry->key.event, entry->key.cpu, entry->key.state };
	key = op_hash_bytes(parts, sizeof(parts));
	digest->counts += key * entry->amount.count;
	digest->weights += key * entry->amount.weight;
	digest->samples += entry->amount.count;
	digest->entries++;
	return NULL;
}

static struct digest digest_of(struct op_session_dir *dir, uint64_t grain, struct op_period range)
{
	struct digest digest = { .grain = grain };
	OP_AUTO_FD int session = op_session_dir_find(dir, OP_CURRENT_SESSION);
	OP_SCOPED(op_strings) names = { 0 };
	assert_ok(op_list_directory(session, ".", &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		if (op_is_upkeeps_file(*name))
			continue;
		OP_AUTO_FD int fd = op_open_regular(session, *name);
		OP_AUTO(op_segment) *segment = NULL;
		assert_ok(op_segment_open_range(fd, *name, range, &segment));
		digest.segment = segment;
		assert_ok(op_segment_read_names(segment));
		assert_ok(op_segment_read_entries(segment, digest_entry, &digest));
		assert_int_equal(segment->damaged_bytes, 0);
		digest.lost += segment->accounts.tallies[OP_LOST_IN_RING];
		digest.replaced += segment->header.replaces.count;
		digest.segments++;
	}
	return digest;
}

static void assert_parts_add_up(struct op_session_dir *dir, struct digest whole, uint64_t *seed)
{
	for (int i = 0; i < 10; i++) {
		uint64_t cut = OFFSET + next_random(seed) % (SEGMENTS * SEGMENT_LENGTH);
		struct digest before = digest_of(dir, whole.grain, (struct op_period){ 0, cut }),
			      after = digest_of(dir, whole.grain,
						(struct op_period){ cut, UINT64_MAX });
		assert_int_equal(before.counts + after.counts, whole.counts);
		assert_int_equal(before.lost + after.lost, whole.lost);
	}
}

static struct digest roll_up(struct op_session_dir *dir, uint64_t age, uint64_t grain,
			     uint64_t *seed)
{
	uint64_t start = (OFFSET / grain + 1) * grain;
	struct op_period some = { start + grain, start + 3 * grain };
	struct digest before = digest_of(dir, grain, OP_ALL_TIME),
		      part = digest_of(dir, grain, some);
	assert_parts_add_up(dir, before, seed);
	OP_SCOPED(op_upkeep) upkeep = { .dir = dir,
					.now = { op_boot_key("one"), age, 0, age + OFFSET } };
	do
		assert_ok(op_upkeep_pass(&upkeep));
	while (upkeep.has_more);
	struct digest after = digest_of(dir, grain, OP_ALL_TIME);
	assert_int_equal(after.segments, 1);
	assert_int_equal(after.counts, before.counts);
	assert_int_equal(after.weights, before.weights);
	assert_int_equal(after.lost, before.lost);
	assert_true(after.entries < before.entries);
	assert_true(part.samples);
	assert_int_equal(digest_of(dir, grain, some).counts, part.counts);
	assert_parts_add_up(dir, after, seed);
	return after;
}

static void
a_roll_up_keeps_all_but_the_finer_time_and_that_of_generated_code(void **state OP_UNUSED)
{
	char path[] = "/tmp/roll_up_test.XXXXXX";
	require(mkdtemp(path));
	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	assert_ok(op_session_dir_open(path, &access, &dir));
	uint64_t seed = 1;
	for (int number = 0; number < SEGMENTS; number++)
		record_segment(dir, number, &seed);
	assert_int_equal(roll_up(dir, 3 * OP_HOUR, OP_SECOND, &seed).replaced, SEGMENTS);
	// All its forebears.
	assert_int_equal(roll_up(dir, 3 * OP_DAY, OP_MINUTE, &seed).replaced, SEGMENTS + 1);
	assert_ok(op_remove_tree(AT_FDCWD, path));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_roll_up_keeps_all_but_the_finer_time_and_that_of_generated_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
