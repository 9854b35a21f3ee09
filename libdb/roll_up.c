#include "libdb/roll_up.h"

#include "libdb/jit_log.h"
#include "libdb/segment_copy.h"
#include "libop/quantity.h"
#include "libutil/file.h"

// A query inflates whole chunks, and the writer holds one chunk's entries.
#define CHUNK_LENGTH OP_MINUTE

struct merger {
	const struct op_roll_up *job;
	struct op_segment_copy copy;
	struct op_grid grid;
	struct op_segment_id id;
	int fd;
	struct op_cpu_use cpu_use;

	// Of the source at hand.
	struct op_segment *source;
	struct op_u32s has_jit; // By node.
	size_t slices_taken;
	uint64_t chunk_number;
	struct op_period unwritten; // The times of what the writer holds.
};

static void merger_release(struct merger *merger)
{
	op_segment_copy_release(&merger->copy);
	op_u32s_release(&merger->has_jit);
	if (merger->fd >= 0)
		unlinkat(merger->job->session, OP_SESSION_DRAFT, 0);
	op_close(&merger->fd);
}

static void reach(struct merger *merger, uint64_t time)
{
	merger->unwritten = op_hull(merger->unwritten, (struct op_period){ time, time });
}

static uint64_t cell_number(const struct merger *merger, struct op_period time)
{
	return (time.start + op_period_length(time) / 2 + merger->grid.offset) / merger->grid.grain;
}

// Those of one cell are joined, unless the cell is hardly longer than they are.
static struct op_error *take_slices(struct merger *merger, size_t end)
{
	const struct op_slice *slices = merger->source->slices.items;
	while (merger->slices_taken < end) {
		struct op_slice joined = slices[merger->slices_taken++];
		uint64_t cell = cell_number(merger, joined.time);
		for (; merger->slices_taken < end && merger->grid.grain > OP_SECOND;
		     merger->slices_taken++) {
			const struct op_slice *next = &slices[merger->slices_taken];
			if (next->time.start != joined.time.end ||
			    cell_number(merger, next->time) != cell)
				break;
			joined.time.end = next->time.end;
			op_accounts_add(&joined.accounts, &next->accounts);
		}
		merger->unwritten = op_hull(merger->unwritten, joined.time);
		OP_TRY_ALLOC(op_segment_add_slice(merger->copy.writer, &joined));
	}
	return NULL;
}

static struct op_error *flush(struct merger *merger, const struct op_cpu_use *end)
{
	struct op_period time = merger->unwritten;
	// A chunk with no slice would claim all the time that its entries reach back over.
	OP_TRY_ALLOC(op_segment_add_slice(merger->copy.writer,
					  &(struct op_slice){ .time = { time.end, time.end } }));
	merger->unwritten = OP_NO_TIME;
	return op_segment_flush(
		merger->copy.writer, merger->fd,
		(struct op_span){ time.start, time.end, time.end + merger->grid.offset }, end);
}

static size_t slices_before(const struct merger *merger, uint64_t wall)
{
	const struct op_slices *slices = &merger->source->slices;
	size_t count = merger->slices_taken;
	while (count < slices->count &&
	       cell_number(merger, slices->items[count].time) * merger->grid.grain < wall)
		count++;
	return count;
}

static bool find_jit_stacks(struct merger *merger)
{
	const struct op_segment *source = merger->source;
	if (!op_u32s_extend(&merger->has_jit, OP_CUT_ROOTS + source->nodes.count))
		return false;
	for (size_t i = 0; i < source->nodes.count; i++) {
		struct op_node node = source->nodes.items[i];
		if (node.frame == OP_MISSING)
			continue;
		const struct op_image_info *image =
			&source->images.items[source->frames.items[node.frame].image];
		merger->has_jit.items[OP_CUT_ROOTS + i] =
			merger->has_jit.items[node.parent] || op_image_has_jit_log(image);
	}
	return true;
}

// One step stands for all of a cell: that in its middle, or the nearest that the source has.
static uint64_t coarse_step(const struct merger *merger, uint64_t step)
{
	struct op_grid grid = merger->grid;
	struct op_span span = merger->source->span;
	uint64_t middle = op_cell_start(grid, step) + grid.grain / 2 - grid.offset;
	uint64_t nearest =
		(int64_t)middle < (int64_t)span.start ? span.start : OP_MIN(middle, span.end);
	nearest /= grid.step_length;
	return op_cell_start(grid, nearest) == op_cell_start(grid, step) ? nearest : step;
}

static struct op_error *take_entry(void *context, const struct op_entry *given)
{
	struct merger *merger = context;
	struct op_entry entry = *given;
	if (atomic_load_explicit(merger->job->is_cancelled, memory_order_relaxed))
		return op_error_new(ECANCELED, "the roll-up was cancelled");
	OP_TRY_ALLOC(merger->has_jit.count || find_jit_stacks(merger));
	uint64_t cell = op_cell_start(merger->grid, entry.key.step);
	if (cell / CHUNK_LENGTH > merger->chunk_number) {
		if (op_segment_unwritten(merger->copy.writer)) {
			OP_TRY(take_slices(merger, slices_before(merger, cell)));
			OP_TRY(flush(merger, NULL));
		}
		merger->chunk_number = cell / CHUNK_LENGTH;
	}
	// What function lay at an address of generated code depends on the very moment.
	if (!merger->has_jit.items[entry.key.stack])
		entry.key.step = coarse_step(merger, entry.key.step);
	struct op_span span = merger->source->span;
	uint64_t time =
		OP_MIN(OP_MAX(entry.key.step * merger->grid.step_length, span.start), span.end);
	reach(merger, time);
	return op_segment_copy_add(&merger->copy, entry);
}

