#include "libutil/progress.h"

#include <locale.h>

#include "libutil/clock.h"
#include "libutil/testing.h"
#include "libutil/text_width.h"

static char *line_of(const struct op_activity *activity, size_t columns)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	require(out);
	op_activity_print(out, activity, 3 * OP_SECOND + 1, columns);
	require(fclose(out) == 0);
	return text;
}

static void expect_line(const struct op_activity *activity, size_t columns, const char *expected)
{
	OP_AUTO_FREE char *line = line_of(activity, columns);
	assert_string_equal(line, expected);
}

static void a_line_gives_what_is_known(void **state OP_UNUSED)
{
	OP_ACTIVITY(reading, NULL, .what = "Reading", .subject = "a");
	expect_line(&reading, 79, "Reading a: 3 s");
	op_activity_reach(&reading, 1, 4);
	expect_line(&reading, 79, "Reading a: 25%, 3 s");
	op_activity_reach(&reading, UINT64_MAX, 4);
	expect_line(&reading, 79, "Reading a: 100%, 3 s");
	reading.counts_bytes = true;
	op_activity_reach(&reading, OP_MIB, 2 * OP_MIB);
	expect_line(&reading, 79, "Reading a: 50% of 2.0 MB, 3 s");
	op_activity_reach(&reading, OP_MIB, 0);
	expect_line(&reading, 79, "Reading a: 1.0 MB, 3 s");
}

static void after_the_last_step_no_end_is_known(void **state OP_UNUSED)
{
	OP_ACTIVITY(counting, NULL, .what = "Counting", .total = 2);
	op_activity_step(&counting);
	expect_line(&counting, 79, "Counting: 50%, 3 s");
	op_activity_step(&counting);
	expect_line(&counting, 79, "Counting: 3 s");
}

static void a_long_path_loses_its_start(void **state OP_UNUSED)
{
	OP_ACTIVITY(reading, NULL, .what = "Reading", .subject = "/usr/lib/libc.so");
	expect_line(&reading, 29, "Reading /usr/lib/libc.so: 3 s");
	expect_line(&reading, 28, "Reading .../lib/libc.so: 3 s");
	expect_line(&reading, 9, "Read: 3 s");
}

static void no_subject_wraps_the_line_or_drives_the_terminal(void **state OP_UNUSED)
{
	static const char *const parts[] = { "a",    "\033[2J",	 "\n",	   "\r",
					     "\xff", "\xc2\x9b", "\u6f22", "e\u0301" };
	uint64_t seed = 1;
	for (int round = 0; round < 2000; round++) {
		OP_SCOPED(op_buffer) subject = { 0 };
		for (uint64_t left = next_random(&seed) % 40; left; left--)
			op_buffer_printf(&subject, "%s",
					 parts[next_random(&seed) % OP_COUNT(parts)]);
		OP_ACTIVITY(reading, NULL, .what = "Reading", .subject = op_buffer_text(&subject));
		size_t columns = next_random(&seed) % 80;
		OP_AUTO_FREE char *line = line_of(&reading, columns);
		OP_AUTO_FREE char *again = op_printable(line);
		assert_string_equal(again, line);
		assert_in_range(op_text_width(line), 0, columns);
	}
}

int main(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_gives_what_is_known),
		cmocka_unit_test(after_the_last_step_no_end_is_known),
		cmocka_unit_test(a_long_path_loses_its_start),
		cmocka_unit_test(no_subject_wraps_the_line_or_drives_the_terminal),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
