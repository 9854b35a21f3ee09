// Disassembles the code below, both in this program and in the object file that it was linked from.
#include "pp/symbols/disassembler.h"

#include "libutil/testing.h"
#include "pp/symbols/binary_symbols.h"

#define SAMPLE_SECTION ".text.sample"

#ifdef __x86_64__
#define FORMAT "elf64-x86-64"
#define SAMPLE_CODE                                                    \
	"push %rbp; 1: jne 1b; call getpid@PLT; jmp sample_cold + 1; " \
	"movl $7, sample_data + 4(%rip); .byte 0x06; call sample; ret\n"
#define SAMPLE_SIZE 29
#define FIRST_WITH_BYTES "55                   \tpush   %rbp\n"
#define FIRST_IN_LINKED "push   %%rbp\njne    %jx <sample+0x1>\n"
#define SECOND_OFFSET 1
#define OTHER_SYNTAX "-M intel"
#define FIRST_IN_OTHER_SYNTAX "push   rbp\n"
#define IN_MODULE                                                                         \
	"push   %rbp\njne    1 <sample+0x1>\ncall   <getpid>\njmp    <sample_cold+0x1>\n" \
	"movl   $0x7,0x0(%rip)        # <sample_data+0x4>\n(bad)\ncall   0 <sample>\n"
#elif defined(__aarch64__)
#define FORMAT "elf64-littleaarch64"
#define SAMPLE_CODE                                                                       \
	"mov x0, x1; 1: cbz x0, 1b; bl getpid; b sample_cold + 4; adrp x0, sample_data; " \
	"add x0, x0, :lo12:sample_data + 4; .word 7; bl sample; ret\n"
#define SAMPLE_SIZE 32
#define FIRST_WITH_BYTES "aa0103e0 \tmov\tx0, x1\n"
#define FIRST_IN_LINKED "mov\tx0, x1\ncbz\tx0, %jx <sample+0x4>\n"
#define SECOND_OFFSET 4
#define OTHER_SYNTAX "-M no-aliases"
#define FIRST_IN_OTHER_SYNTAX "orr\tx0, xzr, x1\n"
#define IN_MODULE                                                                    \
	"mov\tx0, x1\ncbz\tx0, 4 <sample+0x4>\nbl\t<getpid>\nb\t<sample_cold+0x4>\n" \
	"adrp\tx0, <sample_data>\nadd\tx0, x0, #0x0\t// <sample_data+0x4>\n"         \
	".word\t0x00000007\nbl\t0 <sample>\n"
#endif

#ifndef SAMPLE_CODE
int main(void)
{
	puts("1..0 # SKIP the sample code is for x86-64 and arm64");
	return 0;
}
#else
// The padding makes the relocations count from a section, and not from the symbol.
__asm__(".pushsection " SAMPLE_SECTION ", \"ax\"\n.balign 4\nsample: " SAMPLE_CODE
	".section .text.sample_cold, \"ax\"\n.balign 4\n.skip 8\nsample_cold: nop; ret\n"
	".section .data.sample, \"aw\"\n.skip 8\nsample_data: .skip 8\n.popsection");

struct fixture {
	struct op_binary *binary;
	struct op_symbols symbols;
	struct op_disassembler *disassembler;
	struct op_buffer lines;
	uint64_t next; // Where the last instruction ended.
};

static void fixture_release(struct fixture *fixture)
{
	op_disassembler_free(fixture->disassembler);
	op_binary_free(fixture->binary);
	op_symbols_release(&fixture->symbols);
	op_buffer_release(&fixture->lines);
}

static void open_file(struct fixture *fixture, const char *path, const char *params)
{
	OP_SCOPED(op_disassembly_style) style = { 0 };
	assert_ok(op_objdump_params_add(&style, params));
	fixture->binary = op_binary_open(path);
	require(fixture->binary);
	assert_ok(op_binary_add_symbols(fixture->binary, false, &fixture->symbols));
	op_symbols_finish(&fixture->symbols);
	assert_ok(op_disassembler_new(fixture->binary, &style, &fixture->disassembler));
}

static struct op_error *take(void *context, const struct op_instruction *instruction)
{
	struct fixture *fixture = context;
	assert_int_equal(instruction->address, fixture->next);
	fixture->next += instruction->size;
	op_buffer_printf(&fixture->lines, "%s\n", instruction->text);
	return NULL;
}

