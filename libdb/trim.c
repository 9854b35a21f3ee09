// Drops the oldest segments, and the kept images that only they need, to stay within --keep.
#include <inttypes.h>

#include "libdb/image_store.h"
#include "libdb/jit_log.h"
#include "libdb/upkeep_private.h"
#include "libutil/file.h"

// What was made or reused since the recorder listed its files is not in that list.
#define FRESH_TIME OP_SECOND

struct kept_file {
	const char *name;
	uint64_t key, size, ctime;
	bool is_in_use;
};
OP_DEFINE_VECTOR(kept_files, struct kept_file)

struct trim {
	struct op_upkeep *upkeep;
	struct op_upkeep_survey *survey;
	int samples, store;
	struct op_strings names;
	struct kept_files files; // The largest first.
	struct op_u64_map sizes; // By key.
	struct op_id_map needed, needed_elsewhere;
	uint64_t image_bytes; // Of the needed ones.
	bool is_uncertain;
};

static void trim_release(struct trim *trim)
{
	op_close(&trim->samples);
	op_close(&trim->store);
	op_strings_release(&trim->names);
	kept_files_release(&trim->files);
	op_u64_map_release(&trim->sizes);
	op_id_map_release(&trim->needed);
	op_id_map_release(&trim->needed_elsewhere);
}

static bool is_fresh(const struct trim *trim, uint64_t ctime)
{
	return ctime + FRESH_TIME > trim->upkeep->now.wall &&
	       ctime < op_now(CLOCK_REALTIME) + FRESH_TIME;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct kept_file *a = left, *b = right;
	return OP_COMPARE(b->size, a->size);
}

