#include "pp/profile/boot_segments.h"

#include "libutil/clock.h"
#include "libutil/map.h"

#define MOST_BOOTS_TOLD 10

// The driver may have been loaded more than once in one of the kernel's boots.
struct boot {
	uint64_t key;	       // 0 for none.
	uint64_t began, ended; // On the wall clock: the kernel, and the sampling.
};
OP_DEFINE_VECTOR(boots, struct boot)

static struct op_error *boot_of(const struct op_indexed_segment *segment, struct boot *ret)
{
	struct op_segment_header header;
	*ret = (struct boot){ 0 };
	if (!segment->is_usable || segment->is_superseded)
		return NULL;
	OP_TRY(op_indexed_segment_header(segment, &header));
	op_segment_ids_release(&header.replaces);
	const struct op_boot *boot = &header.recording.boot;
	if (boot->end)
		*ret = (struct boot){ op_hash_pair(segment->boot, boot->start) | 1,
				      boot->wall_offset, boot->wall_offset + boot->end };
	return NULL;
}

// *ret is 0 if there is none.
static struct op_error *find_last_in_range(const struct op_sessions *sessions, uint64_t *ret)
{
	struct boot boot = { 0 };
	for (size_t i = sessions->segments.count; i-- && !boot.key;)
		OP_TRY(boot_of(sessions->segments.items[i].indexed, &boot));
	*ret = boot.key;
	return NULL;
}

static struct op_error *keep_only(struct op_sessions *sessions, uint64_t key, struct boots *others)
{
	const struct op_time_range all_time = { 0 };
	sessions->segments.count = sessions->originals.count = 0;
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments) {
		struct op_session_file file = { segment->path, segment->name, segment->session,
						segment, op_range_on_clock_of(segment, &all_time) };
		struct boot boot;
		OP_TRY(boot_of(segment, &boot));
		if (!boot.key)
			continue;
		if (boot.key == key)
			OP_TRY_ALLOC(op_session_files_push(&sessions->segments, file));
		else if (!others->count || others->items[others->count - 1].key != boot.key)
			OP_TRY_ALLOC(boots_push(others, boot));
	}
	return NULL;
}

static void tell_of(const struct boots *boots, const struct op_notices *notices)
{
	size_t untold = boots->count - OP_MIN(boots->count, MOST_BOOTS_TOLD);
	for (size_t i = boots->count; i-- > untold;)
		op_notify(notices, "note: for the boot of %s, give until:'%s'",
			  op_date_of(boots->items[i].began).text,
			  op_date_of(boots->items[i].ended + OP_SECOND).text);
	if (untold)
		op_notify(notices, "note: and %zu before that.", untold);
}

struct op_error *op_sessions_keep_boot(struct op_sessions *sessions,
				       const struct op_notices *notices)
{
	uint64_t wanted;
	OP_SCOPED(boots) others = { 0 };
	OP_TRY(find_last_in_range(sessions, &wanted));
	OP_TRY(keep_only(sessions, wanted, &others));
	sessions->range = (struct op_time_range){ 0 };
	tell_of(&others, notices);
	if (wanted)
		return NULL;
	if (others.count)
		return op_error_advise(
			op_error_new(ENODATA, "no boot was recorded in that range of time"),
			"Give one of the times above in its place.");
	return op_error_advise(
		op_error_new(ENODATA, "no boot was recorded in %s", sessions->dir),
		"Boot with oprofile.boot on the kernel's command line, and then run `opcontrol "
		"--start`. boot.md has the steps.");
}
