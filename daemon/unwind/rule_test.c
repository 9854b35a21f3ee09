// The cache answers for whole rows. On this machine's libc, that must be what libdw says of each
// address.
#include "daemon/unwind/rule.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "daemon/source/perf_registers.h"
#include "libutil/testing.h"

#define PLACES 100
#define NEIGHBOURHOOD 600

static struct op_unwind_tables *load_libc(uint64_t *ret_code)
{
	Dl_info libc;
	require(dladdr(dlsym(RTLD_NEXT, "getopt_long"), &libc));
	OP_AUTO_FD int fd = open(libc.dli_fname, O_RDONLY | O_CLOEXEC);
	OP_SCOPED(op_elf) elf = { 0 };
	struct op_unwind_tables *tables;
	require(op_elf_open(&elf, fd));
	assert_ok(op_unwind_tables_load(&elf, fd, &tables));
	*ret_code = (char *)libc.dli_saddr - (char *)libc.dli_fbase;
	return tables;
}

static void describe(struct op_rule_cache *cache, const struct op_unwind_tables *tables,
		     uint64_t offset, struct op_buffer *out)
{
	const struct op_rule *rule = op_rule_cache_get(cache, op_perf_native_arch(), tables,
						       (struct op_rule_key){ .offset = offset });
	require(rule);
	op_buffer_printf(out, "kind %d", rule->kind);
	for (size_t i = 0; i <= rule->recipe_count; i++) {
		struct op_recipe recipe =
			i ? cache->recipes.items[rule->first_recipe + i - 1] : rule->cfa;
		// An expression's value is only its place in the cache.
		op_buffer_printf(out, ", %d %d %d %d", recipe.target, recipe.kind, recipe.base,
				 recipe.length ? recipe.length : recipe.value);
	}
}

static void a_rule_is_the_same_whatever_was_asked_before(void **state OP_UNUSED)
{
	uint64_t seed = 1, code, calls = 0;
	struct op_unwind_tables *tables = load_libc(&code);
	OP_SCOPED(op_rule_cache) used = { 0 };
	for (int place = 0; place < PLACES; place++) {
		uint64_t start = code - next_random(&seed) % (code / 2);
		for (int i = 0; i < NEIGHBOURHOOD / 4; i++) {
			uint64_t offset = start + next_random(&seed) % NEIGHBOURHOOD;
			OP_SCOPED(op_rule_cache) fresh = { 0 };
			OP_SCOPED(op_buffer) expected = { 0 };
			OP_SCOPED(op_buffer) found = { 0 };
			describe(&fresh, tables, offset, &expected);
			describe(&used, tables, offset, &found);
			assert_string_equal(op_buffer_text(&found), op_buffer_text(&expected));
			calls += fresh.rules.count && fresh.rules.items[0].kind == OP_RULE_CALL;
		}
	}
	assert_true(calls > PLACES * NEIGHBOURHOOD / 8);
	assert_true(used.by_address.count + used.by_block.count < calls / 2);
	op_unwind_tables_free(tables);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_is_the_same_whatever_was_asked_before),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
