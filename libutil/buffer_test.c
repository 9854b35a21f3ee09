#include "libutil/buffer.h"

#include "libutil/testing.h"

static void numbers_of_every_length_come_back(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) out = { 0 };
	for (int bit = 0; bit < 64; bit++) {
		op_buffer_varint(&out, UINT64_MAX >> bit);
		op_buffer_delta(&out, -(UINT64_C(1) << bit));
	}
	struct op_cursor in = op_buffer_cursor(&out);
	for (int bit = 0; bit < 64; bit++) {
		assert_int_equal(op_cursor_varint(&in), UINT64_MAX >> bit);
		assert_int_equal(op_cursor_delta(&in), -(UINT64_C(1) << bit));
	}
	assert_false(in.overrun);
	assert_int_equal(op_cursor_left(&in), 0);
}

static void text_of_any_length_is_appended_whole(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) out = { 0 };
	size_t expected = 0;
	for (int width = 1; width < 300; expected += width++)
		op_buffer_printf(&out, "%*s", width, "|");
	assert_int_equal(out.size, expected);
	assert_int_equal(strlen(op_buffer_text(&out)), expected);
}

static void a_string_with_no_end_is_an_overrun_that_sticks(void **state OP_UNUSED)
{
	struct op_cursor in = { .data = (const uint8_t *)"abc", .size = 3 };
	assert_string_equal(op_cursor_string(&in), "");
	assert_int_equal(op_cursor_u8(&in), 0);
	assert_true(in.overrun);
}

static void a_block_longer_than_its_input_is_an_overrun(void **state OP_UNUSED)
{
	struct op_cursor in = { .data = (const uint8_t *)"\x05xy", .size = 3 };
	assert_int_equal(op_cursor_block(&in).size, 0);
	assert_true(in.overrun);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_of_every_length_come_back),
		cmocka_unit_test(text_of_any_length_is_appended_whole),
		cmocka_unit_test(a_string_with_no_end_is_an_overrun_that_sticks),
		cmocka_unit_test(a_block_longer_than_its_input_is_an_overrun),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
