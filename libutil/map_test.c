#include "libutil/map.h"

#include "libutil/testing.h"

#define KEYS 300

// Few hash values, so that probes run long and wrap round the table's end.
static uint64_t crowded_hash(uint64_t key)
{
	return UINT64_MAX - key % 7;
}

OP_DEFINE_MAP(crowded_map, uint64_t, uint64_t, crowded_hash, op_equal_u64)

static void a_map_agrees_with_an_array_through_random_changes(void **state OP_UNUSED)
{
	uint64_t seed = 1, expected[KEYS] = { 0 };
	OP_SCOPED(crowded_map) map = { 0 };
	for (int round = 0; round < 3000; round++) {
		uint64_t key = next_random(&seed) % KEYS;
		expected[key] = next_random(&seed) % 3 ? next_random(&seed) + 1 : 0;
		if (expected[key])
			require(crowded_map_put(&map, key, expected[key]));
		else
			crowded_map_remove(&map, key);

		size_t count = 0;
		for (key = 0; key < KEYS; key++) {
			const uint64_t *value = crowded_map_find(&map, key);
			assert_int_equal(value ? *value : 0, expected[key]);
			count += expected[key] != 0;
		}
		assert_int_equal(map.count, count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		a_map_agrees_with_an_array_through_random_changes) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
