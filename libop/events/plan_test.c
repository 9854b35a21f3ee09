#include "libop/events/plan.h"

#include <linux/perf_event.h>

#include "libop/events/rate.h"
#include "libutil/testing.h"

#define ATOM_TYPE 10
#define UNCORE_TYPE 11

static int only_software(const struct op_abilities *can OP_UNUSED,
			 const struct op_event *event OP_UNUSED, const struct op_encoding *encoding)
{
	return encoding->is_core ? ENOENT : 0;
}

// Its small cores have no precise form of event 0x11, and no ref-cycles.
static int with_counters(const struct op_abilities *can OP_UNUSED,
			 const struct op_event *event OP_UNUSED, const struct op_encoding *encoding)
{
	bool is_atom = strcmp(encoding->pmu, "cpu_atom") == 0;
	if (is_atom && encoding->type == PERF_TYPE_HARDWARE &&
	    encoding->config[0] == PERF_COUNT_HW_REF_CPU_CYCLES)
		return ENOENT;
	return is_atom && encoding->precise && encoding->config[0] == 0x11 ? EINVAL : 0;
}

static const struct op_abilities no_counters = { .source = "a test",
						 .use = OP_TO_SAMPLE,
						 .may_use_kernel = true,
						 .cpu_khz = 2000000,
						 .try_event = only_software };
static const struct op_abilities counters = { .source = "a test",
					      .use = OP_TO_SAMPLE,
					      .may_use_kernel = true,
					      .cpu_khz = 3000000,
					      .most_counter_rate = 100000,
					      .try_event = with_counters };

static void put_file(const char *dir, const char *name, const char *text)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", dir, name);
	require(path);
	OP_AUTO_FREE char *parent = strndup(path, op_base_name(path) - path - 1);
	assert_ok(op_make_directories(parent, 0755));
	assert_ok(op_replace_file(path, text, strlen(text), 0644));
}

