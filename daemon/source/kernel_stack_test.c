#include "daemon/source/kernel_stack.h"

#include "libutil/testing.h"

// Each is an address in the middle of some code.
enum {
	WORK = 50,
	SYSCALL = 110,
	FAULT = 130,
	INTERRUPT = 150,
	SOFTIRQ = 210,
	LEAVING = 310,
	FORKED = 410
};

static const struct op_kernel_layout layout = {
	.entry = { 100, 200 },
	.landmarks = { { { 140, 160 }, OP_SERVES_HARDIRQ },
		       { { 200, 220 }, OP_SERVES_SOFTIRQ },
		       { { 300, 320 }, OP_LEAVES_INTERRUPT },
		       { { 400, 420 }, OP_STARTS_STACK } },
	.landmark_count = 4,
};

// `chain` ends in 0.
static struct op_sample examine(enum op_interrupt told, const uint64_t *chain)
{
	struct op_sample sample = { .in_kernel = true,
				    .interrupt = told,
				    .has_user_state = true,
				    .kernel_chain.data = (const uint8_t *)chain };
	while (chain[sample.kernel_chain.count])
		sample.kernel_chain.count++;
	op_examine_kernel_stack(&layout, &sample);
	return sample;
}

static void expect(enum op_interrupt interrupt, size_t frames, const uint64_t *chain)
{
	struct op_sample sample = examine(OP_NO_INTERRUPT, chain);
	assert_int_equal(sample.interrupt, interrupt);
	assert_int_equal(sample.kernel_chain.count, frames);
	assert_int_equal(sample.has_user_state, !interrupt);
	assert_false(sample.kernel_chain_is_cut);
}

static void the_innermost_interrupt_is_the_root(void **state OP_UNUSED)
{
	expect(OP_HARDIRQ, 2, (uint64_t[]){ WORK, INTERRUPT, WORK, SYSCALL, 0 });
	expect(OP_SOFTIRQ, 2, (uint64_t[]){ WORK, SOFTIRQ, WORK, INTERRUPT, WORK, SYSCALL, 0 });
	expect(OP_HARDIRQ, 2, (uint64_t[]){ WORK, INTERRUPT, WORK, SOFTIRQ, INTERRUPT, 0 });
}

static void faults_and_the_way_back_from_an_interrupt_are_the_tasks(void **state OP_UNUSED)
{
	expect(OP_NO_INTERRUPT, 2, (uint64_t[]){ WORK, FAULT, 0 });
	expect(OP_NO_INTERRUPT, 3, (uint64_t[]){ WORK, LEAVING, INTERRUPT, 0 });
	expect(OP_SOFTIRQ, 4, (uint64_t[]){ LEAVING, INTERRUPT, WORK, SOFTIRQ, SYSCALL, 0 });
	expect(OP_HARDIRQ, 4, (uint64_t[]){ LEAVING, FAULT, WORK, INTERRUPT, 0 });
}

static void without_its_handler_an_interrupt_ends_at_an_entry_or_is_cut(void **state OP_UNUSED)
{
	struct op_sample sample = examine(OP_SOFTIRQ, (uint64_t[]){ WORK, WORK, 0 });
	assert_int_equal(sample.interrupt, OP_SOFTIRQ);
	assert_true(sample.kernel_chain_is_cut);
	sample = examine(OP_HARDIRQ, (uint64_t[]){ WORK, FAULT, WORK, SYSCALL, 0 });
	assert_int_equal(sample.kernel_chain.count, 2);
	assert_false(sample.kernel_chain_is_cut);
}

static void a_stack_that_does_not_lead_back_to_user_mode_is_cut(void **state OP_UNUSED)
{
	assert_true(
		examine(OP_NO_INTERRUPT, (uint64_t[]){ WORK, WORK, WORK, 0 }).kernel_chain_is_cut);
	expect(OP_NO_INTERRUPT, 3, (uint64_t[]){ WORK, WORK, FORKED, 0 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_innermost_interrupt_is_the_root),
		cmocka_unit_test(faults_and_the_way_back_from_an_interrupt_are_the_tasks),
		cmocka_unit_test(without_its_handler_an_interrupt_ends_at_an_entry_or_is_cut),
		cmocka_unit_test(a_stack_that_does_not_lead_back_to_user_mode_is_cut),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
