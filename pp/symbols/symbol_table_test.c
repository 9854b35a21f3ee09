#include "pp/symbols/symbol_table.h"

#include "libutil/hash.h"
#include "libutil/testing.h"

static void assert_name(const struct op_symbol *given, size_t count, uint64_t address,
			const char *expected)
{
	OP_SCOPED(op_symbols) symbols = { 0 };
	for (size_t i = 0; i < count; i++)
		require(op_symbols_push(&symbols, given[i]));
	op_symbols_finish(&symbols);
	const struct op_symbol *found = op_symbols_find(&symbols, address);
	assert_string_equal(found ? found->name : "", expected);
}

static void a_sized_symbol_ends_at_its_size_and_others_at_the_next(void **state OP_UNUSED)
{
	const struct op_symbol symbols[] = { { 300, 900, .name = "label" },
					     { 100, 110, "sized", .is_sized = true },
					     { 400, 900, .name = "after" },
					     { 400, 900, .name = NULL },
					     { 500, 900, .name = "last" } };
	const struct {
		uint64_t address;
		const char *name;
	} cases[] = { { 99, "" },  { 109, "sized" }, { 110, "" }, { 399, "label" },
		      { 400, "" }, { 899, "last" },  { 900, "" } };
	for (size_t i = 0; i < OP_COUNT(cases); i++)
		assert_name(symbols, OP_COUNT(symbols), cases[i].address, cases[i].name);
}

static void a_function_goes_on_after_one_inside_it(void **state OP_UNUSED)
{
	const struct op_symbol symbols[] = { { 100, 200, "outer", .is_sized = true },
					     { 120, 130, "inner", .is_sized = true } };
	assert_name(symbols, 2, 125, "inner");
	assert_name(symbols, 2, 130, "outer");
}

static void aliases_go_global_then_plain_then_strong(void **state OP_UNUSED)
{
	const struct op_symbol symbols[] = { { 1, 9, "a", .is_local = true },
					     { 1, 9, .name = "__b" },
					     { 1, 9, "c", .is_weak = true },
					     { 1, 9, .name = "d" } };
	assert_name(symbols, 2, 1, "__b");
	assert_name(symbols, 3, 1, "c");
	assert_name(symbols, 4, 1, "d");
}

static void symbols_in_any_order_are_all_found(void **state OP_UNUSED)
{
	for (int width = 8; width < 64; width += 5) {
		OP_SCOPED(op_symbols) symbols = { 0 };
		uint64_t addresses[500];
		for (size_t i = 0; i < OP_COUNT(addresses); i++) {
			addresses[i] = op_hash_pair(i, width) >> (64 - width) << 1;
			require(op_symbols_push(
				&symbols,
				(struct op_symbol){ addresses[i], UINT64_MAX, .name = "f" }));
		}
		op_symbols_finish(&symbols);
		for (size_t i = 0; i < OP_COUNT(addresses); i++) {
			const struct op_symbol *found = op_symbols_find(&symbols, addresses[i] + 1);
			require(found);
			assert_int_equal(found->address, addresses[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sized_symbol_ends_at_its_size_and_others_at_the_next),
		cmocka_unit_test(a_function_goes_on_after_one_inside_it),
		cmocka_unit_test(aliases_go_global_then_plain_then_strong),
		cmocka_unit_test(symbols_in_any_order_are_all_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