// A hybrid CPU, in the form of the kernel's Documentation/ABI/testing/sysfs-bus-event_source-*.
static int make_sysfs(void **state)
{
	static const char *const files[][2] = {
		{ "cpu_core/type", "4\n" },
		{ "cpu_core/cpus", "0-3,8\n" },
		{ "cpu_core/caps/max_precise", "3\n" },
		{ "cpu_core/format/event", "config:0-7,32-35\n" },
		{ "cpu_core/format/umask", "config:8-15\n" },
		{ "cpu_core/format/inv", "config:23\n" },
		{ "cpu_core/format/ldlat", "config1:0-15\n" },
		{ "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
		{ "cpu_core/events/slots", "event=0x00,umask=0x4\n" },
		{ "cpu_core/events/slots.scale", "2\n" },
		{ "cpu_core/events/open", "event=0x1,umask=?\n" },
		{ "cpu_atom/type", "10\n" },
		{ "cpu_atom/cpus", "4-7\n" },
		{ "cpu_atom/caps/max_precise", "3\n" },
		{ "cpu_atom/format/event", "config:0-7\n" },
		{ "cpu_atom/format/umask", "config:8-15\n" },
		{ "cpu_atom/events/mem-loads", "event=0xd0,umask=0x5\n" },
		{ "power/type", "11\n" },
		{ "power/cpumask", "0\n" },
		{ "power/format/event", "config:0-7\n" },
		{ "power/events/energy-pkg", "event=0x02\n" },
		{ "power/events/energy-pkg.scale", "0.25\n" },
		{ "power/events/energy-pkg.unit", "Joules\n" },
	};
	char *dir = strdup("/tmp/plan_test.XXXXXX");
	require(dir && mkdtemp(dir));
	for (size_t i = 0; i < OP_COUNT(files); i++)
		put_file(dir, files[i][0], files[i][1]);
	*state = dir;
	return 0;
}

static int remove_sysfs(void **state)
{
	assert_ok(op_remove_tree(AT_FDCWD, *state));
	free(*state);
	return 0;
}

static void gather(void *said, const char *line)
{
	op_buffer_printf(said, "%s\n", line);
}

// The CPU is newer than libpfm4, so it has no tables. `said` may be NULL.
static struct op_error *plan(void **state, const char *list, const struct op_abilities *can,
			     struct op_event_setups *ret, struct op_buffer *said)
{
	struct op_event_specs specs = { 0 };
	OP_SCOPED(op_catalog) catalog = { .pmu_dir = *state, .has_tables = true };
	OP_TRY(op_event_specs_add(&specs, list));
	OP_TRY(op_plan_events(&specs, &catalog, can, ret));
	op_announce_plan(&specs, ret, can,
			 said ? &(struct op_notices){ .say = gather, .context = said } : NULL);
	return NULL;
}

static struct op_event_setup planned(void **state, const char *spec, const struct op_abilities *can)
{
	struct op_event_setups setups;
	assert_ok(plan(state, spec, can, &setups, NULL));
	return setups.items[0];
}

static void a_spec_is_read_in_any_case_and_base(void **state)
{
	struct op_event event = planned(state, " cpu_clock : 0x40000 :0:0:1", &no_counters).event;
	assert_string_equal(event.name, "CPU_CLOCK");
	assert_int_equal(event.count, 0x40000);
	assert_true(event.user && !event.kernel);
}

static void a_bad_spec_is_refused_by_its_field(void **state)
{
	const char *const cases[][2] = {
		{ "DATA_MEM_REF:1000", "no event named \"DATA_MEM_REF\"" },
		{ "CPU_CLOCK:0", "count cannot be \"0\"" },
		{ "CPU_CLOCK:-5", "count cannot be \"-5\"" },
		{ "CPU_CLOCK:100000:7", "no unit mask \"7\"" },
		{ "CPU_CLOCK:100000:0:2", "kernel field" },
		{ "CPU_CLOCK:100000:0:0:0", "neither" },
		{ "CPU_CLOCK:100000:0:1:1:1", "more than 5 fields" },
		{ "cycles:100000,CPU_CYCLES:100000", "repeats" },
		{ " ", "empty" },
		{ ":1000", "no name" },
		{ "page faults", "cannot hold" },
		{ "cpu/event=0x3c", "pmu/terms/" },
		{ "cpu_atom/event=0x100/", "only 8 bits" },
		{ "cpu/ldlat=3/", "cpu_atom has no event or field \"ldlat\"" },
		{ "open", "needs a value for umask" },
		{ "slots.scale", "no event named" },
		{ "INST_RETIRED:1000:2", "another CPU's event" },
		{ "RETIRED_UOPS:1000", "no event like the original's" },
	};
	struct op_event_setups setups;
	for (size_t i = 0; i < OP_COUNT(cases); i++)
		assert_refused(plan(state, cases[i][0], &counters, &setups, NULL), cases[i][1]);
}

static void cycles_become_the_timer_at_the_same_rate_up_to_10_khz(void **state)
{
	struct op_event event =
		planned(state, "GLOBAL_POWER_EVENTS:533333:1:1:1", &no_counters).event;
	assert_int_equal(event.kind, OP_EVENT_TIMER);
	assert_int_equal(event.count, 533333 / 2);
	assert_true(op_event_answers_to(&event, "cpu_clk_unhalted") &&
		    op_event_answers_to(&event, "cpu-clock"));
	event = planned(state, "CPU_CLK_UNHALTED:6000", &no_counters).event;
	assert_in_range(event.count, 100000, 102000);
	event = planned(state, "CPU_CLOCK:20000", &no_counters).event;
	assert_int_equal(event.count, 20000);
	assert_false(op_event_answers_to(&event, "cycles"));
}

static void no_other_name_of_the_originals_becomes_the_timer(void **state)
{
	const char *const cycles = "CPU_CLK_UNHALTED GLOBAL_POWER_EVENTS CPU_CYCLES CPU_CLK ONE";
	for (size_t i = 0; op_original_event_name_at(i); i++) {
		const char *names = op_original_event_name_at(i)->names;
		struct op_event_setups setups;
		for (struct op_word name; op_next_word(&names, &name);) {
			OP_AUTO(op_error) *err =
				plan(state, name.text, &no_counters, &setups, NULL);
			assert_int_equal(!err, op_has_word(cycles, name.text));
		}
	}
}

static void cycles_stay_cycles_where_there_are_counters(void **state)
{
	struct op_abilities can = counters;
	can.may_use_kernel = false;
	struct op_event event = planned(state, "default", &can).event;
	assert_int_equal(event.kind, OP_EVENT_CYCLES);
	assert_in_range((uint64_t)op_event_rate(&event, can.cpu_khz), 2140, 2170);
	assert_false(event.kernel);
}

static void the_default_period_is_drawn_afresh_and_never_round(void **state)
{
	uint64_t first = planned(state, "default", &no_counters).event.count;
	bool varies = false;
	for (int i = 0; i < 200; i++) {
		uint64_t count = planned(state, "default", &no_counters).event.count;
		assert_in_range(count, 462000, 466000);
		// One turn on a busy CPU has samples in every tenth of a cycle of 1 ms.
		unsigned int tenths = 0;
		for (uint64_t sample = 0; sample < 13; sample++)
			tenths |= 1U << sample * count % 1000000 / 100000;
		assert_int_equal(tenths, 0x3ff);
		varies |= count != first;
	}
	assert_true(varies);
}

static void two_specs_that_come_to_one_event_are_refused(void **state)
{
	struct op_event_setups setups;
	assert_refused(plan(state, "CPU_CLOCK:500000,cycles:1000000", &no_counters, &setups, NULL),
		       "same event");
}

static void an_old_script_runs_with_its_counts_raised_and_is_told(void **state)
{
	struct op_event_setups setups;
	OP_SCOPED(op_buffer) said = { 0 };
	assert_ok(plan(state, "BR_MISS_PRED_RETIRED:500,BR_INST_RETIRED:500", &counters, &setups,
		       &said));
	assert_int_equal(setups.items[0].encodings[0].config[0], PERF_COUNT_HW_BRANCH_MISSES);
	assert_int_equal(setups.items[1].encodings[0].config[0], PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	for (size_t i = 0; i < setups.count; i++)
		assert_in_range((uint64_t)op_event_rate(&setups.items[i].event, counters.cpu_khz),
				9000, 10000);
	assert_true(op_event_answers_to(&setups.items[0].event, "branch-misses"));
	assert_false(op_event_answers_to(&setups.items[1].event, "branch-misses"));
	assert_non_null(
		strstr(op_buffer_text(&said), "counting branch-misses, which means the same"));
	assert_non_null(
		strstr(op_buffer_text(&said), "BR_INST_RETIRED:500 would take more samples"));
}

static void a_count_is_kept_unless_it_is_known_to_be_too_low(void **state)
{
	assert_int_equal(planned(state, "CPU_CLK_UNHALTED:100000", &counters).event.count, 100000);
	assert_int_equal(planned(state, "r01c1:500", &counters).event.count, 500);
	assert_int_equal(planned(state, "page-faults:1", &counters).event.count, 1);
	assert_in_range(planned(state, "r01c1:499", &counters).event.count, 500, 400000);
	struct op_abilities slow = counters;
	slow.most_counter_rate = 1000;
	const char *const specs[] = { "cycles:100000", "cycles" };
	for (size_t i = 0; i < OP_COUNT(specs); i++) {
		struct op_event event = planned(state, specs[i], &slow).event;
		assert_in_range((uint64_t)op_event_rate(&event, slow.cpu_khz), 800, 1000);
	}
}

static void each_kind_of_core_gets_its_own_encoding(void **state)
{
	struct op_event_setup setup = planned(state, "MEM-LOADS:10007", &counters);
	const struct op_encoding *big = op_encoding_on(&setup, 8),
				 *small = op_encoding_on(&setup, 4);
	require(big && small);
	assert_true(big->type == 4 && big->config[0] == 0x01cd && big->config[1] == 3);
	assert_true(small->type == ATOM_TYPE && small->config[0] == 0x05d0 && !small->config[1]);
	assert_false(setup.is_partial);
	setup = planned(state, "r3c", &counters);
	assert_true(setup.encodings[0].type == ATOM_TYPE && setup.encodings[1].type == 4);
}

static void an_event_that_one_kind_of_core_lacks_gets_a_warning(void **state)
{
	const char *const specs[] = { "slots", "ref-cycles", "cpu_core/event=1/" };
	for (size_t i = 0; i < OP_COUNT(specs); i++) {
		struct op_event_setups setups;
		OP_SCOPED(op_buffer) said = { 0 };
		assert_ok(plan(state, specs[i], &counters, &setups, &said));
		assert_true(op_encoding_on(setups.items, 3) && !op_encoding_on(setups.items, 4));
		assert_non_null(strstr(op_buffer_text(&said), "only on the cpu_core cores"));
	}
}

static void fields_go_to_the_bits_that_sysfs_names(void **state)
{
	struct op_event_setups setups;
	assert_ok(plan(state,
		       "cpu_core/event=0x1d0, umask=2, "
		       "inv/,cpu_core/open,umask=7/,cpu_core/mem-loads,ldlat=30/",
		       &counters, &setups, NULL));
	assert_int_equal(setups.count, 3);
	assert_int_equal(setups.items[0].encodings[0].config[0], 0x1008002d0);
	assert_int_equal(setups.items[1].encodings[0].config[0], 0x0701);
	assert_int_equal(setups.items[2].encodings[0].config[1], 30);
	struct op_event_setup power = planned(state, "power/energy-pkg/", &counters);
	assert_true(power.encodings[0].type == UNCORE_TYPE && power.encodings[0].is_shared &&
		    !power.is_partial);
	assert_true(op_encoding_on(&power, 0) && !op_encoding_on(&power, 1));
	assert_non_null(strstr(power.event.description, "in units of 0.25 Joules"));
}

static void addresses_are_precise_where_they_can_be_and_no_stack_is_taken(void **state)
{
	struct op_event_setup setup = planned(state, "r11", &counters);
	assert_true(op_encoding_on(&setup, 0)->precise == 2 &&
		    op_encoding_on(&setup, 4)->precise == 0);
	struct op_abilities with_stacks = counters;
	with_stacks.use = OP_TO_SAMPLE_STACKS;
	assert_int_equal(planned(state, "r12", &with_stacks).encodings[0].precise, 0);
}

static void any_text_is_refused_or_survives_being_saved(void **state)
{
	const char *const parts[] = { "cycles", "faults", "r3c",  "cpu_core", "slots", "event=",
				      "umask=", "/",	  "/",	  ",",	      ":",     ":",
				      "0",	"1",	  "0x10", "999",      " ",     "\\",
				      ".",	"+",	  "?",	  "\xff" };
	uint64_t seed = 5;
	size_t accepted = 0;
	for (int round = 0; round < 3000; round++) {
		OP_SCOPED(op_buffer) text = { 0 };
		for (uint64_t left = 1 + next_random(&seed) % 6; left; left--)
			op_buffer_printf(&text, "%s", parts[next_random(&seed) % OP_COUNT(parts)]);
		struct op_event_specs specs = { 0 }, again = { 0 };
		OP_AUTO(op_error) *err = op_event_specs_add(&specs, op_buffer_text(&text));
		if (err) {
			assert_non_null(err->remedy);
			continue;
		}
		struct op_event_setups setups;
		OP_AUTO(op_error) *refusal =
			plan(state, op_buffer_text(&text), &counters, &setups, NULL);
		assert_true(!refusal || refusal->remedy);
		accepted += !refusal;
		OP_SCOPED(op_buffer) saved = { 0 };
		op_event_spec_format(specs.items, &saved);
		assert_ok(op_event_specs_add(&again, op_buffer_text(&saved)));
		assert_true(again.count == 1 && again.items[0].count == specs.items[0].count);
		assert_string_equal(again.items[0].name, specs.items[0].name);
	}
	assert_in_range(accepted, 50, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spec_is_read_in_any_case_and_base),
		cmocka_unit_test(a_bad_spec_is_refused_by_its_field),
		cmocka_unit_test(cycles_become_the_timer_at_the_same_rate_up_to_10_khz),
		cmocka_unit_test(no_other_name_of_the_originals_becomes_the_timer),
		cmocka_unit_test(cycles_stay_cycles_where_there_are_counters),
		cmocka_unit_test(the_default_period_is_drawn_afresh_and_never_round),
		cmocka_unit_test(two_specs_that_come_to_one_event_are_refused),
		cmocka_unit_test(an_old_script_runs_with_its_counts_raised_and_is_told),
		cmocka_unit_test(a_count_is_kept_unless_it_is_known_to_be_too_low),
		cmocka_unit_test(each_kind_of_core_gets_its_own_encoding),
		cmocka_unit_test(an_event_that_one_kind_of_core_lacks_gets_a_warning),
		cmocka_unit_test(fields_go_to_the_bits_that_sysfs_names),
		cmocka_unit_test(addresses_are_precise_where_they_can_be_and_no_stack_is_taken),
		cmocka_unit_test(any_text_is_refused_or_survives_being_saved),
	};
	return cmocka_run_group_tests(tests, make_sysfs, remove_sysfs);
}
