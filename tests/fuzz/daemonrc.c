// A daemonrc. Whatever is accepted must be saved in a form that reads back the same.
#include "libop/daemonrc.h"
#include "tests/fuzz/fuzz.h"

static bool read_and_save(const char *text, struct op_buffer *saved)
{
	OP_SCOPED(op_settings) settings = { 0 };
	bool is_sound = fuzz_ok(op_daemonrc_parse("input", text, &settings));
	op_daemonrc_format(&settings, saved);
	return is_sound;
}

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FREE char *text = fuzz_text(input->bytes);
	OP_SCOPED(op_buffer) first = { 0 };
	OP_SCOPED(op_buffer) second = { 0 };
	if (!read_and_save(text, &first))
		return;
	FUZZ_CHECK(read_and_save(op_buffer_text(&first), &second));
	FUZZ_CHECK(strcmp(op_buffer_text(&first), op_buffer_text(&second)) == 0);
}

const struct fuzz_target fuzz_daemonrc = { "daemonrc", 1, run };
