#include "libop/daemonrc.h"

#include "libutil/testing.h"

static char *normal_form(const char *text)
{
	OP_SCOPED(op_settings) settings = { 0 };
	OP_SCOPED(op_buffer) out = { 0 };
	assert_ok(op_daemonrc_parse("rc", text, &settings));
	op_daemonrc_format(&settings, &out);
	return strdup(op_buffer_text(&out));
}

static void a_file_as_people_save_it_reads_as_a_clean_one(void **state OP_UNUSED)
{
	OP_AUTO_FREE char *clean =
		normal_form("SESSION_DIR=/a "
			    "b\nCHOSEN_EVENTS_0=CPU_CLOCK:50000:0:1:1\nNR_CHOSEN=1\nSEPARATE_LIB="
			    "1\nSEPARATE_KERNEL=1\nCALLGRAPH=all\n");
	OP_AUTO_FREE char *messy =
		normal_form("\xef\xbb\xbf# mine\r\n\r\n  callgraph = ALL \r\nSession_Dir=\"/a "
			    "b\"\r\nSEPARATE_KERNEL='1'\r\nchosen_events_0=CPU_CLOCK:"
			    "50000\r\nXENIMAGE=none\r\nVMLINUX=");
	assert_string_equal(messy, clean);
	OP_AUTO_FREE char *commented =
		normal_form("SESSION_DIR=/a b # big disk\rCHOSEN_EVENTS_0='CPU_CLOCK:50000' # "
			    "fast\rSEPARATE_KERNEL=1\rCALLGRAPH=all\r");
	assert_string_equal(commented, clean);
	assert_non_null(strstr(clean, "SESSION_DIR=/a b\n"));
	assert_non_null(strstr(clean, "CALLGRAPH=all\n"));
}

static void a_bad_line_is_named_by_its_number(void **state OP_UNUSED)
{
	const char *const cases[][2] = {
		{ "\nCALLGRAPH=deep\n", "rc, line 2: the call-graph depth cannot be \"deep\"" },
		{ "CALLGRAF=1\n", "line 1: there is no setting CALLGRAF" },
		{ "just words\n", "line 1: \"just words\" is not KEY=value" },
		{ "SEPARATE_CPU=yes\n", "SEPARATE_CPU cannot be" },
		{ "CHOSEN_EVENTS_0=CPU_CLOCK:often\n", "line 1: bad event" },
		{ "CHOSEN_EVENTS_99=CPU_CLOCK\n", "number cannot be" },
		{ "NR_CHOSEN=2\nCHOSEN_EVENTS_0=CPU_CLOCK\n", "NR_CHOSEN is 2" },
		{ "XENIMAGE=/boot/xen\n", "XENIMAGE has no meaning" },
	};
	for (size_t i = 0; i < OP_COUNT(cases); i++) {
		OP_SCOPED(op_settings) settings = { 0 };
		assert_refused(op_daemonrc_parse("rc", cases[i][0], &settings), cases[i][1]);
	}
}

static void a_comment_after_a_quoted_value_may_hold_quotes(void **state OP_UNUSED)
{
	const char *const cases[][2] = {
		{ "SESSION_DIR=\"/a b\" # the \"big\" disk", "/a b" },
		{ "SESSION_DIR='/a # b' # Ann's disk", "/a # b" },
		{ "SESSION_DIR=\"/a\\\" # b\" # a 3.5\"", "/a\" # b" },
	};
	for (size_t i = 0; i < OP_COUNT(cases); i++) {
		OP_SCOPED(op_settings) settings = { 0 };
		assert_ok(op_daemonrc_parse("rc", cases[i][0], &settings));
		assert_string_equal(settings.session_dir, cases[i][1]);
	}
}

static void any_path_survives_being_saved(void **state OP_UNUSED)
{
	const char alphabet[] = "a \t\n\r\"'\\n#=,$\xff";
	uint64_t seed = 7;
	for (int round = 0; round < 2000; round++) {
		char path[24] = "/no-such-dir/";
		for (size_t at = strlen(path), end = at + 1 + next_random(&seed) % 6; at < end;
		     at++)
			path[at] = alphabet[next_random(&seed) % (sizeof(alphabet) - 1)];
		OP_SCOPED(op_settings) saved = { 0 };
		OP_SCOPED(op_settings) loaded = { 0 };
		OP_SCOPED(op_buffer) text = { 0 };
		assert_ok(op_settings_set(&saved, OP_SET_SESSION_DIR, path));
		op_daemonrc_format(&saved, &text);
		assert_ok(op_daemonrc_parse("rc", op_buffer_text(&text), &loaded));
		assert_string_equal(loaded.session_dir, path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_as_people_save_it_reads_as_a_clean_one),
		cmocka_unit_test(a_bad_line_is_named_by_its_number),
		cmocka_unit_test(a_comment_after_a_quoted_value_may_hold_quotes),
		cmocka_unit_test(any_path_survives_being_saved),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
