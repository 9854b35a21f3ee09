#include "pp/symbols/objdump_params.h"

#include <elf.h>

#include "libutil/testing.h"

static void assert_options(const char *first, const char *second, const char *expected)
{
	OP_SCOPED(op_disassembly_style) style = { 0 };
	assert_ok(op_objdump_params_add(&style, first));
	assert_ok(op_objdump_params_add(&style, second));
	assert_ok(op_objdump_params_check(&style));
	assert_string_equal(style.target_options ? style.target_options : "", expected);
}

static void assert_rejected(const char *text, const char *cause, const char *remedy)
{
	OP_SCOPED(op_disassembly_style) style = { 0 };
	struct op_error *err = op_objdump_params_add(&style, text);
	err = err ? err : op_objdump_params_check(&style);
	require(err && err->remedy);
	assert_non_null(strstr(err->remedy, remedy));
	assert_refused(err, cause);
}

static void every_spelling_of_a_value_is_the_same(void **state OP_UNUSED)
{
	const char *const spellings[] = { "-M intel",
					  "-Mintel",
					  "-M,intel",
					  " -M\tIntel ",
					  "-dCMintel",
					  "--disassembler-options=intel",
					  "--disassembler-options intel" };
	for (size_t i = 0; i < OP_COUNT(spellings); i++)
		assert_options(spellings[i], "", "intel");
	assert_options("-M", "intel", "intel");
}

static void values_add_up_in_order(void **state OP_UNUSED)
{
	assert_options("-M intel,suffix", "", "intel,suffix");
	assert_options("-M intel, suffix -w", "-Matt", "intel,suffix,att");
	assert_options("-d -C --demangle", "-w", "");
}

static void the_last_word_on_raw_bytes_counts(void **state OP_UNUSED)
{
	OP_SCOPED(op_disassembly_style) style = { 0 };
	assert_ok(op_objdump_params_add(&style, "--no-show-raw-insn --show-raw-insn"));
	assert_true(style.shows_bytes);
	assert_ok(op_objdump_params_add(&style, "--no-show-raw-insn"));
	assert_false(style.shows_bytes);
}

static void anything_else_is_refused_by_name(void **state OP_UNUSED)
{
	assert_rejected("-d --prefix-addresses", "--prefix-addresses", "--show-raw-insn");
	assert_rejected("-dr", "-r is", "-M intel");
	assert_rejected("intel", "intel is", "-M intel");
	assert_rejected("-S", "-S", "--source");
	assert_rejected("--source", "--source", "--assembly");
	assert_rejected("-M intl", "intl", "intel");
	assert_rejected("-M intel,sufix", "sufix", "suffix");
	assert_rejected("-M", "needs a value", "intel");
	assert_rejected("-M -w intel", "needs a value", "intel");
	assert_rejected("--disassembler-options=", "needs a value", "intel");
}

static void a_value_suits_one_architecture(void **state OP_UNUSED)
{
	OP_SCOPED(op_disassembly_style) style = { 0 };
	assert_ok(op_objdump_params_suit(&style, EM_RISCV));
	assert_ok(op_objdump_params_add(&style, "-M no-aliases"));
	assert_ok(op_objdump_params_suit(&style, EM_AARCH64));
	assert_refused(op_objdump_params_suit(&style, EM_X86_64), "no-aliases");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_a_value_is_the_same),
		cmocka_unit_test(values_add_up_in_order),
		cmocka_unit_test(the_last_word_on_raw_bytes_counts),
		cmocka_unit_test(anything_else_is_refused_by_name),
		cmocka_unit_test(a_value_suits_one_architecture),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
