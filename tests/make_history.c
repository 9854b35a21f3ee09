// make_history DIR < LINES: a daemon's history with exact counts, for tests. A line is one of:
//   boot ID WALL                 the machine starts, at these seconds since 1970
//   host NAME                    what the machine is called from now on
//   run SECONDS NAME COUNT [BUSY IOWAIT [KB]]
//                                NAME gets COUNT samples in each step and on each CPU; the load is
//                                in percent; its kept copy has that size
//   early SECONDS NAME COUNT     the same, as the driver's run of a boot, all of it computing
//   cpus N                       from now on, each of N CPUs has segments of its own
//   stop SECONDS, kill SECONDS, suspend SECONDS
//   set SECONDS                  the wall clock moves by this much
//   tend SECONDS [KEEP]          upkeep does all that is due, that much later
#include <inttypes.h>

#include "libdb/image_store.h"
#include "libdb/segment_writer.h"
#include "libdb/upkeep.h"
#include "libutil/cli.h"
#include "libutil/file.h"

#define MOST_CPUS 4
#define STEPS_IN_A_FLUSH 25
#define STEPS_IN_A_SEGMENT 2950

struct lane {
	struct op_segment_writer *writer;
	int fd;
	uint64_t flushed_at;
	uint32_t task, stack; // Of the present run; the task is stored plus one.
};

struct machine {
	struct op_session_dir *dir;
	struct op_segment_header header;
	uint64_t time, offset;
	struct lane lanes[MOST_CPUS];
	size_t cpus;
};

struct run {
	const char *name;
	uint64_t count, busy, io_wait;
	char store_name[64];
};

static void close_lane(struct lane *lane)
{
	if (lane->writer)
		op_close(&lane->fd);
	op_segment_writer_free(OP_TAKE(lane->writer));
}

static void machine_release(struct machine *machine)
{
	for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
		close_lane(&machine->lanes[cpu]);
	op_session_dir_free(machine->dir);
}

static struct op_error *flush(struct machine *machine, struct lane *lane, bool is_end)
{
	struct op_span span = { lane->flushed_at, machine->time, machine->time + machine->offset };
	lane->flushed_at = machine->time;
	OP_TRY(op_segment_flush(lane->writer, lane->fd, span,
				is_end ? &(struct op_cpu_use){ 0 } : NULL));
	if (is_end)
		close_lane(lane);
	return NULL;
}

static struct op_error *stop(struct machine *machine, bool is_orderly)
{
	for (struct lane *lane = machine->lanes; lane < machine->lanes + MOST_CPUS; lane++) {
		if (lane->writer)
			OP_TRY(flush(machine, lane, is_orderly));
		close_lane(lane);
	}
	return NULL;
}

static struct op_error *prepare(struct machine *machine, struct lane *lane, const struct run *run)
{
	struct op_segment_id *id = &machine->header.id;
	if (!lane->writer) {
		*lane = (struct lane){ .fd = -1, .flushed_at = machine->time };
		OP_TRY(op_segment_id_draw(id));
		OP_TRY(op_segment_writer_new(&machine->header, &lane->writer));
		OP_TRY(op_session_dir_new_segment(machine->dir, machine->time + machine->offset, id,
						  &lane->fd));
	}
	if (lane->task)
		return NULL;
	struct op_image_info info = { .kind = OP_IMAGE_NAME,
				      .path = run->name,
				      .store_name = run->store_name };
	uint32_t image = op_segment_add_image(lane->writer, &info),
		 pid = op_hash_string(run->name) % 30000;
	struct op_task_info task = {
		.serial = pid, .pid = pid, .tid = pid, .executable = image, .name = run->name
	};
	lane->task = op_segment_add_task(lane->writer, &task) + 1;
	OP_TRY_ALLOC(op_stack_table_child(op_segment_stacks(lane->writer), OP_WHOLE,
					  (struct op_frame){ .image = image }, &lane->stack));
	return NULL;
}

static struct op_error *take_step(struct machine *machine, const struct run *run)
{
	uint64_t step = machine->time / OP_STEP_LENGTH;
	for (uint32_t cpu = 0; cpu < machine->cpus; cpu++) {
		struct lane *lane = &machine->lanes[cpu];
		OP_TRY(prepare(machine, lane, run));
		struct op_entry entry = {
			{ .step = step, .task = lane->task - 1, .cpu = cpu, .stack = lane->stack },
			{ run->count, run->count * OP_MILLISECOND }
		};
		OP_TRY_ALLOC(!run->count || op_segment_add_entry(lane->writer, entry));
	}
	struct op_accounts step_accounts = { .tallies[OP_SKIPPED_IDLE] = 1,
					     .load = { run->busy, run->io_wait, 100 } };
	op_accounts_add(op_segment_accounts(machine->lanes[0].writer), &step_accounts);
	machine->time += OP_STEP_LENGTH;
	for (size_t cpu = 0; cpu < machine->cpus && (step + 1) % STEPS_IN_A_FLUSH == 0; cpu++)
		OP_TRY(flush(machine, &machine->lanes[cpu],
			     (step + 1 + 1000 * cpu) % STEPS_IN_A_SEGMENT == 0));
	return NULL;
}

