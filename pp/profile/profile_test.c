#include "pp/profile/profile.h"

#include <sys/mman.h>

#include "libdb/segment_writer.h"
#include "libutil/testing.h"
#include "pp/profile/columns.h"
#include "pp/profile/thinning.h"

// Each bit of an entry's number sets one key, so each key alone halves the entries.
#define ENTRIES 128
#define WEIGHT 7

static int make_segment(uint8_t id, uint8_t replaces)
{
	struct op_segment_id old = { { replaces } };
	struct op_segment_header header = { .id = { { id } },
					    .replaces = { &old, 1, 1 },
					    .step_length = OP_STEP_LENGTH };
	header.recording.events =
		(struct op_events){ { { .name = "A", .count = 1 }, { .name = "B", .count = 1 } },
				    2 };
	OP_AUTO(op_segment_writer) *writer = NULL;
	assert_ok(op_segment_writer_new(&header, &writer));
	op_segment_add_image(writer,
			     &(struct op_image_info){ .kind = OP_IMAGE_NAME, .path = "program" });
	for (uint32_t task = 0; task < 4; task++)
		op_segment_add_task(writer, &(struct op_task_info){ .serial = task, .tid = task });
	for (uint32_t i = 0; i < ENTRIES; i++) {
		struct op_entry entry = { { .step = i & 1,
					    .event = i >> 1 & 1,
					    .cpu = i >> 2 & 1,
					    .state = i >> 3 & 1,
					    .task = i >> 4 & 3 },
					  { 1, WEIGHT } };
		struct op_frame frames[] = { { .offset = 1 },
					     { .offset = 2 + (i >> 6), .is_return = true } };
		require(op_stack_table_add(op_segment_stacks(writer),
					   &(struct op_frames){ frames, 2, 2 }, OP_WHOLE,
					   &entry.key.stack) &&
			op_segment_add_entry(writer, entry));
	}
	int fd = memfd_create("segment", 0);
	assert_ok(op_segment_flush(writer, fd, (struct op_span){ 0, OP_SECOND, 50 * OP_SECOND },
				   &(struct op_cpu_use){ 0 }));
	return fd;
}

static void assert_groups(const int *fds, size_t files, unsigned int grouping, size_t groups,
			  uint64_t each)
{
	OP_SCOPED(op_sessions) sessions = { 0 };
	char top[] = "/tmp/profile_test.XXXXXX";
	require(mkdtemp(top));
	OP_AUTO_FREE char *session = op_format("%s/samples/current", top);
	assert_ok(op_make_directories(session, 0700));
	for (size_t i = 0; i < files; i++) {
		OP_AUTO_FREE char *target = op_format("/proc/self/fd/%d", fds[i]);
		OP_AUTO_FREE char *path = op_format("%s/%zu.seg", session, i);
		require(target && path && symlink(target, path) == 0);
	}
	struct op_spec spec = { 0 };
	assert_ok(op_sessions_find(&sessions, top, NULL, &spec, NULL));
	assert_ok(op_remove_tree(AT_FDCWD, top)); // As a roll-up may do at any moment.
	OP_SCOPED(op_profile) profile = { 0 };
	assert_ok(op_profile_load(&profile, &sessions,
				  &(struct op_query){ &spec, .grouping = grouping }, NULL));
	assert_int_equal(profile.groups.count, groups);
	OP_VECTOR_FOR_EACH(group, &profile.groups) {
		assert_int_equal(group->amount.count, each);
		assert_int_equal(group->amount.weight, each * WEIGHT);
	}
}

static void entries_are_grouped_by_just_the_keys_asked_for(void **state OP_UNUSED)
{
	OP_AUTO_FD int fd = make_segment(1, 0);
	const unsigned int halving[] = { OP_BY_EVENT, OP_BY_CPU, OP_BY_STATE, OP_BY_STEP,
					 OP_BY_CALLERS };
	assert_groups(&fd, 1, 0, 1, ENTRIES);
	for (size_t i = 0; i < OP_COUNT(halving); i++)
		assert_groups(&fd, 1, halving[i], 2, ENTRIES / 2);
	assert_groups(&fd, 1, OP_BY_TASK, 4, ENTRIES / 4);
	assert_groups(&fd, 1, ~0U, ENTRIES, 1);
}

static void a_task_is_one_across_segments(void **state OP_UNUSED)
{
	OP_AUTO_FD int first = make_segment(1, 0);
	OP_AUTO_FD int second = make_segment(2, 0);
	assert_groups((int[]){ first, second }, 2, OP_BY_TASK, 4, 2 * ENTRIES / 4);
}

