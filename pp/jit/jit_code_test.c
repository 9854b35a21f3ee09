#include "pp/jit/jit_code.h"

#include <elf.h>
#include <sys/mman.h>

#include "libutil/testing.h"
#include "pp/jit/frame_state.h"

static struct op_jit_code *read_records(const struct op_buffer *records)
{
	OP_SCOPED(op_buffer) file = { 0 };
	op_signature_write(&file);
	op_chunk_write(&file, &(struct op_chunk){ .type = OP_CHUNK_JIT }, records);
	OP_AUTO_FD int fd = memfd_create("log", 0);
	OP_AUTO_FREE char *path = op_format("/proc/self/fd/%d", fd);
	require(path && op_write_all(fd, file.data, file.size));
	OP_SCOPED(op_strings) faults = { 0 };
	struct op_jit_code *code;
	assert_ok(op_jit_code_read(path, &faults, &code));
	assert_int_equal(faults.list.count, 0);
	return code;
}

static void records_of_version_1_are_read(void **state OP_UNUSED)
{
	static const uint8_t stored[] = {
		12, 0, 5, 0, 0x10, 0,	 2, 62, 'f', 0, 2,    0x90, 0xc3,    // A load,
		13, 4, 5, 0, 0,	   0x20, 0, 0,	0,   4, 0x20, 7,    'a',  0, // its lines,
		9,  1, 9, 0, 0x10, 0,	 0, 0,	0,   0,			     // and its end.
	};
	OP_SCOPED(op_buffer) records = { 0 };
	op_buffer_add(&records, stored, sizeof(stored));
	OP_AUTO(op_jit_code) *code = read_records(&records);
	const struct op_jit_function *function = op_jit_code_find(code, 0x11, 6).function;
	require(function && function->code);
	assert_string_equal(function->name, "f");
	assert_int_equal(function->code[1], 0xc3);
	assert_int_equal(op_jit_function_line(function, 0x11).number, 7);
	assert_null(op_jit_code_find(code, 0x12, 6).function);
	assert_null(op_jit_code_find(code, 0x11, 10).function);
}

static void an_address_has_the_last_function_by_then_or_else_the_first(void **state OP_UNUSED)
{
	struct op_jit_record loads[300];
	OP_SCOPED(op_buffer) records = { 0 };
	uint64_t seed = 1;
	for (size_t i = 0; i < OP_COUNT(loads); i++) {
		loads[i] = (struct op_jit_record){ .time = { i, i },
						   .start = next_random(&seed) % 20000 };
		uint64_t most = UINT64_C(1) << next_random(&seed) % 12;
		loads[i].size = 1 + next_random(&seed) % most;
		op_jit_record_encode(&records, &loads[i]);
	}
	OP_AUTO(op_jit_code) *code = read_records(&records);
	for (uint64_t address = 0; address < 23000; address++) {
		uint64_t time = next_random(&seed) % OP_COUNT(loads), expected = UINT64_MAX;
		for (size_t i = 0; i < OP_COUNT(loads); i++)
			if (address - loads[i].start < loads[i].size &&
			    (i <= time || expected == UINT64_MAX))
				expected = i;
		const struct op_jit_function *found =
			op_jit_code_find(code, address, time).function;
		assert_int_equal(found ? found->serial : UINT64_MAX, expected);
	}
}

static void a_frame_lasts_from_its_prologue_to_its_epilogue(void **state OP_UNUSED)
{
	static const struct {
		const char *bytes;
		enum op_frame_state state;
	} instructions[] = {
		{ "\x55", OP_FRAME_ABSENT },		 // push %rbp
		{ "\x48\x89\xe5", OP_FRAME_ABSENT },	 // mov %rsp,%rbp
		{ "\x48\xff\xcf", OP_FRAME_SET_UP },	 // dec %rdi
		{ "\x48\x8b\xe5", OP_FRAME_SET_UP },	 // mov %rbp,%rsp
		{ "\x5d", OP_FRAME_SET_UP },		 // pop %rbp
		{ "\x48\x83\xf9\x02", OP_FRAME_ABSENT }, // cmp $2,%rcx
		{ "\xc3", OP_FRAME_ABSENT },		 // ret
		{ "\x48\xff\xcf", OP_FRAME_SET_UP },	 // Code that was moved out of line.
	};
	OP_SCOPED(op_buffer) code = { 0 };
	for (size_t i = 0; i < OP_COUNT(instructions); i++)
		op_buffer_printf(&code, "%s", instructions[i].bytes);
	struct op_jit_function function = { .size = code.size,
					    .elf_machine = EM_X86_64,
					    .code = code.data };
	for (size_t i = 0, at = 0; i < OP_COUNT(instructions);
	     at += strlen(instructions[i++].bytes))
		assert_int_equal(op_jit_frame_state(&function, at), instructions[i].state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_of_version_1_are_read),
		cmocka_unit_test(an_address_has_the_last_function_by_then_or_else_the_first),
		cmocka_unit_test(a_frame_lasts_from_its_prologue_to_its_epilogue),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
