#include "libdb/segment_index.h"

#include "libdb/index_cache.h"
#include "libdb/layout.h"
#include "libutil/file.h"

#define MOST_LISTINGS 50

static void drop_from(struct op_segment_index *index, size_t first)
{
	while (index->segments.count > first) {
		struct op_indexed_segment *segment =
			&index->segments.items[--index->segments.count];
		index->held -= segment->fd >= 0;
		op_close(&segment->fd);
		op_buffer_release(&segment->header);
		free(segment->path);
	}
}

void op_segment_index_release(struct op_segment_index *index)
{
	drop_from(index, 0);
	op_indexed_segments_release(&index->segments);
	op_id_map_release(&index->replaced);
}

struct op_segment_id_text op_segment_id_text(const struct op_segment_id *id)
{
	struct op_segment_id_text text;
	for (size_t i = 0; i < sizeof(id->bytes); i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

uint64_t op_boot_key(const char *boot_id)
{
	return op_hash_string(boot_id);
}

static struct op_error *describe(struct op_segment_index *index, struct op_indexed_segment *out,
				 const struct op_segment *segment)
{
	const struct op_segment_header *header = &segment->header;
	const char *boot_id = header->recording.host.boot_id;
	out->is_usable = true;
	out->is_live = segment->is_live && !segment->is_complete;
	out->is_complete = segment->is_complete;
	out->id = header->id;
	out->span = segment->span;
	out->grid = op_grid_of(segment);
	out->slept = *boot_id ? header->slept : 0;
	// An import has only its clock to go by.
	out->boot = *boot_id ? op_boot_key(boot_id) : op_hash_u64(out->grid.offset / OP_SECOND);
	op_encode_header(&out->header, header);
	OP_SCOPED(op_buffer) kind = { 0 };
	op_encode_header(&kind, &(struct op_segment_header){ .step_length = header->step_length,
							     .recording = header->recording });
	OP_TRY_ALLOC(!out->header.failed && !kind.failed);
	out->kind = op_hash_bytes(kind.data, kind.size);
	out->may_roll_up = *boot_id && header->recording.scope == OP_SCOPE_SYSTEM &&
			   !header->recording.boot.end;
	OP_VECTOR_FOR_EACH(id, &header->replaces)
		OP_TRY_ALLOC(op_id_map_put(&index->replaced, op_segment_key(id), 0));
	return NULL;
}

static struct op_error *look_into(struct op_segment_index *index, struct op_indexed_segment *added,
				  int dir, const char *name)
{
	added->is_usable = false;
	OP_AUTO_FD int fd = op_open_regular(dir, name);
	struct stat status;
	added->size = fstat(fd, &status) ? 0 : op_size_on_disk(&status);
	OP_AUTO(op_segment) *segment = NULL;
	OP_AUTO(op_error) *err = fd < 0 ? NULL : op_segment_open_outline(fd, name, &segment);
	if (!segment)
		return err && err->code == ENOMEM ? OP_TAKE(err) : NULL;
	if (index->held < index->most_held) {
		added->fd = op_take_fd(&fd);
		index->held++;
	}
	return describe(index, added, segment);
}

static struct op_error *add_file(struct op_segment_index *index, int dir, const char *path,
				 const char *name, const struct op_index_cache *cache)
{
	OP_TRY_ALLOC(op_indexed_segments_extend(&index->segments, index->segments.count + 1));
	struct op_indexed_segment *added = &index->segments.items[index->segments.count - 1];
	*added = (struct op_indexed_segment){ .path = op_format("%s/%s", path, name),
					      .fd = -1,
					      .number = strtoull(name, NULL, 10) };
	OP_TRY_ALLOC(added->path);
	added->name = op_base_name(added->path);
	if (!op_index_cache_find(cache, added) || op_is_wanted(added, &index->range))
		return look_into(index, added, dir, name);
	added->is_usable = added->is_complete = true;
	return NULL;
}

static void heed_trimming(struct op_segment_index *index, int dir, size_t first)
{
	OP_SCOPED(op_buffer) mark = { 0 };
	op_error_free(op_read_file(dir, OP_TRIMMED_MARK, OP_KIB, &mark));
	if (!mark.size)
		return;
	index->was_trimmed = true;
	char *boot_id;
	uint64_t time = strtoull((char *)mark.data, &boot_id, 10),
		 boot = op_boot_key(op_trim(boot_id));
	index->trimmed_until = time;
	snprintf(index->trimmed_boot_id, sizeof(index->trimmed_boot_id), "%s", op_trim(boot_id));
	for (size_t i = first; i < index->segments.count; i++) {
		struct op_indexed_segment *segment = &index->segments.items[i];
		segment->is_trimmed = segment->boot == boot && segment->span.start < time &&
				      time <= segment->span.end;
		segment->span.start = segment->is_trimmed ? time : segment->span.start;
	}
}

static bool same_names(const struct op_strings *a, const struct op_strings *b)
{
	bool same = a->list.count == b->list.count;
	for (size_t i = 0; same && i < a->list.count; i++)
		same = strcmp(a->list.items[i], b->list.items[i]) == 0;
	return same;
}

// A listing that runs beside a roll-up can miss both the new segment and one that it replaces. The
// new one is there before any goes, so the next listing then differs.
struct op_error *op_segment_index_add(struct op_segment_index *index, int dir, const char *path,
				      uint32_t session, struct op_strings *names)
{
	OP_AUTO_FD int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return op_error_errno("cannot read the directory %s", path);
	size_t first = index->segments.count;
	OP_SCOPED(op_index_cache) cache = { 0 };
	if (op_time_range_is_given(&index->range))
		op_index_cache_read(&cache, fd);
	for (int listing = 0; listing < MOST_LISTINGS; listing++) {
		OP_SCOPED(op_strings) again = { 0 };
		op_strings_release(names);
		drop_from(index, first);
		OP_TRY(op_error_within(op_list_directory(fd, ".", names), "%s", path));
		if (op_strings_has(names, OP_RESET_MARK)) {
			op_strings_release(names);
			return NULL;
		}
		OP_VECTOR_FOR_EACH(name, &names->list)
			if (op_ends_with(*name, OP_SEGMENT_SUFFIX))
				OP_TRY(add_file(index, fd, path, *name, &cache));
		for (size_t i = first; i < index->segments.count; i++)
			index->segments.items[i].session = session;
		heed_trimming(index, fd, first);
		OP_TRY(op_error_within(op_list_directory(fd, ".", &again), "%s", path));
		if (same_names(names, &again))
			return NULL;
	}
	return op_error_advise(op_error_new(EAGAIN, "the segments in %s keep changing", path),
			       "Try again in a moment.");
}

static int compare_segments(const void *left, const void *right)
{
	const struct op_indexed_segment *a = left, *b = right;
	int order = OP_COMPARE(a->boot_number, b->boot_number);
	order = order ? order : OP_COMPARE(a->boot, b->boot);
	order = order ? order : OP_COMPARE(a->span.start, b->span.start);
	order = order ? order : OP_COMPARE(a->session, b->session);
	return order ? order : strcmp(a->name, b->name);
}

static struct op_error *sort(struct op_indexed_segments *segments)
{
	OP_SCOPED(op_u64_map) boots = { 0 };
	OP_VECTOR_FOR_EACH(segment, segments) {
		const uint64_t *least = op_u64_map_find(&boots, segment->boot);
		if (!least || segment->number < *least)
			OP_TRY_ALLOC(op_u64_map_put(&boots, segment->boot, segment->number));
	}
	OP_VECTOR_FOR_EACH(segment, segments) {
		const uint64_t *least = op_u64_map_find(&boots, segment->boot);
		segment->boot_number = least ? *least : 0;
	}
	op_indexed_segments_sort(segments, compare_segments);
	return NULL;
}

static void follow_clock(struct op_indexed_segments *segments)
{
	const struct op_indexed_segment *other = NULL;
	for (size_t i = segments->count; i--;) {
		struct op_indexed_segment *segment = &segments->items[i];
		if (!op_segment_counts(segment))
			continue;
		other = other && other->boot == segment->boot ? other : segment;
		// When the machine booted, by each of the two clocks.
		uint64_t own = segment->grid.offset - segment->slept,
			 last = other->grid.offset - other->slept;
		segment->correction = op_clocks_differ(own, last) ? last - own : 0;
	}
	other = NULL;
	OP_VECTOR_FOR_EACH(segment, segments) {
		if (!op_segment_counts(segment))
			continue;
		bool went_back = other &&
				 (other->boot != segment->boot ||
				  op_clocks_differ(other->grid.offset, segment->grid.offset)) &&
				 op_wall_period(segment->span).start < other->span.wall_at_end;
		segment->lap = (other ? other->lap : 0) + went_back;
		other = segment;
	}
}

static struct op_error *find_superseded(struct op_segment_index *index)
{
	OP_SCOPED(op_id_map) seen = { 0 }; // A copy of a segment must not count twice.
	OP_VECTOR_FOR_EACH(segment, &index->segments) {
		uint64_t key = op_segment_key(&segment->id);
		if (!segment->is_usable)
			continue;
		segment->is_replaced = op_id_map_find(&index->replaced, key);
		segment->is_superseded = segment->is_replaced || op_id_map_find(&seen, key);
		OP_TRY_ALLOC(op_id_map_put(&seen, key, 0));
	}
	return NULL;
}

// A step of the clock can bring into the range what seemed outside it.
static struct op_error *look_again(struct op_segment_index *index,
				   struct op_indexed_segment *segment)
{
	uint64_t start = segment->span.start;
	OP_TRY(look_into(index, segment, AT_FDCWD, segment->path));
	segment->span.start = start;
	if (segment->is_usable || access(segment->path, F_OK) == 0)
		return NULL;
	return op_error_advise(
		op_error_new(ESTALE, "%s was rolled up or dropped meanwhile", segment->path),
		"Try again.");
}

struct op_error *op_segment_index_settle(struct op_segment_index *index)
{
	OP_TRY(sort(&index->segments));
	OP_TRY(find_superseded(index));
	follow_clock(&index->segments);
	OP_VECTOR_FOR_EACH(segment, &index->segments)
		if (segment->is_usable && !segment->header.size &&
		    op_is_wanted(segment, &index->range))
			OP_TRY(look_again(index, segment));
	return find_superseded(index);
}

static uint64_t on_clock_of(const struct op_indexed_segment *segment, struct op_time_bound bound)
{
	int64_t wall = (int64_t)(bound.wall - (bound.is_relative ? segment->correction : 0));
	return OP_MAX(wall, 0);
}

struct op_period op_range_on_clock_of(const struct op_indexed_segment *segment,
				      const struct op_time_range *range)
{
	return (struct op_period){ range->since.is_given ? on_clock_of(segment, range->since) : 0,
				   range->until.is_given ? on_clock_of(segment, range->until) :
							   UINT64_MAX };
}

struct op_period op_wanted_of(const struct op_indexed_segment *segment,
			      const struct op_time_range *range)
{
	struct op_period wanted = op_range_on_clock_of(segment, range);
	if (segment->is_trimmed)
		wanted.start = OP_MAX(wanted.start, op_wall_period(segment->span).start);
	return wanted;
}

bool op_is_wanted(const struct op_indexed_segment *segment, const struct op_time_range *range)
{
	struct op_period wanted = op_wanted_of(segment, range);
	return op_is_all_time(wanted) ||
	       op_window_reaches(segment->grid, op_snap(segment->grid, wanted), segment->span,
				 &wanted);
}

int op_indexed_segment_open(const struct op_indexed_segment *segment, int dir)
{
	if (segment->fd < 0)
		return op_open_regular(dir, segment->path);
	return lseek(segment->fd, 0, SEEK_SET) ? -1 : fcntl(segment->fd, F_DUPFD_CLOEXEC, 0);
}

struct op_error *op_indexed_segment_header(const struct op_indexed_segment *segment,
					   struct op_segment_header *ret)
{
	struct op_cursor in = op_buffer_cursor(&segment->header);
	*ret = (struct op_segment_header){ 0 };
	OP_TRY_ALLOC(op_decode_header(&in, ret));
	return NULL;
}
