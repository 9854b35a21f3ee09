#include "pp/profile/boot_segments.h"

#include "libutil/map.h"

// *ret is 0 unless the segment is of a boot. The driver may have been loaded more than once in one.
static struct op_error *boot_of(const struct op_session_file *file, uint64_t *ret)
{
	struct op_segment_header header;
	*ret = 0;
	if (!file->indexed->is_usable)
		return NULL;
	OP_TRY(op_indexed_segment_header(file->indexed, &header));
	op_segment_ids_release(&header.replaces);
	if (header.recording.boot.end)
		*ret = op_hash_pair(file->indexed->boot, header.recording.boot.start) | 1;
	return NULL;
}

static struct op_error *find_last(const struct op_sessions *sessions,
				  const struct op_notices *notices, uint64_t *ret)
{
	bool has_earlier = false;
	*ret = 0;
	OP_VECTOR_FOR_EACH(file, &sessions->segments) {
		uint64_t boot;
		OP_TRY(boot_of(file, &boot));
		has_earlier |= boot && *ret && boot != *ret;
		*ret = boot ? boot : *ret;
	}
	if (has_earlier)
		op_notify(notices, "note: this is the last of several boots. For another, give "
				   "until: with a time before this one began.");
	if (*ret)
		return NULL;
	return op_error_advise(
		op_error_new(ENODATA, "no boot was recorded in %s%s", sessions->dir,
			     op_time_range_is_given(&sessions->range) ? " in that range of time" :
									""),
		"Boot with oprofile.boot on the kernel's command line, and then run `opcontrol "
		"--start`. boot.md has the steps.");
}

struct op_error *op_sessions_keep_boot(struct op_sessions *sessions,
				       const struct op_notices *notices)
{
	uint64_t wanted, boot;
	OP_TRY(find_last(sessions, notices, &wanted));
	sessions->range = (struct op_time_range){ 0 };
	sessions->segments.count = sessions->originals.count = 0;
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments) {
		struct op_session_file file = { segment->path, segment->name, segment->session,
						segment,
						op_range_on_clock_of(segment, &sessions->range) };
		OP_TRY(boot_of(&file, &boot));
		if (boot == wanted && !segment->is_superseded)
			OP_TRY_ALLOC(op_session_files_push(&sessions->segments, file));
	}
	return NULL;
}
