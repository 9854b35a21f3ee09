#include "daemon/source/boot_log.h"
#include "daemon/source/boot_meter.h"
#include "libutil/testing.h"

#define IN_PROBE 0x1010

static void give(struct op_boot_meter *meter, struct op_record record)
{
	assert_ok(meter->sink.take(&meter->sink, &record));
}

static void arrive(struct op_boot_meter *meter, uint64_t time, uint32_t tid, uint32_t cpu)
{
	give(meter, (struct op_record){ OP_RECORD_SWITCH_IN, time, tid, tid, .sample.cpu = cpu });
}

// With no caller, it lacks a stack.
static void leave(struct op_boot_meter *meter, uint64_t time, uint32_t tid, uint32_t cpu,
		  enum op_state state, uint64_t caller)
{
	const uint64_t chain[] = { 1, caller };
	give(meter, (struct op_record){ OP_RECORD_SWITCH_OUT, time, tid, tid,
					.sample = { .cpu = cpu,
						    .state = state,
						    .lacks_stack = !caller,
						    .kernel_chain = { (const uint8_t *)chain,
								      caller ? 2 : 0 } } });
}

static void run_as_init(struct op_boot_meter *meter, uint64_t time, const char *path,
			uint64_t device)
{
	give(meter, (struct op_record){ OP_RECORD_EXEC, time, 1, 1, .name = "init" });
	give(meter, (struct op_record){ OP_RECORD_MAPPING, time, 1, 1,
					.mapping = { .path = path, .device = device } });
}

static void each_moment_has_one_use_however_many_threads_share_it(void **state OP_UNUSED)
{
	struct op_kernel_layout layout = { .device_paths = { { 0x1000, 0x1100 } },
					   .device_path_count = 1 };
	struct op_boot boot = { 0 };
	OP_SCOPED(op_boot_meter) meter;
	op_boot_meter_init(&meter, &layout, &boot);
	run_as_init(&meter, 90, "/bin/sh", 2);
	arrive(&meter, 100, 1, 0);
	arrive(&meter, 100, 7, 1);
	leave(&meter, 101, 7, 1, OP_IO_WAIT, IN_PROBE);
	leave(&meter, 103, 1, 0, OP_IO_WAIT, 5);
	arrive(&meter, 113, 1, 1);
	leave(&meter, 114, 1, 1, OP_SLEEPING, 5);
	arrive(&meter, 134, 7, 0);
	leave(&meter, 134, 7, 0, OP_SLEEPING, 0);
	arrive(&meter, 144, 7, 0);
	leave(&meter, 144, 7, 0, OP_SLEEPING, 5);
	arrive(&meter, 184, 1, 0);
	run_as_init(&meter, 185, "/bin/run-init", 2);
	run_as_init(&meter, 186, "/sbin/init", 3);
	run_as_init(&meter, 187, "/sbin/other", 4);
	leave(&meter, 190, 1, 0, OP_SLEEPING, 5);
	give(&meter,
	     (struct op_record){ OP_RECORD_TALLY, 200, .tally.cause = OP_SWITCH_RECORDS_LOST });
	arrive(&meter, 300, 1, 0);

	const uint64_t expected[OP_BOOT_PHASES][OP_BOOT_USES] = { { 6, 10, 30, 40 },
								  { 4, 0, 0, 10 } };
	assert_memory_equal(boot.times, expected, sizeof(expected));
	assert_int_equal(boot.start, 100);
	assert_int_equal(boot.init_time, 186);
	assert_string_equal(boot.init_path, "/sbin/init");
	assert_int_equal(boot.end, 200);
	assert_false(boot.was_full);
}

static void the_log_gives_the_slowest_initcalls_of_the_kernel_itself(void **state OP_UNUSED)
{
	struct op_boot_log_reader reader = { 0 };
	for (int i = 0; i < 100; i++) {
		char line[100];
		snprintf(line, sizeof(line),
			 "7,%d,5,-;initcall call_%d+0x0/0x4e returned -19 after %d usecs\n", i,
			 i * 37 % 100, i * 37 % 100);
		op_boot_log_take(&reader, line);
	}
	static const char *const rest[] = {
		"",
		"7,100,6,-;initcall bad+0x0/0x1 blacklisted\n",
		"14,101,7,-;initcall of_a_program+0x0/0x1 returned 0 after 900 usecs\n",
		"6,102,2000,-,caller=T1;Run /init as init process\n",
		"7,103,2100,-;initcall of_a_module+0x0/0x1 [m] returned 0 after 900 usecs\n",
		"6,104,2500,-;oprofile: sampling the boot, into 256 KB for each CPU\n",
		"6,105,9000,-;oprofile: sampling the boot, into 256 KB for each CPU\n",
	};
	for (size_t i = 0; i < OP_COUNT(rest); i++)
		op_boot_log_take(&reader, rest[i]);

	struct op_boot stored = { .end = 1, .log = reader.log }, boot;
	OP_SCOPED(op_buffer) bytes = { 0 };
	op_encode_boot(&bytes, &stored);
	struct op_cursor in = op_buffer_cursor(&bytes);
	op_decode_boot(&in, &boot);
	assert_false(in.overrun || boot.log.lacks_start);
	assert_int_equal(boot.log.initcall_count, 100);
	assert_int_equal(boot.log.initcall_time, 4950000);
	assert_int_equal(boot.log.initramfs_time, 500000);
	assert_string_equal(boot.log.slowest[0].name, "call_99");
	for (size_t i = 0; i < OP_KEPT_INITCALLS; i++)
		assert_int_equal(boot.log.slowest[i].duration, (99 - i) * 1000);
}

static void a_log_that_has_wrapped_lacks_its_start(void **state OP_UNUSED)
{
	struct op_boot_log_reader reader = { 0 };
	op_boot_log_take(&reader, "6,812,2000,-;Run /init as init process\n");
	assert_true(reader.log.lacks_start);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_moment_has_one_use_however_many_threads_share_it),
		cmocka_unit_test(the_log_gives_the_slowest_initcalls_of_the_kernel_itself),
		cmocka_unit_test(a_log_that_has_wrapped_lacks_its_start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
