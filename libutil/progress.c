#include "libutil/progress.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "libutil/buffer.h"
#include "libutil/clock.h"
#include "libutil/text.h"
#include "libutil/text_width.h"

#define CUT_MARK " ..."

bool op_may_reach_screen(FILE *out)
{
	struct stat status;
	return fstat(fileno(out), &status) || !S_ISREG(status.st_mode);
}

bool op_path_may_reach_screen(const char *path)
{
	struct stat status;
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

void op_activity_tell(struct op_activity *activity, bool is_open)
{
	const struct op_notices *notices = activity->notices;
	int saved = errno;
	if (notices && notices->watch)
		notices->watch(notices->context, activity, is_open);
	errno = saved;
}

static void add_figures(struct op_buffer *out, const struct op_activity *activity, uint64_t elapsed)
{
	uint64_t done = activity->done, total = activity->total;
	op_buffer_printf(out, ": ");
	if (total)
		op_buffer_printf(out, "%d%%%s",
				 (int)(100 * (double)OP_MIN(done, total) / (double)total),
				 activity->counts_bytes ? " of " : ", ");
	if (activity->counts_bytes && (total || done))
		op_buffer_printf(out, "%.1f MB, ", (double)(total ? total : done) / OP_MIB);
	op_buffer_printf(out, "%" PRIu64 " s", elapsed / OP_SECOND);
}

// The end of a path says the most.
static void print_subject(FILE *out, const char *subject, size_t columns)
{
	OP_AUTO_FREE char *text = op_printable(subject);
	if (text && op_text_width(text) < columns)
		fprintf(out, " %s", text);
	else if (text && columns > strlen(CUT_MARK))
		fprintf(out, CUT_MARK "%s", op_text_tail(text, columns - strlen(CUT_MARK)));
}

void op_activity_print(FILE *out, const struct op_activity *activity, uint64_t elapsed,
		       size_t columns)
{
	OP_SCOPED(op_buffer) figures = { 0 };
	add_figures(&figures, activity, elapsed);
	if (figures.size > columns)
		return;
	size_t room = columns - figures.size, length = OP_MIN(strlen(activity->what), room);
	fwrite(activity->what, 1, length, out);
	if (activity->subject)
		print_subject(out, activity->subject, room - length);
	fputs(op_buffer_text(&figures), out);
}
