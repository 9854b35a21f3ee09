// make_month SEED DIR SECONDS RATE TENDED: what the daemon leaves after sampling for that long, at
// a mean of RATE samples a second. The samples are drawn from the segment SEED, a real recording
// with stacks. Upkeep then runs as if TENDED more seconds had passed. doc/performance.md has the
// method.
#include <inttypes.h>
#include <math.h>

#include "libdb/segment_copy.h"
#include "libdb/upkeep.h"
#include "libutil/cli.h"
#include "libutil/file.h"

#define START (UINT64_C(1767225600) * OP_SECOND + 7 * OP_MILLISECOND) // 2026-01-01, in UTC.
#define SEGMENT_LENGTH (300 * OP_SECOND)
#define FLUSH_LENGTH (800 * OP_MILLISECOND)
#define CPUS 4
#define ONE_NEW_STACK_IN 10
#define MOST_MOVED_FRAMES 4
#define JOB_LIFETIME OP_MINUTE

OP_DEFINE_VECTOR(node_lists, struct op_u32s)

struct month {
	struct op_segment *seed; // New tasks and stacks are added to it, for one segment at a time.
	size_t seed_tasks, seed_frames, seed_nodes;
	struct op_entries samples;
	struct node_lists nodes_by_frame;
	struct op_id_map tasks; // By incarnation: the index in the seed.
	struct op_session_dir *dir;
	uint64_t random, rate, end;
	uint64_t made_samples, made_stacks;
};

static void month_release(struct month *month)
{
	OP_VECTOR_FOR_EACH(list, &month->nodes_by_frame)
		op_u32s_release(list);
	node_lists_release(&month->nodes_by_frame);
	op_entries_release(&month->samples);
	op_id_map_release(&month->tasks);
	op_segment_free(month->seed);
	op_session_dir_free(month->dir);
}

static uint32_t draw(struct month *month, size_t bound)
{
	month->random = month->random * UINT64_C(6364136223846793005) + 1;
	return (month->random >> 32) * bound >> 32;
}

static struct op_error *take_seed_entry(void *context, const struct op_entry *entry)
{
	struct month *month = context;
	for (uint64_t i = 0; i < entry->amount.count; i++)
		OP_TRY_ALLOC(op_entries_push(&month->samples, *entry));
	return NULL;
}

static struct op_error *read_seed(struct month *month, const char *path)
{
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, path);
	if (fd < 0)
		return op_error_errno("cannot read %s", path);
	OP_TRY(op_segment_open(fd, path, &month->seed));
	struct op_segment *seed = month->seed;
	OP_TRY(op_segment_read_names(seed));
	OP_TRY(op_segment_read_entries(seed, take_seed_entry, month));
	if (!month->samples.count || seed->damaged_bytes)
		return op_error_new(ENODATA, "%s is empty or damaged", path);
	month->seed_tasks = seed->tasks.count;
	month->seed_frames = seed->frames.count;
	month->seed_nodes = seed->nodes.count;
	OP_TRY_ALLOC(node_lists_extend(&month->nodes_by_frame, seed->frames.count));
	for (size_t i = 0; i < seed->nodes.count; i++)
		OP_TRY_ALLOC(op_u32s_push(&month->nodes_by_frame.items[seed->nodes.items[i].frame],
					  OP_CUT_ROOTS + i));
	seed->header.recording.scope = OP_SCOPE_SYSTEM;
	snprintf(seed->header.recording.host.boot_id, sizeof(seed->header.recording.host.boot_id),
		 "month");
	return NULL;
}

// Put the innermost frames under other callers that the seed has for them, at a nearby address.
static bool vary_stack(struct month *month, uint32_t *stack)
{
	struct op_segment *seed = month->seed;
	uint32_t frames[MOST_MOVED_FRAMES], count = 0, node = *stack;
	for (uint32_t wanted = 1 + draw(month, MOST_MOVED_FRAMES);
	     count < wanted && !op_is_root(node); node = op_node_at(&seed->nodes, node).parent)
		frames[count++] = op_node_at(&seed->nodes, node).frame;
	if (!count)
		return true;
	if (!op_is_root(node)) {
		const struct op_u32s *alike =
			&month->nodes_by_frame.items[op_node_at(&seed->nodes, node).frame];
		node = alike->items[draw(month, alike->count)];
	}
	struct op_frame leaf = seed->frames.items[frames[0]];
	leaf.offset += draw(month, 32);
	frames[0] = seed->frames.count;
	while (count--) {
		if (!op_nodes_push(&seed->nodes, (struct op_node){ node, frames[count] }))
			return false;
		node = OP_CUT_ROOTS + seed->nodes.count - 1;
	}
	*stack = node;
	month->made_stacks++;
	return op_frames_push(&seed->frames, leaf);
}

