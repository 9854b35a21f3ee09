#include "libutil/text.h"

#include <locale.h>

#include "libutil/printable.h"
#include "libutil/testing.h"

static void a_list_is_split_at_commas_that_are_not_escaped(void **state OP_UNUSED)
{
	OP_SCOPED(op_strings) items = { 0 };
	require(op_strings_split(&items, " a , b\\,c,,d\\e,"));
	OP_AUTO_FREE char *joined = op_strings_join(&items, "|");
	assert_string_equal(joined, "a|b,c|d\\e");
}

static void only_a_whole_unsigned_number_is_a_number(void **state OP_UNUSED)
{
	uint64_t value;
	assert_true(op_parse_u64(" 0x10\r", 0, &value) && value == 16);
	assert_true(op_parse_u64("010", 0, &value) && value == 8);
	const char *const wrong[] = { "", "-1", "+1", "1k", "1 2", "a", "18446744073709551616" };
	for (size_t i = 0; i < OP_COUNT(wrong); i++)
		assert_false(op_parse_u64(wrong[i], 0, &value));
}

static void assert_printed(const char *text, enum op_unprintable rule, const char *expected)
{
	OP_AUTO_FREE char *printed = NULL;
	size_t size;
	FILE *out = open_memstream(&printed, &size);
	assert_int_equal(op_print_text(out, text, rule), strlen(expected));
	fclose(out);
	assert_string_equal(printed, expected);
}

static void control_characters_and_invalid_bytes_never_get_through(void **state OP_UNUSED)
{
	require(setlocale(LC_CTYPE, "C.UTF-8"));
	const char *name = "a;\n\x1b\xff\xc2\x9b\xc3\xa9\xc3";
	assert_printed(name, OP_ESCAPE_AS_HEX, "a;\\x0a\\x1b\\xff\\xc2\\x9b\xc3\xa9\\xc3");
	assert_printed(name, OP_REPLACE_IN_FOLDED, "a_____\xc3\xa9_");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_is_split_at_commas_that_are_not_escaped),
		cmocka_unit_test(only_a_whole_unsigned_number_is_a_number),
		cmocka_unit_test(control_characters_and_invalid_bytes_never_get_through),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