static void a_replaced_or_repeated_segment_does_not_count(void **state OP_UNUSED)
{
	OP_AUTO_FD int old = make_segment(1, 0);
	OP_AUTO_FD int rolled_up = make_segment(2, 1);
	assert_groups((int[]){ old, rolled_up, rolled_up }, 3, 0, 1, ENTRIES);
}

// Three quarters of the rare stacks are under one caller. A frequent one is under the other.
static void add_stacks(struct op_grouper *grouper, uint32_t count, uint64_t *seed)
{
	struct op_stack_table *stacks = &grouper->profile->stacks;
	for (uint32_t i = 0; i < count; i++) {
		struct op_frame frames[] = { { .offset = i % 10 },
					     { .offset = i ? next_random(seed) : 0, .image = 1 },
					     { .offset = i / 10 % 4 != 0, .image = 2 } };
		struct op_group_key key = { 0 };
		require(op_stack_table_add(stacks, &(struct op_frames){ frames, 3, 3 }, OP_WHOLE,
					   &key.stack));
		assert_ok(op_grouper_count(
			grouper, key, (struct op_amount){ i ? 1 : count, i ? WEIGHT : 0 }, false));
	}
}

static void thinning_keeps_self_counts_and_the_shares_of_callers(void **state OP_UNUSED)
{
	const uint64_t rounds = 40, each = 2000, rare = rounds * (each - 1);
	OP_SCOPED(op_profile) profile = { .query = { .grouping = OP_BY_CALLERS,
						     .most_stacks = 10000 } };
	OP_SCOPED(op_grouper) grouper = { .profile = &profile };
	for (uint64_t round = 0, seed = 1; round < rounds; round++) {
		add_stacks(&grouper, each, &seed);
		assert_ok(op_thin_stacks(&grouper));
		assert_true(profile.groups.count <= 10000 && profile.stacks.nodes.count <= 30000);
	}
	uint64_t by_address[10] = { 0 }, by_caller[2] = { 0 }, weight = 0, most = 0;
	OP_VECTOR_FOR_EACH(group, &profile.groups) {
		const struct op_nodes *nodes = &profile.stacks.nodes;
		uint32_t outermost =
			op_node_at(nodes, op_node_at(nodes, group->key.stack).parent).parent;
		by_address[op_profile_frame(&profile, group->key.stack).offset] +=
			group->amount.count;
		by_caller[op_profile_frame(&profile, outermost).offset] += group->amount.count;
		weight += group->amount.weight;
		most = OP_MAX(most, group->amount.count);
	}
	assert_true(profile.thinned_below);
	assert_int_equal(most, rounds * each);
	assert_int_equal(weight, rare * WEIGHT);
	for (size_t i = 1; i < OP_COUNT(by_address); i++)
		assert_int_equal(by_address[i], rounds * each / 10);
	assert_in_range(by_caller[1], rare * 70 / 100, rare * 80 / 100);
}

static void merged_unit_masks_have_the_samples_of_both(void **state OP_UNUSED)
{
	OP_SCOPED(op_profile) profile = { .query.merge = OP_MERGE_UNIT_MASK };
	require(op_profile_images_extend(&profile.images, 1));
	for (uint32_t i = 0; i < 2; i++) {
		struct op_amount amount = { 1 + i, (uint64_t)(1 + i) * WEIGHT };
		struct op_profile_event each = {
			{ .name = "A", .count = WEIGHT, .unit_mask = 1U << i }, .recorded = amount
		};
		require(op_profile_events_push(&profile.events, each) &&
			op_groups_push(&profile.groups,
				       (struct op_group){ .key.event = i, .amount = amount }));
	}
	assert_ok(op_profile_make_columns(&profile, NULL));
	assert_int_equal(profile.events.count, 1);
	assert_int_equal(profile.events.items[0].recorded.count, 3);
	assert_int_equal(profile.events.items[0].recorded.weight, 3 * WEIGHT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_are_grouped_by_just_the_keys_asked_for),
		cmocka_unit_test(thinning_keeps_self_counts_and_the_shares_of_callers),
		cmocka_unit_test(merged_unit_masks_have_the_samples_of_both),
		cmocka_unit_test(a_task_is_one_across_segments),
		cmocka_unit_test(a_replaced_or_repeated_segment_does_not_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
