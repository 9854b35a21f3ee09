#include "daemon/process/process_table.h"

#include "libutil/testing.h"

#define PAGES 64

static void apply(struct op_process_table *table, struct op_record record)
{
	assert_ok(op_process_table_apply(table, &record));
}

static void map(struct op_process_table *table, uint32_t pid, enum op_image_kind kind,
		uint64_t start, uint64_t end, const char *path)
{
	apply(table, (struct op_record){ OP_RECORD_MAPPING, .pid = pid, .tid = pid,
					 .mapping = { kind, start, end, .path = path } });
}

static void exec(struct op_process_table *table, uint32_t pid, const char *path)
{
	apply(table, (struct op_record){ OP_RECORD_EXEC, .pid = pid, .tid = pid,
					 .name = op_base_name(path) });
	map(table, pid, OP_IMAGE_FILE, 100, 200, path);
	map(table, pid, OP_IMAGE_FILE, 800, 900, "/ld.so");
	map(table, pid, OP_IMAGE_VDSO, 900, 910, "[vdso]");
}

static struct op_task *task_of(struct op_process_table *table, uint32_t pid, uint32_t tid)
{
	struct op_task *task =
		op_process_table_task(table, &(struct op_record){ .pid = pid, .tid = tid });
	require(task);
	return task;
}

static const char *path_at(const struct op_address_space *space, uint64_t address)
{
	const struct op_region *region = op_address_space_find(space, address);
	return region ? region->binding->mapping.path : "";
}

static void a_child_keeps_its_parents_mappings_until_it_execs(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	exec(&table, 1, "/sh");
	map(&table, 1, OP_IMAGE_FILE, 300, 400, "/libc");
	apply(&table, (struct op_record){ OP_RECORD_OWNER, .pid = 1, .owner = { 1000, "/user" } });
	apply(&table, (struct op_record){ OP_RECORD_FORK, .pid = 2, .tid = 2, .fork = { 1, 1 } });
	map(&table, 1, OP_IMAGE_FILE, 300, 400, "/other");
	const struct op_process *child = task_of(&table, 2, 2)->process;
	assert_string_equal(path_at(child->space, 350), "/libc");
	assert_string_equal(child->executable->mapping.path, "/sh");

	exec(&table, 2, "/ls");
	child = task_of(&table, 2, 2)->process;
	assert_string_equal(path_at(child->space, 350), "");
	assert_string_equal(child->executable->mapping.path, "/ls");
	assert_true(child->parent_pid == 1 && child->uid == 1000);
	assert_string_equal(child->cgroup, "/user");
}

static void only_what_the_kernel_loaded_has_entry_code(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	exec(&table, 1, "/sh");
	map(&table, 1, OP_IMAGE_FILE, 300, 400, "/libc");
	const struct op_address_space *space = task_of(&table, 1, 1)->process->space;
	assert_true(op_address_space_find(space, 100)->was_entered &&
		    op_address_space_find(space, 800)->was_entered);
	assert_false(op_address_space_find(space, 300)->was_entered);
}

static void a_rename_starts_a_new_task_in_the_same_process(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	exec(&table, 1, "/server");
	apply(&table, (struct op_record){ OP_RECORD_FORK, .pid = 1, .tid = 5, .fork = { 1, 1 } });
	uint64_t serial = task_of(&table, 1, 5)->serial;
	assert_string_equal(task_of(&table, 1, 5)->name, "server");
	apply(&table, (struct op_record){ OP_RECORD_NAME, .pid = 1, .tid = 5, .name = "worker" });
	assert_int_not_equal(task_of(&table, 1, 5)->serial, serial);
	assert_ptr_equal(task_of(&table, 1, 5)->process, task_of(&table, 1, 1)->process);
}

static void a_process_is_forgotten_some_time_after_its_last_thread(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	exec(&table, 1, "/server");
	apply(&table, (struct op_record){ OP_RECORD_FORK, .pid = 1, .tid = 5, .fork = { 1, 1 } });
	apply(&table, (struct op_record){ OP_RECORD_EXIT, .pid = 1, .tid = 1 });
	assert_ok(op_process_table_sweep(&table, 10 * OP_SECOND));
	assert_string_equal(path_at(task_of(&table, 1, 5)->process->space, 150), "/server");
	apply(&table,
	      (struct op_record){ OP_RECORD_EXIT, .time = 10 * OP_SECOND, .pid = 1, .tid = 5 });
	assert_ok(op_process_table_sweep(&table, 11 * OP_SECOND));
	assert_int_equal(table.processes.count, 1);
	assert_ok(op_process_table_sweep(&table, 20 * OP_SECOND));
	assert_int_equal(table.processes.count + table.tasks.count, 0);
}

static void assert_offsets(const struct op_address_space *space, const uint64_t *expected)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct op_region *region = op_address_space_find(space, page);
		assert_int_equal(region ? page - region->start + region->offset : 0,
				 expected[page]);
	}
}

static void
overlapping_mappings_agree_with_a_page_table_and_spare_older_views(void **state OP_UNUSED)
{
	uint64_t seed = 5, pages[PAGES] = { 0 }, before[PAGES];
	struct op_address_space *space = NULL;
	for (uint64_t round = 1; round < 1000; round++) {
		struct op_address_space *older = round % 2 ? op_address_space_ref(space) : NULL;
		memcpy(before, pages, sizeof(pages));
		uint64_t start = next_random(&seed) % PAGES,
			 end = start + 1 + next_random(&seed) % 12;
		bool unmaps = round % 5 == 0;
		require(unmaps ? op_address_space_unmap(&space, start, end) :
				 op_address_space_map(
					 &space,
					 (struct op_region){ start, end, .offset = round * 100 }));
		for (uint64_t page = start; page < OP_MIN(end, PAGES); page++)
			pages[page] = unmaps ? 0 : round * 100 + page - start;
		assert_offsets(space, pages);
		if (older)
			assert_offsets(older, before);
		op_address_space_unref(older);
	}
	op_address_space_unref(space);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_keeps_its_parents_mappings_until_it_execs),
		cmocka_unit_test(only_what_the_kernel_loaded_has_entry_code),
		cmocka_unit_test(a_rename_starts_a_new_task_in_the_same_process),
		cmocka_unit_test(a_process_is_forgotten_some_time_after_its_last_thread),
		cmocka_unit_test(
			overlapping_mappings_agree_with_a_page_table_and_spare_older_views),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
