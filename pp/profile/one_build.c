#include "pp/profile/one_build.h"

#include <inttypes.h>

#include "libop/elf_file.h"
#include "libutil/file.h"
#include "pp/profile/images.h"

// From the weakest to the strongest.
enum claim {
	UNREAD,
	RECORDED,
	ON_DISK,
	NAMED,
};

struct candidate {
	const struct op_profile_image *image; // Its newest; NULL unless a binary with samples.
	uint64_t samples;
	bool is_dropped;
};
OP_DEFINE_VECTOR(candidates, struct candidate)

int op_compare_image_ages(const struct op_profile_image *a, const struct op_profile_image *b)
{
	int order = OP_COMPARE(a->seen_at, b->seen_at);
	order = order ? order : OP_COMPARE(a->info.load_time, b->info.load_time);
	order = order ? order : OP_COMPARE(a->info.file.mtime, b->info.file.mtime);
	return order ? order : OP_COMPARE(a, b);
}

bool op_image_is_on_disk(const struct op_profile *profile, const struct op_profile_image *image)
{
	const struct op_image_info *info = &image->info;
	const char *root = profile->query.root;
	OP_AUTO_FREE char *rooted = op_format("%s%s", root ? root : "", info->path);
	OP_AUTO_FD int fd = rooted ? op_open_regular(AT_FDCWD, rooted) : -1;
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return false;
	struct op_file_id now = op_file_id_of(&status);
	if (op_image_is_original(image))
		return now.mtime / OP_SECOND == info->file.mtime / OP_SECOND;
	if (!info->build_id.size)
		return now.size == info->file.size && now.mtime == info->file.mtime;
	OP_SCOPED(op_elf) elf = { 0 };
	return op_elf_open(&elf, fd) && op_build_id_equal(&elf.build_id, &info->build_id);
}

static enum claim claim_of(const struct op_profile *profile, const struct op_profile_image *image)
{
	if (image->info.fault)
		return UNREAD;
	for (enum op_tag tag = OP_TAG_IMAGE; tag < OP_TAGS; tag++)
		OP_VECTOR_FOR_EACH(term, &profile->query.spec->terms[tag])
			if (op_build_id_equal(&term->build_id, &image->info.build_id))
				return NAMED;
	return op_image_is_on_disk(profile, image) ? ON_DISK : RECORDED;
}

static struct op_error *gather(const struct op_profile *profile, struct candidates *candidates)
{
	OP_TRY_ALLOC(candidates_extend(candidates, profile->builds.count));
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		const struct op_profile_image *image =
			op_profile_image_at(profile, group->key.stack);
		enum op_image_kind kind = image->info.kind;
		if ((kind != OP_IMAGE_FILE && kind != OP_IMAGE_KERNEL && kind != OP_IMAGE_MODULE) ||
		    image->info.fault == OP_FAULT_UNMAPPED)
			continue;
		struct candidate *candidate = &candidates->items[image->build];
		candidate->samples += group->amount.count;
		if (!candidate->image || op_compare_image_ages(image, candidate->image) > 0)
			candidate->image = image;
	}
	return NULL;
}

static bool are_rivals(const struct candidate *a, const struct candidate *b)
{
	return b->image && strcmp(a->image->info.path, b->image->info.path) == 0;
}

static struct op_error *choose(const struct op_profile *profile, struct candidates *candidates,
			       struct candidate *first, const struct op_notices *notices)
{
	static const char *const reasons[] = { [UNREAD] = "the newest",
					       [RECORDED] = "the newest",
					       [ON_DISK] = "the one now on disk",
					       [NAMED] = "the one given" };
	struct candidate *best = NULL;
	enum claim best_claim = UNREAD;
	OP_VECTOR_FOR_EACH(each, candidates) {
		if (!are_rivals(first, each))
			continue;
		enum claim claim = claim_of(profile, each->image);
		if (!best || claim > best_claim ||
		    (claim == best_claim && op_compare_image_ages(each->image, best->image) > 0)) {
			best = each;
			best_claim = claim;
		}
	}
	if (!best)
		return NULL;
	OP_SCOPED(op_buffer) others = { 0 };
	OP_VECTOR_FOR_EACH(each, candidates) {
		if (each == best || !are_rivals(first, each))
			continue;
		each->is_dropped = true;
		op_buffer_printf(&others, "%s%s (%" PRIu64 " sample%s)", others.size ? ", " : "",
				 profile->builds.items[each->image->build].name, each->samples,
				 each->samples == 1 ? "" : "s");
	}
	OP_TRY_ALLOC(!others.failed);
	op_notify(notices,
		  "note: several builds of %s have samples. This is %s, %s. Left out, unless "
		  "given by that name: %s.",
		  best->image->info.path, profile->builds.items[best->image->build].name,
		  reasons[best_claim], op_buffer_text(&others));
	return NULL;
}

static bool is_dropped(const struct op_profile *profile, const struct candidates *candidates,
		       uint32_t node)
{
	return !op_is_root(node) &&
	       candidates->items[op_profile_image_at(profile, node)->build].is_dropped;
}

struct op_error *op_keep_one_build_per_path(struct op_profile *profile,
					    const struct op_notices *notices)
{
	OP_SCOPED(candidates) candidates = { 0 };
	OP_SCOPED(op_name_map) builds_of_path = { 0 };
	OP_TRY(gather(profile, &candidates));
	OP_VECTOR_FOR_EACH(each, &candidates) {
		if (!each->image)
			continue;
		uint32_t *builds = op_name_map_insert(&builds_of_path, each->image->info.path);
		OP_TRY_ALLOC(builds);
		if (++*builds == 2)
			OP_TRY(choose(profile, &candidates, each, notices));
	}
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		if (is_dropped(profile, &candidates, group->key.stack))
			group->amount.count = 0;
	OP_VECTOR_FOR_EACH(arc, &profile->arcs)
		if (is_dropped(profile, &candidates, arc->key.stack) ||
		    is_dropped(profile, &candidates,
			       op_node_at(&profile->stacks.nodes, arc->key.stack).parent))
			arc->amount.count = 0;
	op_groups_compact(&profile->groups);
	op_groups_compact(&profile->arcs);
	return NULL;
}
