#include "libop/event.h"

#include "libop/event_plan.h"
#include "libutil/testing.h"

static const struct op_abilities no_counters = { .may_sample_kernel = true, .cpu_khz = 2000000 };

static struct op_event planned(const char *spec, const struct op_abilities *can)
{
	struct op_event_specs specs = { 0 };
	struct op_events events;
	assert_ok(op_event_specs_add(&specs, spec));
	assert_ok(op_plan_events(&specs, can, &events));
	return events.items[0];
}

static void a_spec_is_read_in_any_case_and_base(void **state OP_UNUSED)
{
	struct op_event event = planned(" cpu_clock : 0x40000 :0:0:1", &no_counters);
	assert_string_equal(event.name, "CPU_CLOCK");
	assert_int_equal(event.count, 0x40000);
	assert_true(event.user && !event.kernel);
}

static void a_bad_spec_is_refused_by_its_field(void **state OP_UNUSED)
{
	const char *const cases[][2] = {
		{ "DATA_MEM_REFS:1000", "no event named \"DATA_MEM_REFS\"" },
		{ "CPU_CLOCK:0", "count cannot be \"0\"" },
		{ "CPU_CLOCK:9999", "count cannot be \"9999\"" },
		{ "CPU_CLOCK:-5", "count cannot be \"-5\"" },
		{ "CPU_CLOCK:100000:7", "no unit mask \"7\"" },
		{ "CPU_CLOCK:100000:0:2", "kernel field" },
		{ "CPU_CLOCK:100000:0:0:0", "neither" },
		{ "CPU_CLOCK:100000:0:1:1:1", "more than 5 fields" },
		{ "cycles:100000,CPU_CYCLES:100000", "repeats" },
		{ " ", "empty" },
	};
	for (size_t i = 0; i < OP_COUNT(cases); i++)
		assert_refused(op_event_specs_add(&(struct op_event_specs){ 0 }, cases[i][0]),
			       cases[i][1]);
}

static void cycles_become_the_timer_at_the_same_rate_up_to_10_khz(void **state OP_UNUSED)
{
	struct op_event event = planned("GLOBAL_POWER_EVENTS:533333:1:1:1", &no_counters);
	assert_int_equal(event.kind, OP_EVENT_TIMER);
	assert_int_equal(event.count, 533333 / 2);
	assert_true(op_event_answers_to(&event, "cpu_clk_unhalted") &&
		    op_event_answers_to(&event, "cpu-clock"));
	event = planned("CPU_CLK_UNHALTED:6000", &no_counters);
	assert_in_range(event.count, 100000, 102000);
	event = planned("CPU_CLOCK:20000", &no_counters);
	assert_int_equal(event.count, 20000);
	assert_false(op_event_answers_to(&event, "cycles"));
}

static void cycles_stay_cycles_where_there_are_counters(void **state OP_UNUSED)
{
	struct op_abilities can = { .has_counters = true, .cpu_khz = 3000000 };
	struct op_event event = planned("default", &can);
	assert_int_equal(event.kind, OP_EVENT_CYCLES);
	assert_in_range((uint64_t)op_event_rate(&event, can.cpu_khz), 1900, 2100);
	assert_false(event.kernel);
}

static void the_default_period_is_drawn_afresh_and_never_round(void **state OP_UNUSED)
{
	uint64_t first = planned("default", &no_counters).count;
	bool varies = false;
	for (int i = 0; i < 200; i++) {
		uint64_t count = planned("default", &no_counters).count;
		assert_in_range(count, 484000, 516000);
		assert_not_in_range(count, 495100, 504900);
		varies |= count != first;
	}
	assert_true(varies);
}

static void two_specs_that_come_to_one_event_are_refused(void **state OP_UNUSED)
{
	struct op_event_specs specs = { 0 };
	struct op_events events;
	assert_ok(op_event_specs_add(&specs, "CPU_CLOCK:500000,cycles:1000000"));
	assert_refused(op_plan_events(&specs, &no_counters, &events), "same event");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spec_is_read_in_any_case_and_base),
		cmocka_unit_test(a_bad_spec_is_refused_by_its_field),
		cmocka_unit_test(cycles_become_the_timer_at_the_same_rate_up_to_10_khz),
		cmocka_unit_test(cycles_stay_cycles_where_there_are_counters),
		cmocka_unit_test(the_default_period_is_drawn_afresh_and_never_round),
		cmocka_unit_test(two_specs_that_come_to_one_event_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