static uint64_t take_number(char **line)
{
	return *line ? strtoll(*line, line, 10) : 0;
}

static struct op_error *record(struct machine *machine, uint64_t length, char *line)
{
	struct run run = { .name = strsep(&line, " ") };
	run.count = take_number(&line);
	run.busy = take_number(&line);
	run.io_wait = take_number(&line);
	uint64_t size = take_number(&line) * OP_KIB;
	if (size) {
		OP_SCOPED(op_image_store) store = { .fd = -1 };
		OP_AUTO_FREE uint8_t *zeros = calloc(1, size);
		OP_TRY_ALLOC(zeros);
		snprintf(run.store_name, sizeof(run.store_name), "0-%" PRIx64 "-%" PRIx64 "-0",
			 op_hash_string(run.name), size);
		OP_TRY(op_image_store_open(&store, machine->dir, false));
		OP_TRY(op_image_store_write(&store, run.store_name,
					    &(struct op_buffer){ .data = zeros, .size = size }));
	}
	for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
		machine->lanes[cpu].task = 0;
	for (uint64_t steps = length / OP_STEP_LENGTH; steps; steps--)
		OP_TRY(take_step(machine, &run));
	return NULL;
}

static struct op_error *record_boot(struct machine *machine, uint64_t length, char *line)
{
	struct op_boot *boot = &machine->header.recording.boot;
	*boot = (struct op_boot){ .start = machine->time,
				  .end = machine->time + length,
				  .wall_offset = machine->offset,
				  .times[OP_BEFORE_INIT][OP_BOOT_COMPUTES] = length };
	OP_TRY(record(machine, length, line));
	OP_TRY(stop(machine, true));
	*boot = (struct op_boot){ 0 };
	return NULL;
}

static struct op_error *tend(const struct machine *machine, const char *keep)
{
	OP_SCOPED(op_upkeep) upkeep = {
		.dir = machine->dir,
		.now = { op_boot_key(machine->header.recording.host.boot_id), machine->time,
			 machine->header.slept, machine->time + machine->offset }
	};
	if (*keep)
		OP_TRY(op_parse_keep(keep, &upkeep.keep));
	do
		OP_TRY(op_upkeep_pass(&upkeep));
	while (upkeep.has_more);
	return NULL;
}

static struct op_error *obey(struct machine *machine, char *line)
{
	const char *verb = strsep(&line, " ");
	struct op_host *host = &machine->header.recording.host;
	if (!line)
		return op_error_new(EINVAL, "%s needs a value", verb);
	if (strcmp(verb, "host") == 0) {
		snprintf(host->name, sizeof(host->name), "%s", line);
		return stop(machine, true);
	}
	if (strcmp(verb, "boot") == 0) {
		OP_TRY(stop(machine, true));
		snprintf(host->boot_id, sizeof(host->boot_id), "%s", strsep(&line, " "));
		machine->time = machine->header.slept = 0;
		// No machine starts on the second.
		machine->offset = take_number(&line) * OP_SECOND + 7 * OP_MILLISECOND;
		return NULL;
	}
	uint64_t number = take_number(&line), length = number * OP_SECOND;
	if (strcmp(verb, "run") == 0)
		return record(machine, length, op_trim(line));
	OP_TRY(stop(machine, strcmp(verb, "kill") != 0));
	if (strcmp(verb, "early") == 0)
		return record_boot(machine, length, op_trim(line));
	if (strcmp(verb, "cpus") == 0)
		machine->cpus = OP_MIN(number, MOST_CPUS);
	else if (strcmp(verb, "set") == 0 || strcmp(verb, "suspend") == 0)
		machine->offset += length;
	else
		machine->time += length;
	machine->header.slept += strcmp(verb, "suspend") == 0 ? length : 0;
	return strcmp(verb, "tend") == 0 ? tend(machine, op_trim(line)) : NULL;
}

static struct op_error *make_history(const char *path)
{
	OP_SCOPED(machine) machine = { .header.step_length = OP_STEP_LENGTH, .cpus = 1 };
	machine.header.recording = (struct op_recording){
		.host.cpu_name = "Model 9",
		.source = "a test",
		.events = { { { "CPU_CLOCK", "Time", "", OP_EVENT_TIMER, OP_MILLISECOND,
				.kernel = true, .user = true } },
			    1 },
	};
	struct op_access access = op_access_for_user(false);
	OP_TRY(op_session_dir_open(path, &access, &machine.dir));
	char line[256];
	while (fgets(line, sizeof(line), stdin))
		OP_TRY(obey(&machine, op_trim(line)));
	return stop(&machine, true);
}

int main(int argc, char **argv)
{
	return op_cli_finish("make_history",
			     argc == 2 ? make_history(argv[1]) : op_error_new(EINVAL, "give DIR"));
}
