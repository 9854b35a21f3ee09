// Processes with more mappings than the recorder should remember, or read again and again.
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemon/process/image_table.h"
#include "daemon/process/moved_code.h"
#include "daemon/source/task_watch.h"
#include "libutil/clock.h"
#include "libutil/testing.h"

#define NOBODY 65534
#define REGIONS 20000

static void map(struct op_process_table *table, uint32_t pid, uint64_t page, const char *path)
{
	struct op_record record = { OP_RECORD_MAPPING, .pid = pid, .tid = pid,
				    .mapping = { OP_IMAGE_FILE, page, page + 1, .path = path } };
	assert_ok(op_process_table_apply(table, &record));
}

static struct op_address_space *space_of(struct op_process_table *table, uint32_t pid)
{
	struct op_process **process = op_process_map_find(&table->processes, pid);
	require(process);
	return (*process)->space;
}

static void endless_mappings_take_bounded_memory_and_spare_the_sampled_ones(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	char path[4000] = "";
	memset(path, '/', sizeof(path) - 1);
	map(&table, 1, 0, "/sampled");
	const struct op_region *sampled = op_address_space_find(space_of(&table, 1), 0);
	require(sampled);
	sampled->binding->image = op_image_new(1, &(struct op_image_info){ .path = "/sampled" });
	for (uint64_t page = 1; page <= REGIONS; page++)
		map(&table, 1, page, path);
	assert_in_range(op_address_space_weight(space_of(&table, 1)), 0, 17 * OP_MIB);
	assert_non_null(op_address_space_find(space_of(&table, 1), 0));
	assert_non_null(op_address_space_find(space_of(&table, 1), REGIONS));
}

static void mapping_one_place_again_and_again_loses_no_other(void **state OP_UNUSED)
{
	OP_SCOPED(op_process_table) table = { 0 };
	map(&table, 1, 0, "/never/sampled");
	for (int i = 0; i < 10 * REGIONS; i++)
		map(&table, 1, 1, "/toggled");
	assert_non_null(op_address_space_find(space_of(&table, 1), 0));
}

// Its cookie is a pipe, whose closing opens the way.
static enum op_image_fault open_when_allowed(const struct op_mapping *mapping,
					     struct op_mapper mapper OP_UNUSED,
					     struct op_opened_file *ret OP_UNUSED)
{
	poll(&(struct pollfd){ .fd = (int)mapping->cookie, .events = POLLIN }, 1, -1);
	return OP_FAULT_DENIED;
}

static void a_backlog_of_files_waits_for_room_in_the_queue(void **state OP_UNUSED)
{
	struct rlimit usual;
	int gate[2];
	require(getrlimit(RLIMIT_NOFILE, &usual) == 0 && pipe(gate) == 0);
	require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, usual.rlim_max }) == 0);
	const struct op_source_ops source = { .open_file = open_when_allowed };
	struct op_image_table *table;
	assert_ok(op_image_table_new(&(struct op_image_options){ .source = &source }, &table));
	require(setrlimit(RLIMIT_NOFILE, &usual) == 0);

	struct op_binding *bindings[40];
	for (size_t i = 0; i < OP_COUNT(bindings); i++) {
		bindings[i] = op_binding_new(&(struct op_mapping){
			.kind = OP_IMAGE_FILE, .path = "/program", .cookie = gate[0] });
		require(bindings[i]);
		assert_null(
			op_image_table_bind(table, bindings[i], (struct op_mapper){ 0 }, false));
	}
	close(gate[1]);
	for (size_t i = 0; i < OP_COUNT(bindings); i++) {
		bool has_news;
		while (!op_image_table_bind(table, bindings[i], (struct op_mapper){ 0 }, false)) {
			poll(&(struct pollfd){ .fd = op_image_table_fd(table), .events = POLLIN },
			     1, 10);
			assert_ok(op_image_table_collect(table, &has_news));
		}
		assert_int_equal(bindings[i]->image->info.fault, OP_FAULT_DENIED);
		op_binding_unref(bindings[i]);
	}
	op_image_table_free(table);
	close(gate[0]);
}

static void skip_unless_root(void)
{
	if (geteuid() != 0) {
		print_message("# needs root\n");
		skip();
	}
}

