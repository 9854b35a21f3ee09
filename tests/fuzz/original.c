// A sample file of the original's, in each report and through a conversion. A first line that
// starts with a brace is its path.
#include "libdb/layout.h"
#include "libdb/original_writer.h"
#include "libutil/text.h"
#include "tests/fuzz/reports.h"

#define USUAL_NAME "{root}/app/{dep}/{root}/lib/CYCLES.100000.0.all.all.all"

static uint64_t total_of(const struct op_original_file *file)
{
	uint64_t total = 0;
	OP_VECTOR_FOR_EACH(each, &file->counts)
		total += each->count;
	return total;
}

static void convert(const struct fuzz_input *input, const char *path)
{
	OP_SCOPED(op_original_file) file = { 0 };
	OP_SCOPED(op_original_file) again = { 0 };
	OP_SCOPED(op_buffer) bytes = { 0 };
	if (!fuzz_ok(op_original_file_read(&file, path)) ||
	    !fuzz_ok(op_original_file_encode(&file, &bytes)))
		return;
	OP_AUTO_FREE char *copy = fuzz_put(input, "converted", op_buffer_cursor(&bytes));
	FUZZ_CHECK(copy && fuzz_ok(op_original_file_read(&again, copy)));
	FUZZ_CHECK(total_of(&again) == total_of(&file) && !again.missing_counts);
}

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FREE char *line = fuzz_text(input->bytes);
	line[strcspn(line, "\n")] = 0;
	bool has_name = *line == '{';
	OP_AUTO_FREE char *name = op_format(OP_SAMPLES_DIR "/" OP_CURRENT_SESSION "/%s",
					    has_name ? line : USUAL_NAME);
	FUZZ_CHECK(name);
	OP_AUTO_FREE char *path = fuzz_put(
		input, name, op_cursor_from(input->bytes, has_name ? strlen(line) + 1 : 0));
	if (path && input->variant < FUZZ_REPORTS)
		fuzz_report(input);
	else if (path)
		convert(input, path);
}

const struct fuzz_target fuzz_original = { "original", FUZZ_REPORTS + 1, run };
