#include "daemon/unwind/bare_code.h"

#include "libutil/file.h"
#include "libutil/testing.h"

#define ARM64_LIBRARIES "/usr/aarch64-linux-gnu/lib/"

// How often the second of these instructions is marked, where it follows the first.
static int count_switches(const char *path, uint32_t instruction, uint32_t next)
{
	OP_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	OP_SCOPED(op_elf) file = { 0 };
	GElf_Shdr header;
	if (fd < 0) {
		print_message("needs %s, of the cross compiler\n", path);
		skip();
	}
	require(op_elf_open(&file, fd));
	struct op_bare_code code = op_bare_code_find(&file);
	Elf_Data *text = elf_rawdata(op_elf_section(&file, ".text", &header), NULL);
	require(text);
	struct op_cursor in = { .data = text->d_buf, .size = text->d_size };
	int found = 0, marked = 0;
	for (uint32_t last = 0, word; word = op_cursor_le32(&in), !in.overrun; last = word) {
		bool is_marked =
			op_bare_code_at(&code, header.sh_offset + in.pos - 4) == OP_BARE_SWITCHING;
		marked += is_marked;
		found += last == instruction && word == next && is_marked;
	}
	assert_in_range(marked, 20, 120);
	return found;
}

static void the_end_of_each_kind_of_throw_is_between_stacks_on_arm64(void **state OP_UNUSED)
{
	// add sp, sp, x4; ret
	assert_int_equal(count_switches(ARM64_LIBRARIES "libgcc_s.so.1", 0x8b2463ff, 0xd65f03c0),
			 4);
}

static void so_is_the_end_of_setcontext(void **state OP_UNUSED)
{
	// ldr x2, [x0, #432]; mov sp, x2
	assert_int_equal(count_switches(ARM64_LIBRARIES "libc.so.6", 0xf940d802, 0x9100005f), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_end_of_each_kind_of_throw_is_between_stacks_on_arm64),
		cmocka_unit_test(so_is_the_end_of_setcontext),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
