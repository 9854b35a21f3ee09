// make_session DIR SEPARATION [SETTING=NUMBER]... < LINES: a session with exact counts, for tests
// of reports. Each line is: COUNT[@STEP] EVENT TASK CPU CUT APPLICATION FILE:OFFSET..., innermost
// frame first. A task is TID, or TID:PID:NAME:UID:CGROUP.

#include "libdb/image_store.h"
#include "libdb/segment_writer.h"
#include "libop/elf_file.h"
#include "libutil/cli.h"
#include "libutil/file.h"

// With `waits`, the events are OFF_CPU and ON_CPU. Times are in milliseconds. The counter's three
// are of the event `of`.
#define SETTINGS(each)                                                                        \
	each(scope) each(run) each(from) each(to) each(used) each(user) each(busy) each(cpus) \
		each(lost) each(idle) each(throttles) each(of) each(enabled) each(running)    \
			each(counted) each(period) each(cycles) each(user_only) each(waits)   \
				each(weighted) each(state)

struct settings {
#define FIELD(name) uint64_t name;
	SETTINGS(FIELD)
};

static struct op_error *set(struct settings *settings, char *word)
{
	const char *name = strsep(&word, "=");
#define PARSE(field)                           \
	if (word && strcmp(name, #field) == 0) \
		return op_parse_number(name, word, 0, UINT64_MAX, &settings->field);
	SETTINGS(PARSE)
	return op_error_new(EINVAL, "there is no setting %s", name);
}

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

static struct op_error *add_line(struct op_segment_writer *writer,
				 const struct op_recording *recording, enum op_state state,
				 char *line)
{
	struct op_entry entry = { .key.state = state, .amount.count = strtoull(line, &line, 10) };
	entry.key.step = *line == '@' ? strtoull(line + 1, &line, 10) : 0;
	entry.key.event = strtoul(line, &line, 10);
	entry.amount.weight = entry.amount.count * recording->events.items[entry.key.event].count;
	struct op_task_info task = parse_task(&line);
	task.run = recording->run;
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

static void apply(const struct settings *settings, struct op_recording *recording)
{
	struct op_event *first = &recording->events.items[0];
	recording->scope = settings->scope;
	recording->host.cpu_count = settings->cpus;
	recording->run = settings->run;
	if (settings->cycles)
		*first = (struct op_event){ "CYCLES",	     "Cycles",	       "",
					    OP_EVENT_CYCLES, settings->cycles, .user = true };
	first->kernel = !settings->user_only;
	first->count = settings->period ? settings->period : first->count;
	first->count_is_default = settings->period;
	if (settings->waits)
		recording->events = op_events_of_waits(0);
}

static struct op_accounts accounts_of(const struct settings *settings)
{
	struct op_accounts accounts = {
		.tallies = { [OP_LOST_IN_RING] = settings->lost,
			     [OP_SKIPPED_IDLE] = settings->idle,
			     [OP_THROTTLES] = settings->throttles,
			     [OP_WEIGHTED_WAITING] = settings->weighted * 1000 },
		.load = { .busy = settings->busy, .total = settings->busy }
	};
	accounts.times[settings->of != 0] =
		(struct op_event_time){ settings->enabled * OP_MILLISECOND,
					settings->running * OP_MILLISECOND, settings->counted };
	return accounts;
}

static struct op_error *make_session(const char *path, unsigned int separation, char **words)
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
	struct settings settings = { 0 };
	for (; *words; words++)
		OP_TRY(set(&settings, *words));
	apply(&settings, &header.recording);
	OP_TRY(op_segment_id_draw(&header.id));
	OP_AUTO(op_segment_writer) *writer = NULL;
	OP_TRY(op_segment_writer_new(&header, &writer));
	char line[4096];
	while (fgets(line, sizeof(line), stdin))
		OP_TRY(add_line(writer, &header.recording, settings.state, line));
	*op_segment_accounts(writer) = accounts_of(&settings);

	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_session_dir_open(path, &access, &dir));
	OP_TRY(op_session_dir_new_segment(dir, 0, &header.id, &fd));
	uint64_t end = settings.to * OP_MILLISECOND;
	return op_segment_flush(writer, fd,
				(struct op_span){ settings.from * OP_MILLISECOND, end, end },
				&(struct op_cpu_use){ settings.user * OP_MILLISECOND,
						      settings.used * OP_MILLISECOND });
}

int main(int argc, char **argv)
{
	return op_cli_finish("make_session",
			     argc >= 3 ?
				     make_session(argv[1], strtoul(argv[2], NULL, 10), argv + 3) :
				     op_error_new(EINVAL, "give DIR and SEPARATION"));
}
