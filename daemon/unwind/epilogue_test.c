#include "daemon/unwind/epilogue.h"

#include "libutil/testing.h"

#define START 0x1000
#define CALL "\xe8\x00\x10\x00\x00"
#define UNREAD 0
#define BX 3

static bool read_bytes(const struct op_arch *arch, const void *bytes, size_t size, bool is_return,
		       struct op_frame_layout *ret)
{
	OP_SCOPED(op_ruleless_code) code = { 0 };
	op_buffer_add(&code.bytes, bytes, size);
	require(op_stretches_push(&code.stretches, (struct op_stretch){ START, size, 0 }));
	return op_read_to_epilogue(&code, arch, START, is_return, ret);
}

static int64_t cfa_of(const char *bytes, size_t size)
{
	struct op_frame_layout layout;
	return read_bytes(&op_arch_x86_64, bytes, size, false, &layout) ? layout.cfa.offset :
									  UNREAD;
}
#define CFA_OF(text) cfa_of(text, sizeof(text) - 1)

static void what_is_popped_is_in_the_frame_unless_it_is_yet_to_be_pushed(void **state OP_UNUSED)
{
	struct op_frame_layout layout;
	// add $16, %rsp; pop %rbx; ret
	assert_true(read_bytes(&op_arch_x86_64, "\x48\x83\xc4\x10\x5b\xc3", 6, false, &layout));
	assert_int_equal(layout.cfa.offset, 32);
	assert_int_equal(layout.restored, 1 << BX);
	assert_int_equal(layout.slots[BX].offset, 16);
	// push %rbx; pop %rbx; ret
	assert_true(read_bytes(&op_arch_x86_64, "\x53\x5b\xc3", 3, false, &layout));
	assert_int_equal(layout.cfa.offset, 8);
	assert_int_equal(layout.restored, 0);
}

static void the_next_function_is_not_taken_for_a_way_out(void **state OP_UNUSED)
{
	assert_int_equal(CFA_OF(CALL "\x5b\xc3"), 16);
	assert_int_equal(CFA_OF(CALL "\xc3"), UNREAD);
	assert_int_equal(CFA_OF(CALL "\x53" CALL "\x5b\xc3"), UNREAD);
	assert_int_equal(CFA_OF(CALL "\x66\x90\x5b\xc3"), UNREAD);
}

static void a_change_of_stack_is_not_read_past(void **state OP_UNUSED)
{
	assert_int_equal(CFA_OF("\x48\x89\xfc\xc3"), UNREAD); // mov %rdi, %rsp; ret
}

static void any_bytes_give_a_frame_above_its_base_or_none(void **state OP_UNUSED)
{
	unsigned int seed = 1, found = 0;
	for (int round = 0; round < 4000; round++) {
		uint8_t bytes[96];
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = rand_r(&seed) >> 8;
		struct op_frame_layout layout;
		if (!read_bytes(round & 1 ? &op_arch_x86_64 : &op_arch_i386, bytes, sizeof(bytes),
				round & 2, &layout))
			continue;
		assert_true(layout.cfa.base && layout.cfa.offset > 0);
		found++;
	}
	assert_in_range(found, 100, 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_popped_is_in_the_frame_unless_it_is_yet_to_be_pushed),
		cmocka_unit_test(the_next_function_is_not_taken_for_a_way_out),
		cmocka_unit_test(a_change_of_stack_is_not_read_past),
		cmocka_unit_test(any_bytes_give_a_frame_above_its_base_or_none),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