static struct op_error *list_files(struct trim *trim)
{
	OP_SCOPED(op_id_map) in_use = { 0 };
	OP_SCOPED(op_strings) starts = { 0 };
	OP_VECTOR_FOR_EACH(name, &trim->upkeep->in_use.list)
		OP_TRY_ALLOC(op_ends_with(*name, "*") ?
				     op_strings_add(&starts, *name) :
				     op_id_map_put(&in_use, op_hash_string(*name), 0));
	OP_TRY(op_list_directory(trim->store, ".", &trim->names));
	OP_VECTOR_FOR_EACH(name, &trim->names.list) {
		struct kept_file file = { .name = *name };
		struct stat status;
		if (!op_store_key(*name, &file.key) ||
		    fstatat(trim->store, *name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		file.size = op_size_on_disk(&status);
		file.ctime = op_nanoseconds(status.st_ctim);
		file.is_in_use = op_id_map_find(&in_use, file.key);
		OP_VECTOR_FOR_EACH(start, &starts.list)
			file.is_in_use |= strncmp(*name, *start, strlen(*start) - 1) == 0;
		uint64_t *size = op_u64_map_insert(&trim->sizes, file.key);
		OP_TRY_ALLOC(size && kept_files_push(&trim->files, file));
		*size += file.size;
	}
	kept_files_sort(&trim->files, compare_sizes);
	return NULL;
}

static uint64_t cost_of(const struct trim *trim, uint64_t key)
{
	const uint64_t *size = op_u64_map_find(&trim->sizes, key);
	return size && !op_id_map_find(&trim->needed, key) ? *size : 0;
}

static bool need(struct trim *trim, uint64_t key)
{
	trim->image_bytes += cost_of(trim, key);
	return op_id_map_insert(&trim->needed, key);
}

// A report can fall back on the file itself, but has nothing in place of the others.
static bool is_copy(const char *name)
{
	return !op_starts_with(name, OP_KALLSYMS_PREFIX) &&
	       !op_starts_with(name, OP_JIT_LOG_PREFIX) && !op_starts_with(name, OP_DRAFT_PREFIX);
}

// What the newest samples need must leave room for those samples.
static struct op_error *give_up_largest(struct trim *trim)
{
	struct op_image_room *room = &trim->upkeep->room_for_images;
	uint64_t needed = trim->image_bytes;
	size_t count = 0;
	OP_VECTOR_FOR_EACH(file, &trim->files) {
		uint64_t *size = op_u64_map_find(&trim->sizes, file->key);
		if (!size || !op_id_map_find(&trim->needed, file->key))
			continue;
		if (!is_copy(file->name)) {
			room->for_names -= OP_MIN(room->for_names, file->size);
		} else if (trim->image_bytes > room->for_copies && !trim->is_uncertain &&
			   unlinkat(trim->store, file->name, 0) == 0) {
			trim->image_bytes -= file->size;
			*size -= file->size;
			count++;
		}
	}
	room->for_copies -= OP_MIN(room->for_copies, trim->image_bytes);
	if (!count)
		return NULL;
	OP_TRY_ALLOC(op_strings_printf(
		&trim->upkeep->notes,
		"warning: the largest copies of running programs do not fit within --keep, and are "
		"dropped: %zu, of %" PRIu64
		" KB. Reports will need the files themselves, unchanged.",
		count, (needed - trim->image_bytes) / OP_KIB));
	return NULL;
}

static struct op_error *uses_of(struct trim *trim, const struct op_indexed_segment *segment,
				const struct op_segment_uses **ret)
{
	OP_TRY(op_uses_of_segment(&trim->upkeep->uses, trim->survey->session, segment->name, ret));
	trim->is_uncertain |= (*ret)->is_uncertain;
	return NULL;
}

// Gives the size of the segments that are being written.
static struct op_error *keep_present(struct trim *trim, uint64_t *ret)
{
	struct op_upkeep *upkeep = trim->upkeep;
	OP_VECTOR_FOR_EACH(file, &trim->files)
		OP_TRY_ALLOC(!file->is_in_use || need(trim, file->key));
	OP_VECTOR_FOR_EACH(segment, &trim->survey->index.segments) {
		const struct op_segment_uses *uses;
		if (!segment->is_live)
			continue;
		OP_TRY(uses_of(trim, segment, &uses));
		OP_VECTOR_FOR_EACH(key, &uses->keys)
			OP_TRY_ALLOC(need(trim, *key));
		*ret += segment->size;
		upkeep->needs_new_segment |=
			(upkeep->keep.size && *ret > upkeep->keep.size / 16) ||
			(upkeep->keep.age &&
			 segment->span.end - segment->span.start > upkeep->keep.age / 8);
	}
	return give_up_largest(trim);
}

// It comes about again with each segment that ends, and is said once for each size.
static struct op_error *tell_that_none_fits(struct trim *trim, uint64_t samples, uint64_t images)
{
	struct op_upkeep *upkeep = trim->upkeep;
	if (upkeep->size_found_too_small == upkeep->keep.size)
		return NULL;
	upkeep->size_found_too_small = upkeep->keep.size;
	OP_TRY_ALLOC(op_strings_printf(
		&upkeep->notes,
		"warning: all finished segments are dropped, as even the newest does not fit "
		"within --keep=%s: it takes %" PRIu64 " KB for samples, and %" PRIu64
		" KB for the binaries and symbols that name them. Give --keep at least %" PRIu64
		"M.",
		op_keep_text(upkeep->keep).text, samples / OP_KIB, images / OP_KIB,
		2 * (samples + images) / OP_MIB + 1));
	return NULL;
}

// Gives the number of segments, from the oldest, among which none can stay.
static struct op_error *keep_newest(struct trim *trim, uint64_t bytes, size_t *ret)
{
	const struct op_upkeep_survey *survey = trim->survey;
	struct op_keep keep = trim->upkeep->keep;
	// The rest is for what comes until the next pass, and for a roll-up's draft.
	uint64_t limit = keep.size ? keep.size - keep.size / 8 : UINT64_MAX;
	bool has_kept = false;
	for (*ret = survey->ages.count; *ret; --*ret) {
		const struct op_indexed_segment *segment = &survey->index.segments.items[*ret - 1];
		const struct op_segment_uses *uses;
		if (segment->is_live || segment->is_replaced)
			continue;
		if (atomic_load(&trim->upkeep->is_cancelled))
			return op_error_new(ECANCELED, "upkeep was cancelled");
		OP_TRY(uses_of(trim, segment, &uses));
		uint64_t images = trim->image_bytes;
		OP_VECTOR_FOR_EACH(key, &uses->keys)
			images += cost_of(trim, *key);
		bytes += segment->size;
		if (keep.age && survey->ages.items[*ret - 1] > keep.age)
			break;
		if (bytes + images > limit)
			return has_kept ? NULL : tell_that_none_fits(trim, bytes, images);
		has_kept = true;
		OP_VECTOR_FOR_EACH(key, &uses->keys)
			OP_TRY_ALLOC(need(trim, *key));
	}
	return NULL;
}

// The segments of other CPUs may reach back before those that go. Readers skip that part.
static struct op_error *mark_horizon(const struct trim *trim, size_t count)
{
	const struct op_indexed_segment *last = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct op_indexed_segment *segment = &trim->survey->index.segments.items[i];
		if (op_segment_counts(segment) && !segment->is_live &&
		    (!last || last->boot != segment->boot || last->span.end < segment->span.end))
			last = segment;
	}
	if (!last)
		return NULL;
	int session = trim->survey->session;
	struct op_segment_header header;
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_indexed_segment_header(last, &header));
	op_segment_ids_release(&header.replaces);
	OP_TRY(op_session_dir_new_draft(trim->upkeep->dir, session, &fd));
	if (dprintf(fd, "%" PRIu64 " %s\n", last->span.end, header.recording.host.boot_id) < 0 ||
	    renameat(session, OP_SESSION_DRAFT, session, OP_TRIMMED_MARK))
		return op_error_errno("cannot note what --keep has dropped");
	return NULL;
}