static bool can_be_merged(const struct op_segment *source)
{
	OP_VECTOR_FOR_EACH(chunk, &source->chunks)
		if (chunk->type > OP_CHUNK_END)
			return false;
	return source->is_complete && !source->damaged_bytes;
}

static struct op_error *add_source(struct merger *merger, const struct op_indexed_segment *file,
				   bool *is_added)
{
	OP_AUTO_FD int fd = op_indexed_segment_open(file, merger->job->session);
	OP_AUTO(op_segment) *source = NULL;
	if (fd < 0)
		return op_error_errno("cannot read %s", file->name);
	OP_TRY(op_segment_open(fd, file->name, &source));
	merger->source = source;
	merger->has_jit.count = merger->slices_taken = merger->chunk_number = 0;
	op_segment_copy_from(&merger->copy, source);
	OP_TRY(op_segment_read_names(source));
	OP_TRY(op_segment_read_entries(source, take_entry, merger));
	*is_added = can_be_merged(source);
	merger->cpu_use.user += source->cpu_use.user;
	merger->cpu_use.total += source->cpu_use.total;
	reach(merger, source->span.end);
	OP_TRY(take_slices(merger, source->slices.count));
	return flush(merger, NULL);
}

// Also those that the sources replace, so that whoever has seen any forebear knows this one's.
static struct op_error *list_replaced(const struct op_roll_up *job, size_t count,
				      struct op_segment_ids *ret)
{
	for (size_t i = 0; i < count; i++) {
		struct op_segment_header header;
		OP_TRY(op_indexed_segment_header(job->sources.items[i], &header));
		OP_SCOPED(op_segment_ids) earlier = header.replaces;
		OP_TRY_ALLOC(op_segment_ids_push(ret, header.id));
		OP_VECTOR_FOR_EACH(id, &earlier)
			OP_TRY_ALLOC(op_segment_ids_push(ret, *id));
	}
	return NULL;
}

static struct op_error *begin(struct merger *merger, size_t count)
{
	const struct op_roll_up *job = merger->job;
	OP_SCOPED(op_segment_ids) replaces = { 0 };
	struct op_segment_header header;
	OP_TRY(list_replaced(job, count, &replaces));
	OP_TRY(op_indexed_segment_header(job->sources.items[0], &header));
	op_segment_ids_release(&header.replaces);
	OP_TRY(op_segment_id_draw(&header.id));
	header.replaces = replaces;
	merger->id = header.id;
	merger->grid = job->sources.items[0]->grid;
	merger->grid.grain = header.grain = job->grain;
	OP_TRY(op_segment_writer_new(&header, &merger->copy.writer));
	return op_session_dir_new_draft(job->dir, job->session, &merger->fd);
}

static struct op_error *commit(struct merger *merger, size_t count)
{
	const struct op_roll_up *job = merger->job;
	const struct op_indexed_segment *const *sources = job->sources.items;
	for (size_t i = 0; i < count; i++)
		reach(merger, sources[i]->span.end);
	merger->unwritten.start = merger->unwritten.end;
	OP_TRY(flush(merger, &merger->cpu_use));
	if (fsync(merger->fd))
		return op_error_errno("cannot write a segment");
	// What a script has removed meanwhile must not come back.
	for (size_t i = 0; i < count; i++)
		if (faccessat(job->session, sources[i]->name, F_OK, 0))
			return op_error_new(ECANCELED, "%s was removed", sources[i]->name);
	if (renameat(job->session, OP_SESSION_DRAFT, job->session,
		     op_name_segment(sources[0]->number, &merger->id).text) ||
	    fsync(job->session))
		return op_error_errno("cannot put a segment in place");
	for (size_t i = 0; i < count; i++)
		unlinkat(job->session, sources[i]->name, 0);
	return NULL;
}

// Lowers *count, and commits nothing, if not all can go in.
static struct op_error *try_merging(const struct op_roll_up *job, size_t *count)
{
	OP_SCOPED(merger) merger = { .job = job, .fd = -1, .unwritten = OP_NO_TIME };
	OP_TRY(begin(&merger, *count));
	for (size_t i = 0; i < *count; i++) {
		bool is_added = false;
		if (!op_segment_is_full(merger.copy.writer))
			OP_TRY(add_source(&merger, job->sources.items[i], &is_added));
		if (!is_added) {
			*count = i;
			return NULL;
		}
	}
	return commit(&merger, *count);
}

// The header names the sources and comes first, so finding that fewer fit means starting again.
struct op_error *op_roll_up(const struct op_roll_up *job, size_t *taken)
{
	size_t tried;
	*taken = job->sources.count;
	do {
		tried = *taken;
		OP_TRY(try_merging(job, taken));
	} while (*taken && *taken < tried);
	return NULL;
}