static const char *name_of(void *context, uint64_t address, uint64_t *ret_offset)
{
	const struct fixture *fixture = context;
	const struct op_symbol *symbol = op_symbols_find(&fixture->symbols, address);
	*ret_offset = symbol ? address - symbol->address : 0;
	return symbol ? symbol->name : NULL;
}

static const char *list(struct fixture *fixture, struct op_code_range range)
{
	struct op_disassembly_sink sink = { fixture, take, name_of };
	fixture->next = range.start;
	fixture->lines.size = 0;
	assert_ok(op_disassemble(fixture->disassembler, range, &sink));
	assert_int_equal(fixture->next, range.end);
	return op_buffer_text(&fixture->lines);
}

static struct op_code_range open_self(struct fixture *fixture, const char *params)
{
	uint64_t start;
	open_file(fixture, "/proc/self/exe", params);
	require(op_binary_find_symbol(fixture->binary, "sample", &start));
	return (struct op_code_range){ NULL, start, start + SAMPLE_SIZE };
}

static void assert_starts(const char *text, const char *start)
{
	if (!op_starts_with(text, start))
		fail_msg("\"%s\" does not start with \"%s\"", text, start);
}

static void a_branch_in_a_linked_file_is_named(void **state OP_UNUSED)
{
	OP_SCOPED(fixture) fixture = { 0 };
	struct op_code_range range = open_self(&fixture, "");
	OP_AUTO_FREE char *start =
		op_format(FIRST_IN_LINKED, (uintmax_t)range.start + SECOND_OFFSET);
	assert_starts(list(&fixture, range), start);
	assert_string_equal(op_disassembler_format(fixture.disassembler), FORMAT);
	assert_string_equal(op_disassembler_section(fixture.disassembler, range), ".text");
}

static void raw_bytes_come_first(void **state OP_UNUSED)
{
	OP_SCOPED(fixture) fixture = { 0 };
	assert_starts(list(&fixture, open_self(&fixture, "--show-raw-insn")), FIRST_WITH_BYTES);
}

static void target_options_change_the_syntax(void **state OP_UNUSED)
{
	OP_SCOPED(fixture) fixture = { 0 };
	assert_starts(list(&fixture, open_self(&fixture, OTHER_SYNTAX)), FIRST_IN_OTHER_SYNTAX);
}

static void a_range_that_cuts_instructions_is_covered_exactly(void **state OP_UNUSED)
{
	OP_SCOPED(fixture) fixture = { 0 };
	struct op_code_range whole = open_self(&fixture, "");
	for (uint64_t start = whole.start; start < whole.end; start++)
		for (uint64_t end = start; end <= whole.end; end++)
			list(&fixture, (struct op_code_range){ NULL, start, end });
}

static void a_range_outside_the_code_is_refused(void **state OP_UNUSED)
{
	OP_SCOPED(fixture) fixture = { 0 };
	open_self(&fixture, "");
	struct op_code_range range = { NULL, 1, 9 };
	struct op_disassembly_sink sink = { &fixture, take, NULL };
	assert_null(op_disassembler_section(fixture.disassembler, range));
	assert_refused(op_disassemble(fixture.disassembler, range, &sink), "no code at 0x1");
}

static void relocations_name_their_targets(void **state OP_UNUSED)
{
	OP_AUTO_FREE char *object = op_format("%s.o", program_invocation_name);
	require(object);
	if (access(object, R_OK)) {
		print_message("skipped: %s is not beside this program\n", object);
		free(OP_TAKE(object));
		skip();
	}
	OP_SCOPED(fixture) fixture = { 0 };
	open_file(&fixture, object, "");
	assert_string_equal(
		list(&fixture, (struct op_code_range){ SAMPLE_SECTION, 0, SAMPLE_SIZE }),
		IN_MODULE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_branch_in_a_linked_file_is_named),
		cmocka_unit_test(raw_bytes_come_first),
		cmocka_unit_test(target_options_change_the_syntax),
		cmocka_unit_test(a_range_that_cuts_instructions_is_covered_exactly),
		cmocka_unit_test(a_range_outside_the_code_is_refused),
		cmocka_unit_test(relocations_name_their_targets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