static struct op_error *drop_segments(struct trim *trim, size_t count, bool *has_dropped)
{
	// On a full disk, it is dropping that makes room for the mark.
	OP_AUTO(op_error) *unmarked = mark_horizon(trim, count);
	for (size_t i = 0; i < count; i++) {
		const struct op_indexed_segment *segment = &trim->survey->index.segments.items[i];
		const struct op_segment_uses *uses = NULL;
		if (segment->is_live || segment->is_replaced)
			continue;
		if (!segment->is_usable)
			OP_TRY(uses_of(trim, segment, &uses));
		if (uses && uses->is_uncertain) // It is just being made, or is a later release's.
			continue;
		if (unlinkat(trim->survey->session, segment->name, 0) && errno != ENOENT)
			return op_error_errno("cannot drop the segment %s", segment->name);
		*has_dropped = true;
	}
	return unmarked ? mark_horizon(trim, count) : NULL;
}

// Reusing a file changes its ctime, under the same lock.
static void drop_images(const struct trim *trim)
{
	pthread_mutex_t *lock =
		op_image_budget_files_lock(op_session_dir_budget(trim->upkeep->dir));
	OP_VECTOR_FOR_EACH(file, &trim->files) {
		struct stat status;
		if (op_id_map_find(&trim->needed, file->key) || is_fresh(trim, file->ctime) ||
		    op_id_map_find(&trim->needed_elsewhere, file->key))
			continue;
		pthread_mutex_lock(lock);
		if (fstatat(trim->store, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    op_nanoseconds(status.st_ctim) == file->ctime)
			unlinkat(trim->store, file->name, 0);
		pthread_mutex_unlock(lock);
	}
}

struct op_error *op_trim_session(struct op_upkeep *upkeep, struct op_upkeep_survey *survey,
				 bool *has_dropped)
{
	OP_SCOPED(trim) trim = { .upkeep = upkeep, .survey = survey, .samples = -1, .store = -1 };
	uint64_t live_bytes = 0;
	size_t dropped;
	OP_TRY(op_session_dir_part(upkeep->dir, OP_SAMPLES_DIR, &trim.samples));
	OP_TRY(op_session_dir_part(upkeep->dir, OP_IMAGES_DIR, &trim.store));
	OP_TRY(list_files(&trim));
	OP_TRY(op_uses_of_sessions(&upkeep->uses, trim.samples, OP_CURRENT_SESSION,
				   &trim.needed_elsewhere, &trim.is_uncertain));
	// What a saved session needs stays in any case, and so costs nothing.
	OP_MAP_FOR_EACH(slot, &trim.needed_elsewhere)
		op_u64_map_remove(&trim.sizes, slot->key);
	OP_TRY(keep_present(&trim, &live_bytes));
	OP_TRY(keep_newest(&trim, live_bytes, &dropped));
	OP_TRY(drop_segments(&trim, dropped, has_dropped));
	if (!trim.is_uncertain)
		drop_images(&trim);
	op_image_uses_forget(&upkeep->uses);
	return NULL;
}
