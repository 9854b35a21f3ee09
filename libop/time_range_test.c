#include "libop/time_range.h"

#include "libop/keep.h"
#include "libutil/testing.h"

// Saturday 2026-12-26 10:00:00 in central Europe.
#define NOW (UINT64_C(1798275600) * OP_SECOND)

static int enter_central_europe(void **state OP_UNUSED)
{
	return setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
}

static void assert_range(const char *since, const char *until, const char *start, const char *end)
{
	struct op_time_range range;
	assert_ok(op_parse_time_range(since, until, NOW, &range));
	assert_string_equal(op_date_of(range.since.wall).text, start);
	if (until)
		assert_string_equal(op_date_of(range.until.wall).text, end);
}

static void assert_bad(const char *since, const char *until, const char *cause)
{
	assert_refused(op_parse_time_range(since, until, NOW, &(struct op_time_range){ 0 }), cause);
}

static void a_time_is_taken_as_people_type_it(void **state OP_UNUSED)
{
	static const char *const forms[] = {
		"2026-12-25 14:00",
		" 2026-12-25  14:00:00\r",
		"2026-12-25T14:00",
		"2026-12-25t13:00z",
		"2026-12-25T13:00:00.000Z",
		"2026-12-25T08:00-05:00",
		"2026-12-25 18:30 +0530",
		"20261225T130000Z",
		"2026/12/25 14:00 CET",
		"2026-12-25 13:00 utc",
		"14:00",
		"2pm",
		"2:00 PM",
		"Yesterday 14:00",
		"14:00 yesterday",
		"Dec 25 14:00:00",
		"25 December 2026, 14:00",
		"Fri Dec 25 13:00:00 UTC 2026",
		"Fri, 25 Dec 2026 14:00:00 +0100",
		"@1798203600",
		"20h",
		"-20h",
		"now-20h",
		"20 HOURS AGO",
		"1200 min ago",
		"72000s",
		"19h60m",
		"19.5 hours 30 minutes ago",
	};
	for (size_t i = 0; i < OP_COUNT(forms); i++)
		assert_range(forms[i], NULL, "2026-12-25 14:00:00", NULL);
	assert_range("today", "now", "2026-12-26 00:00:00", "2026-12-26 10:00:00");
	assert_range("Dec 31", "an hour ago", "2025-12-31 00:00:00", "2026-12-26 09:00:00");
	assert_range("2026-07-01T12:00Z", NULL, "2026-07-01 14:00:00", NULL);
}

static void a_time_of_day_takes_its_date_from_the_other_end(void **state OP_UNUSED)
{
	assert_range("9:55", "10:05", "2026-12-26 09:55:00", "2026-12-26 10:05:00");
	assert_range("23:50", "00:10", "2026-12-25 23:50:00", "2026-12-26 00:10:00");
	assert_range("2026-01-31 23:50", "0:10", "2026-01-31 23:50:00", "2026-02-01 00:10:00");
	assert_range("8:00", "2026-12-20 22:00", "2026-12-20 08:00:00", "2026-12-20 22:00:00");
	assert_range("23:00", "2026-12-20", "2026-12-19 23:00:00", "2026-12-20 00:00:00");
}

static void what_is_ambiguous_or_reversed_is_named_so(void **state OP_UNUSED)
{
	assert_bad("10", NULL, "ambiguous: it has no unit");
	assert_bad("11/12/2026", NULL, "ambiguous: the day or the month");
	assert_bad("2026-12-25 14:00 IST", NULL, "ambiguous: only UTC");
	assert_bad("2026-10-25 02:30", NULL, "ambiguous: it came twice");
	assert_bad("2026-03-29 02:30", NULL, "not a local time");
	assert_bad("2026-02-30", NULL, "not in the calendar");
	assert_bad("9:05", "9:00", "reversed");
	assert_bad("5 min ago", "10 min ago", "reversed");
	assert_bad("2026-12-25", "2026-12-25", "empty");
	static const char *const nonsense[] = { "25:00", "14:60", "soon",
						"ago",	 "1e3s",  "99999999999 years",
						"@",	 "Friday" };
	for (size_t i = 0; i < OP_COUNT(nonsense); i++)
		assert_bad(nonsense[i], NULL, "is not a time");

	struct op_time_range range;
	assert_ok(op_parse_time_range("2026-10-25 02:30 CEST", "2026-10-25 02:30 +01:00", NOW,
				      &range));
	assert_int_equal(range.until.wall - range.since.wall, OP_HOUR);
}

static void a_limit_is_a_size_or_an_age(void **state OP_UNUSED)
{
	static const char *const forms[][2] = {
		{ "500M", "500M" },   { "1gb", "1G" },	    { " 1.5 GiB ", "1536M" },
		{ "1g", "1G" },	      { "7d", "7d" },	    { "1 week", "7d" },
		{ "90min", "90min" }, { "1h30m", "90min" }, { "2D, 500mb", "500M,2d" },
		{ "ALL", "all" },
	};
	struct op_keep keep;
	for (size_t i = 0; i < OP_COUNT(forms); i++) {
		assert_ok(op_parse_keep(forms[i][0], &keep));
		assert_string_equal(op_keep_text(keep).text, forms[i][1]);
	}
	assert_refused(op_parse_keep("30m", &keep), "ambiguous");
	assert_refused(op_parse_keep("500", &keep), "ambiguous");
	assert_refused(op_parse_keep("0G", &keep), "next to nothing");
	assert_refused(op_parse_keep("1G,2G", &keep), "two sizes");
	assert_refused(op_parse_keep("-1G", &keep), "cannot be");
	assert_refused(op_parse_keep("", &keep), "cannot be");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_time_is_taken_as_people_type_it),
		cmocka_unit_test(a_time_of_day_takes_its_date_from_the_other_end),
		cmocka_unit_test(what_is_ambiguous_or_reversed_is_named_so),
		cmocka_unit_test(a_limit_is_a_size_or_an_age),
	};
	return cmocka_run_group_tests(tests, enter_central_europe, NULL);
}
