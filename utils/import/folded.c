#include "utils/import/folded.h"

#include <inttypes.h>

#include "libdb/segment_writer.h"
#include "libop/settings.h"
#include "libutil/progress.h"
#include "utils/import/folded_line.h"

#define CUT_MARK "[cut]"
#define NO_NAME "[unknown]"

// A segment stands alone, so each has its own names.
struct segment {
	struct op_segment_writer *writer;
	struct op_strings names;
	struct op_name_map images;
	struct op_id_map tasks; // By the image of the application: the index, plus one.
};

struct importer {
	struct op_session_dir *dir;
	struct op_segment_header header;
	struct op_span span;
	struct segment segment;
	struct op_frames frames;
	uint64_t last_serial;
};

static void segment_release(struct segment *segment)
{
	op_segment_writer_free(OP_TAKE(segment->writer));
	op_strings_release(&segment->names);
	op_name_map_release(&segment->images);
	op_id_map_release(&segment->tasks);
}

static void importer_release(struct importer *importer)
{
	segment_release(&importer->segment);
	op_frames_release(&importer->frames);
}

static struct op_error *begin_segment(struct importer *importer)
{
	OP_TRY(op_segment_id_draw(&importer->header.id));
	return op_segment_writer_new(&importer->header, &importer->segment.writer);
}

static struct op_error *end_segment(struct importer *importer)
{
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_session_dir_new_segment(importer->dir, importer->span.wall_at_end,
					  &importer->header.id, &fd));
	OP_TRY(op_error_advise(op_segment_flush(importer->segment.writer, fd, importer->span,
						&(struct op_cpu_use){ 0 }),
			       "Free some space, or use another --session-dir."));
	segment_release(&importer->segment);
	return NULL;
}

static bool find_image(struct segment *segment, const char *name, uint32_t *ret)
{
	const uint32_t *known = op_name_map_find(&segment->images, name);
	if (known) {
		*ret = *known;
		return true;
	}
	*ret = op_segment_add_image(segment->writer,
				    &(struct op_image_info){ .kind = OP_IMAGE_NAME, .path = name });
	const char *kept = op_strings_keep(&segment->names, name);
	return kept && op_name_map_put(&segment->images, kept, *ret);
}

static bool find_task(struct importer *importer, const char *application, uint32_t *ret)
{
	struct segment *segment = &importer->segment;
	struct op_task_info task = { .uid = OP_UNKNOWN_UID, .name = application };
	uint32_t *known = find_image(segment, application, &task.executable) ?
				  op_id_map_insert(&segment->tasks, task.executable) :
				  NULL;
	if (!known)
		return false;
	if (!*known) {
		task.serial = ++importer->last_serial;
		*known = op_segment_add_task(segment->writer, &task) + 1;
	}
	*ret = *known - 1;
	return true;
}

static bool push_frame(struct importer *importer, const char *name)
{
	struct op_frame frame = { 0 };
	return find_image(&importer->segment, name, &frame.image) &&
	       op_frames_push(&importer->frames, frame);
}

static struct op_error *add_line(struct importer *importer, const struct op_folded_line *line)
{
	const struct op_string_vector *names = &line->names;
	// py-spy writes a count alone for the samples that had no frame.
	const char *application = names->count ? names->items[0] : NO_NAME;
	bool is_cut = names->count > 1 && strcmp(names->items[1], CUT_MARK) == 0;
	importer->frames.count = 0;
	for (size_t i = names->count; i > 1U + is_cut; i--)
		OP_TRY_ALLOC(push_frame(importer, names->items[i - 1]));
	OP_TRY_ALLOC(importer->frames.count || push_frame(importer, application));

	struct op_segment_writer *writer = importer->segment.writer;
	struct op_entry entry = { .key.step = importer->span.start / OP_STEP_LENGTH,
				  .key.cpu = OP_UNKNOWN_CPU,
				  .amount = { line->count, line->count } };
	OP_TRY_ALLOC(find_task(importer, application, &entry.key.task) &&
		     op_stack_table_add(op_segment_stacks(writer), &importer->frames,
					is_cut ? OP_CUT_BEFORE_IMPORT : OP_WHOLE,
					&entry.key.stack) &&
		     op_segment_add_entry(writer, entry));
	return NULL;
}

static bool ends_in_number(const struct op_folded_line *line)
{
	const char *last = line->names.count ? line->names.items[line->names.count - 1] : "";
	const char *space = strrchr(last, ' ');
	return space && !space[1 + strspn(space + 1, "0123456789")];
}

struct op_error *op_import_folded(FILE *in, struct op_session_dir *dir, uint32_t separation,
				  const struct op_notices *notices, uint64_t *samples)
{
	uint64_t now = op_now(CLOCK_MONOTONIC);
	OP_SCOPED(importer) importer = { .dir = dir,
					 .header.step_length = OP_STEP_LENGTH,
					 .span = { now, now, op_now(CLOCK_REALTIME) } };
	importer.header.recording = (struct op_recording){
		.host.cpu_name = "unknown",
		.events = { { { "SAMPLES", "Counts from folded stacks", .count = 1, .kernel = true,
				.user = true } },
			    1 },
		.source = OP_FOLDED_SOURCE,
		.scope = OP_SCOPE_PROCESSES,
		.separation = separation,
		.callers = OP_ALL_CALLERS,
	};
	OP_SCOPED(op_folded_line) line = { .in = in };
	bool has_two_counts = true;
	struct stat status;
	uint64_t size = fstat(fileno(in), &status) ? 0 : status.st_size;
	OP_ACTIVITY(importing, notices, .what = "Importing the stacks", .counts_bytes = true);
	for (*samples = 0;;) {
		op_activity_reach(&importing, line.bytes_read, size);
		OP_TRY(op_folded_line_next(&line));
		if (!line.count)
			break;
		has_two_counts &= ends_in_number(&line);
		if (__builtin_add_overflow(*samples, line.count, samples))
			return op_error_advise(op_error_new(ERANGE,
							    "line %" PRIu64
							    ": the counts add up to 2^64 or more",
							    line.number),
					       "Scale them down.");
		if (!importer.segment.writer)
			OP_TRY(begin_segment(&importer));
		OP_TRY(add_line(&importer, &line));
		if (op_segment_is_full(importer.segment.writer))
			OP_TRY(end_segment(&importer));
	}
	if (*samples && has_two_counts)
		op_notify(notices,
			  "warning: every line ends in two numbers, and the first is taken as part "
			  "of a name. If the file compares two profiles, import each by itself");
	return importer.segment.writer ? end_segment(&importer) : NULL;
}
