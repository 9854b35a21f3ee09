// Draws on a screen that is shown nowhere, and reads it back.
#include "utils/start/term/draw.h"

#include "libutil/testing.h"

struct unseen {
	FILE *device;
	SCREEN *screen;
};

static int open_screen(void **state)
{
	struct unseen *unseen = *state;
	unseen->device = fopen("/dev/null", "r+");
	unseen->screen = unseen->device ? newterm("xterm", unseen->device, unseen->device) : NULL;
	return !unseen->screen;
}

static int close_screen(void **state)
{
	struct unseen *unseen = *state;
	endwin();
	delscreen(unseen->screen);
	return fclose(unseen->device);
}

static void assert_drawn(const char *text, int width, const char *expected)
{
	char row[16];
	mvaddstr(0, 0, "........");
	op_put(&(struct op_pen){ 0 }, width, text);
	mvinnstr(0, 0, row, 8);
	assert_string_equal(row, expected);
}

static void text_takes_exactly_its_cells(void **state OP_UNUSED)
{
	assert_drawn("", 3, "   .....");
	assert_drawn("ab", 3, "ab .....");
	assert_drawn("abc", 3, "abc.....");
	assert_drawn("abcd", 3, "ab~.....");
	assert_drawn("abcd", 1, "~.......");
}

// AddressSanitizer does not watch ncurses, but it reuses no block for long. So one of these ends
// where its heap does.
static void curses_reads_nothing_past_a_text(void **state OP_UNUSED)
{
	for (int i = 0; i < 100000; i++)
		assert_drawn(i % 7 ? "[x] " : "[x]", 4, "[x] ....");
}

int main(void)
{
	struct unseen unseen;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate_setup_teardown(text_takes_exactly_its_cells, open_screen,
							 close_screen, &unseen),
		cmocka_unit_test_prestate_setup_teardown(curses_reads_nothing_past_a_text,
							 open_screen, close_screen, &unseen),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
