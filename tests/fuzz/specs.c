// What people type, a word to a line: profile specs, events, times, lengths of time and sizes.
#include "libop/events/plan.h"
#include "libop/keep.h"
#include "libutil/file.h"
#include "pp/profile/spec.h"
#include "tests/fuzz/fuzz.h"

#define NOW (UINT64_C(1700000000) * OP_SECOND)

static void try_quantities(const char *word)
{
	uint64_t value, again;
	if (op_parse_duration(word, &value)) {
		op_duration_text(value);
		FUZZ_CHECK(op_parse_duration(op_exact_duration_text(value).text, &again) &&
			   again == value);
	}
	if (op_parse_size(word, &value))
		FUZZ_CHECK(op_parse_size(op_exact_size_text(value).text, &again) && again == value);
	struct op_keep keep, kept;
	if (fuzz_ok(op_parse_keep(word, &keep)))
		FUZZ_CHECK(fuzz_ok(op_parse_keep(op_keep_text(keep).text, &kept)) &&
			   kept.size == keep.size && kept.age == keep.age);
	struct op_time_range range;
	fuzz_ok(op_parse_time_range(word, NULL, NOW, &range));
	fuzz_ok(op_parse_time_range("09:00", word, NOW, &range));
}

static void try_profile_spec(const struct op_strings *words)
{
	OP_SCOPED(op_strings) first = { 0 };
	OP_SCOPED(op_strings) second = { 0 };
	OP_SCOPED(op_spec) spec = { 0 };
	bool has_sides =
		op_spec_is_differential(words) && fuzz_ok(op_spec_split(words, &first, &second));
	fuzz_ok(op_spec_parse(&spec, has_sides ? &first : words));
}

static int open_any(const struct op_abilities *can OP_UNUSED,
		    const struct op_event *event OP_UNUSED,
		    const struct op_encoding *encoding OP_UNUSED)
{
	return 0;
}

static void make_pmu(const struct fuzz_input *input)
{
	static const char *const files[][2] = {
		{ "cpu/type", "4\n" },
		{ "cpu/format/event", "config:0-7,32-35\n" },
		{ "cpu/format/umask", "config:8-15\n" },
		{ "cpu/format/ldlat", "config1:0-15\n" },
		{ "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
	};
	for (size_t i = 0; i < OP_COUNT(files); i++)
		free(fuzz_put(input, files[i][0], fuzz_bytes_of(files[i][1])));
}

static void try_events(const struct fuzz_input *input, const char *list)
{
	static const struct op_abilities can = { .source = "a test",
						 .use = OP_TO_SAMPLE,
						 .may_use_kernel = true,
						 .cpu_khz = 3000000,
						 .most_counter_rate = 100000,
						 .try_event = open_any };
	struct op_event_specs specs = { 0 };
	if (!fuzz_ok(op_event_specs_add(&specs, list)))
		return;
	if (strchr(list, '/'))
		make_pmu(input);
	OP_SCOPED(op_catalog) catalog = { .pmu_dir = input->dir, .has_tables = true };
	struct op_event_setups setups;
	if (fuzz_ok(op_plan_events(&specs, &catalog, &can, &setups)))
		op_announce_plan(&specs, &setups, &can, &fuzz_notices);
}

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FREE char *text = fuzz_text(input->bytes);
	OP_SCOPED(op_strings) words = { 0 };
	char *rest = text;
	do
		FUZZ_CHECK(op_strings_add(&words, strsep(&rest, "\n")));
	while (rest);
	if (input->variant == 0)
		try_profile_spec(&words);
	else if (input->variant == 1)
		try_quantities(text);
	else
		try_events(input, text);
}

const struct fuzz_target fuzz_specs = { "specs", 3, run };
