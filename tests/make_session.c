// make_session DIR SEPARATION < LINES: a session with exact counts, for tests of reports.
// Each line is: COUNT EVENT TASK CPU CUT APPLICATION FILE:OFFSET..., innermost frame first.
// A task is TID, or TID:PID:NAME:UID:CGROUP.
#include <sys/random.h>

#include "libdb/image_store.h"
#include "libdb/segment_writer.h"
#include "libop/elf_file.h"
#include "libutil/cli.h"
#include "libutil/file.h"

static struct op_error *add_image(struct op_segment_writer *writer, const char *path, uint32_t *ret)
{
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, path);
	OP_SCOPED(op_elf) elf = { 0 };
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || !op_elf_open(&elf, fd))
		return op_error_errno("cannot read %s", path);
	*ret = op_segment_add_image(writer, &(struct op_image_info){ .path = path,
								     .store_name = "not-kept",
								     .file = op_file_id_of(&status),
								     .build_id = elf.build_id });
	return NULL;
}

static struct op_task_info parse_task(char **line)
{
	struct op_task_info task = { 0 };
	task.serial = task.pid = task.tid = strtoul(*line, line, 10);
	if (**line != ':')
		return task;
	task.pid = strtoul(*line + 1, line, 10);
	++*line;
	task.name = strsep(line, ":");
	task.uid = *line ? strtoul(strsep(line, ":"), NULL, 10) : 0;
	task.cgroup = strsep(line, " ");
	task.serial += op_hash_string(task.name);
	if (!*line)
		abort();
	return task;
}

static struct op_error *add_line(struct op_segment_writer *writer, char *line)
{
	struct op_entry entry = { .amount.count = strtoull(line, &line, 10) };
	entry.key.event = strtoul(line, &line, 10);
	struct op_task_info task = parse_task(&line);
	entry.key.cpu = strtoul(line, &line, 10);
	enum op_cut cut = strtoul(line, &line, 10);
	line = op_trim(line);
	OP_TRY(add_image(writer, strsep(&line, " "), &task.executable));
	entry.key.task = op_segment_add_task(writer, &task);
	OP_SCOPED(op_frames) frames = { 0 };
	while (line) {
		struct op_frame frame = { .is_return = frames.count };
		OP_TRY(add_image(writer, strsep(&line, ":"), &frame.image));
		frame.offset = line ? strtoull(strsep(&line, " "), NULL, 0) : 0;
		OP_TRY_ALLOC(op_frames_push(&frames, frame));
	}
	OP_TRY_ALLOC(
		op_stack_table_add(op_segment_stacks(writer), &frames, cut, &entry.key.stack) &&
		op_segment_add_entry(writer, entry));
	return NULL;
}

static struct op_error *make_session(const char *path, unsigned int separation)
{
	struct op_segment_header header = { .step_length = OP_STEP_LENGTH };
	header.recording =
		(struct op_recording){ .host = { .cpu_name = "Model 9", .cpu_khz = 2445410 },
				       .source = "a test",
				       .separation = separation };
	header.recording.events = (struct op_events){
		{ { "CPU_CLOCK", "Time", "CPU_CYCLES", OP_EVENT_TIMER, 500000, .kernel = true,
		    .user = true },
		  { "SOME_LONG_EVENT", "Other", .count = 100000, .kernel = true, .user = true } },
		2
	};
	if (getrandom(header.id.bytes, sizeof(header.id.bytes), GRND_INSECURE) < 0)
		return op_error_errno("cannot draw an id");
	OP_AUTO(op_segment_writer) *writer = NULL;
	OP_TRY(op_segment_writer_new(&header, &writer));
	char line[4096];
	while (fgets(line, sizeof(line), stdin))
		OP_TRY(add_line(writer, line));

	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_session_dir_open(path, &access, &dir));
	OP_TRY(op_session_dir_new_segment(dir, 0, &header.id, &fd));
	return op_segment_flush(writer, fd, (struct op_span){ 0 }, &(struct op_cpu_use){ 0 });
}

int main(int argc, char **argv)
{
	return op_cli_finish("make_session",
			     argc == 3 ? make_session(argv[1], strtoul(argv[2], NULL, 10)) :
					 op_error_new(EINVAL, "give DIR and SEPARATION"));
}