static pid_t start_heavy_process(void)
{
	int ready[2];
	require(pipe(ready) == 0);
	pid_t child = fork();
	require(child >= 0);
	if (!child) {
		// Neighbours with the same rights would be merged.
		for (int i = 0; i < REGIONS; i++)
			if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_EXEC,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
				_exit(1);
		if (setuid(NOBODY) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
		    write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	char byte;
	require(read(ready[0], &byte, 1) == 1);
	close(ready[0]);
	return child;
}

struct counts {
	struct op_sink sink;
	unsigned int of[OP_RECORD_SWITCH_IN + 1];
};

static struct op_error *count(struct op_sink *sink, const struct op_record *record)
{
	struct counts *counts = OP_CONTAINER(sink, struct counts, sink);
	if (record->type != OP_RECORD_MAPPING || record->mapping.kind == OP_IMAGE_VDSO)
		counts->of[record->type]++;
	return NULL;
}

static void lose_records_and_sample(struct op_task_watch *watch, uint32_t pid,
				    struct counts *counts)
{
	assert_ok(op_task_watch_pass(
		watch, &(struct op_record){ OP_RECORD_TALLY, .tally = { OP_TASK_RECORDS_LOST, 1 } },
		&counts->sink));
	assert_ok(op_task_watch_pass(
		watch, &(struct op_record){ OP_RECORD_SAMPLE, .pid = pid, .tid = pid },
		&counts->sink));
}

static void after_losses_one_users_processes_are_read_again_only_so_often(void **state OP_UNUSED)
{
	skip_unless_root();
	const unsigned int losses = 1000;
	OP_SCOPED(op_task_watch) watch = { 0 };
	struct counts users = { .sink.take = count }, roots = users;
	pid_t heavy = start_heavy_process();
	for (unsigned int i = 0; i < losses; i++)
		lose_records_and_sample(&watch, heavy, &users);
	lose_records_and_sample(&watch, getpid(), &roots);
	kill(heavy, SIGKILL);
	waitpid(heavy, NULL, 0);
	// A reading takes milliseconds, and 250 are free.
	assert_in_range(users.of[OP_RECORD_MAPPING], 1, losses / 2);
	// Each exec record clears the mappings, which may be stale.
	assert_int_equal(users.of[OP_RECORD_EXEC], losses);
	assert_int_equal(users.of[OP_RECORD_SAMPLE], losses);
	assert_int_equal(roots.of[OP_RECORD_MAPPING], 1);
}

struct live_source {
	struct op_source base;
	struct op_task_watch watch;
};

static struct op_error *describe_live(struct op_source *base, uint32_t pid, uint32_t tid,
				      struct op_sink *sink, uint64_t *cost)
{
	struct live_source *source = OP_CONTAINER(base, struct live_source, base);
	return op_task_watch_describe_mappings(&source->watch, pid, tid, sink, cost);
}

// The table does not know where this program is, in us or in a child.
static bool finds_moved_code(struct op_process_table *table, uint32_t pid, uint64_t time)
{
	const struct op_source_ops ops = { .describe_mappings = describe_live };
	struct live_source source = { .base.ops = &ops };
	uint64_t code = (uintptr_t)describe_live;
	struct op_record sample = { OP_RECORD_SAMPLE, time, pid, pid, .sample.address = code };
	map(table, pid, 0, "/program");
	assert_ok(op_find_moved_code(table, &source.base, &sample));
	op_task_watch_release(&source.watch);
	return op_address_space_find(space_of(table, pid), code);
}

static void a_slow_search_for_one_users_moved_code_puts_off_the_next(void **state OP_UNUSED)
{
	skip_unless_root();
	OP_SCOPED(op_process_table) table = { 0 };
	pid_t heavy = start_heavy_process();
	bool was_found = finds_moved_code(&table, heavy, 0);
	kill(heavy, SIGKILL);
	waitpid(heavy, NULL, 0);
	assert_true(was_found);
	// It took well over 2 ms, on another thread.
	assert_false(finds_moved_code(&table, getpid(), 40 * OP_MILLISECOND));
	assert_true(finds_moved_code(&table, getpid(), OP_HOUR));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(endless_mappings_take_bounded_memory_and_spare_the_sampled_ones),
		cmocka_unit_test(mapping_one_place_again_and_again_loses_no_other),
		cmocka_unit_test(a_backlog_of_files_waits_for_room_in_the_queue),
		cmocka_unit_test(after_losses_one_users_processes_are_read_again_only_so_often),
		cmocka_unit_test(a_slow_search_for_one_users_moved_code_puts_off_the_next),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