// The services restart daily, and every other program is started anew each minute.
static bool vary_task(struct month *month, uint64_t time, uint32_t *index)
{
	struct op_task_info task = month->seed->tasks.items[*index];
	bool is_service = strcmp(task.name, "server") == 0 || strcmp(task.name, "python3") == 0;
	uint64_t lifetime = is_service ? OP_DAY : JOB_LIFETIME, incarnation = time / lifetime;
	uint32_t *known = op_id_map_insert(&month->tasks, op_pack(incarnation, *index));
	if (!known)
		return false;
	if (!*known) {
		task.serial = op_pack(incarnation, *index);
		task.start_time = incarnation * lifetime;
		task.pid = (task.pid + incarnation * 1009) % 4194304;
		task.tid = (task.tid + incarnation * 1009) % 4194304;
		*known = month->seed->tasks.count;
		if (!op_task_infos_push(&month->seed->tasks, task))
			return false;
	}
	*index = *known;
	return true;
}

static struct op_error *add_samples(struct month *month, struct op_segment_copy *copy,
				    struct op_period time)
{
	uint64_t length = op_period_length(time),
		 period = month->seed->header.recording.events.items[0].count;
	double level = 1 + sin(2 * M_PI * (double)time.start / (double)OP_DAY) / 2;
	uint64_t count = (uint64_t)(level * (double)month->rate * op_seconds(length));
	for (uint64_t i = 0; i < count; i++) {
		struct op_entry entry = month->samples.items[draw(month, month->samples.count)];
		uint64_t moment = time.start + length / count * i;
		entry.key.step = moment / OP_STEP_LENGTH;
		entry.key.cpu = draw(month, CPUS);
		entry.amount = (struct op_amount){ 1, period };
		OP_TRY_ALLOC(
			vary_task(month, moment, &entry.key.task) &&
			(draw(month, ONE_NEW_STACK_IN) || vary_stack(month, &entry.key.stack)));
		OP_TRY(op_segment_copy_add(copy, entry));
	}
	month->made_samples += count;
	uint64_t milliseconds = length / OP_MILLISECOND;
	op_segment_accounts(copy->writer)->load =
		(struct op_load){ (uint64_t)(level * (double)milliseconds),
				  draw(month, milliseconds / 10), CPUS * milliseconds };
	return NULL;
}

// What will be rolled up anyway is written in longer pieces, which saves most of the time.
static uint64_t flush_length(uint64_t age)
{
	if (age > OP_AGE_FOR_MINUTES)
		return OP_MINUTE;
	return age > OP_AGE_FOR_SECONDS ? 10 * OP_SECOND : FLUSH_LENGTH;
}

static uint64_t segment_length(uint64_t age)
{
	return age > OP_AGE_FOR_SECONDS ? OP_HOUR : SEGMENT_LENGTH;
}

static struct op_error *add_segment(struct month *month, uint64_t start)
{
	struct op_segment *seed = month->seed;
	seed->tasks.count = month->seed_tasks;
	seed->frames.count = month->seed_frames;
	seed->nodes.count = month->seed_nodes;
	op_id_map_release(&month->tasks);
	OP_SCOPED(op_segment_copy) copy = { 0 };
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_segment_id_draw(&seed->header.id));
	OP_TRY(op_segment_writer_new(&seed->header, &copy.writer));
	OP_TRY(op_session_dir_new_segment(month->dir, START + start, &seed->header.id, &fd));
	op_segment_copy_from(&copy, seed);
	uint64_t end = start + segment_length(month->end - start),
		 length = flush_length(month->end - start);
	for (uint64_t time = start; time < end; time += length) {
		OP_TRY(add_samples(month, &copy, (struct op_period){ time, time + length }));
		OP_TRY(op_segment_flush(
			copy.writer, fd,
			(struct op_span){ time, time + length, START + time + length },
			time + length == end ? &(struct op_cpu_use){ 0 } : NULL));
	}
	return NULL;
}

static struct op_error *tend(const struct month *month, uint64_t time)
{
	OP_SCOPED(op_upkeep) upkeep = { .dir = month->dir,
					.now = { op_boot_key("month"), time, 0, START + time } };
	do
		OP_TRY(op_upkeep_pass(&upkeep));
	while (upkeep.has_more);
	return NULL;
}

static struct op_error *make_month(char **arguments)
{
	OP_SCOPED(month) month = { .end = strtoull(arguments[2], NULL, 10) * OP_SECOND,
				   .rate = strtoull(arguments[3], NULL, 10) };
	struct op_access access = op_access_for_user(false);
	uint64_t last_upkeep = month.end + strtoull(arguments[4], NULL, 10) * OP_SECOND;
	OP_TRY(read_seed(&month, arguments[0]));
	OP_TRY(op_session_dir_open(arguments[1], &access, &month.dir));
	for (uint64_t time = 0; time < month.end; time += segment_length(month.end - time)) {
		if (time % OP_DAY == 0)
			OP_TRY(tend(&month, last_upkeep));
		OP_TRY(add_segment(&month, time));
	}
	if (month.end)
		printf("%" PRIu64 " samples, %" PRIu64
		       " of them with a varied stack; the seed has %zu samples, %zu stack nodes "
		       "and %zu tasks\n",
		       month.made_samples, month.made_stacks, month.samples.count, month.seed_nodes,
		       month.seed_tasks);
	return tend(&month, last_upkeep);
}

int main(int argc, char **argv)
{
	return op_cli_finish("make_month",
			     argc == 6 ? make_month(argv + 1) :
					 op_error_new(EINVAL, "give SEED DIR SECONDS RATE TENDED"));
}
