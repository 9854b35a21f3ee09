#include "pp/gprof/target.h"

#include <inttypes.h>

#include "pp/profile/one_build.h"
#include "pp/profile/selection.h"

#define MOST_LISTED 8

struct candidate {
	const struct op_profile_image *image;
	uint64_t samples;
};
OP_DEFINE_VECTOR(candidates, struct candidate)

static bool is_same_build(const struct op_profile_image *a, const struct op_profile_image *b)
{
	return a->build == b->build || op_build_id_equal(&a->info.build_id, &b->info.build_id);
}

// Copies of one build count as one, since no spec can name a file without its copies.
static bool is_same_binary(const struct op_profile_image *a, const struct op_profile_image *b)
{
	return is_same_build(a, b) || strcmp(a->info.path, b->info.path) == 0;
}

bool op_gprof_covers(const struct op_gprof_target *target, const struct op_group *group,
		     uint32_t image)
{
	const struct op_profile *profile = target->profile;
	return is_same_build(target->image, &profile->images.items[image]) &&
	       op_profile_shows(profile, group->key.application, image);
}

static bool is_dependent(const struct op_profile *profile, const struct op_group *group)
{
	uint32_t image = op_profile_frame(profile, group->key.stack).image;
	return op_profile_build(profile, image) !=
	       op_profile_build(profile,
				op_shown_application(profile, group->key.application, image));
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->samples != b->samples ? OP_COMPARE(b->samples, a->samples) :
					  strcmp(a->image->info.path, b->image->info.path);
}

static struct op_error *list_candidates(const struct op_profile *profile, bool with_dependents,
					struct candidates *candidates)
{
	OP_SCOPED(op_u64s) samples = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&samples, profile->images.count));
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		if (op_profile_shows_frame(profile, group->key.application, group->key.stack) &&
		    (with_dependents || !is_dependent(profile, group)))
			samples.items[op_profile_frame(profile, group->key.stack).image] +=
				group->amount.count;
	for (size_t i = 0; i < samples.count; i++) {
		const struct op_profile_image *image = &profile->images.items[i];
		if (!samples.items[i])
			continue;
		size_t at = 0;
		while (at < candidates->count &&
		       !is_same_binary(candidates->items[at].image, image))
			at++;
		OP_TRY_ALLOC(at < candidates->count ||
			     candidates_push(candidates, (struct candidate){ .image = image }));
		candidates->items[at].samples += samples.items[i];
	}
	candidates_sort(candidates, compare_candidates);
	return NULL;
}

static struct op_error *refuse_choice(const struct candidates *candidates)
{
	OP_SCOPED(op_buffer) list = { 0 };
	for (size_t i = 0; i < OP_MIN(candidates->count, MOST_LISTED); i++)
		op_buffer_printf(&list, "%s%s (%" PRIu64 ")", i ? ", " : "",
				 candidates->items[i].image->info.path,
				 candidates->items[i].samples);
	return op_error_advise(
		op_error_new(EINVAL, "gprof reads the profile of one binary, and %zu have samples",
			     candidates->count),
		"Give exactly one, as in `opgprof %s`. Those with most samples: %s.",
		candidates->items[0].image->info.path, op_buffer_text(&list));
}

static struct op_error *choose_binary(const struct op_profile *profile,
				      const struct op_notices *notices,
				      const struct op_profile_image **ret)
{
	OP_SCOPED(candidates) candidates = { 0 };
	OP_TRY(list_candidates(profile, false, &candidates));
	bool is_application = candidates.count;
	if (!is_application)
		OP_TRY(list_candidates(profile, true, &candidates));
	if (!candidates.count)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: the selected code only calls "
					      "other binaries, and has no samples of its own"),
			"opreport -c shows those calls.");
	if (candidates.count > 1)
		return refuse_choice(&candidates);
	*ret = candidates.items[0].image;
	if (!is_application && !(*ret)->matched_tags)
		op_notify(notices,
			  "note: no application has samples of its own, so this is the profile "
			  "of %s.",
			  (*ret)->info.path);
	return NULL;
}

// On a copy of the groups, so that the builds of other paths are neither mentioned nor dropped.
static struct op_error *choose_build(const struct op_profile *profile,
				     const struct op_notices *notices,
				     const struct op_profile_image **image)
{
	OP_SCOPED(op_groups) own = { 0 };
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		if (strcmp(op_profile_image_at(profile, group->key.stack)->info.path,
			   (*image)->info.path) == 0 &&
		    op_profile_shows_frame(profile, group->key.application, group->key.stack))
			OP_TRY_ALLOC(op_groups_push(&own, *group));
	struct op_profile narrowed = *profile;
	narrowed.groups = own;
	narrowed.arcs = (struct op_groups){ 0 };
	OP_TRY(op_keep_one_build_per_path(&narrowed, notices));
	if (narrowed.groups.count)
		*image = op_profile_image_at(profile, narrowed.groups.items[0].key.stack);
	return NULL;
}

static struct op_error *check_one_event(const struct op_gprof_target *target)
{
	const struct op_profile *profile = target->profile;
	OP_SCOPED(op_buffer) list = { 0 };
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct op_event *event = &profile->events.items[i].event;
		op_buffer_printf(&list, "%s`event:%s count:%" PRIu64 "`", i ? " or " : "",
				 event->name, event->count);
	}
	return profile->events.count == 1 ?
		       NULL :
		       op_error_advise(op_error_new(EINVAL,
						    "gprof shows one event, and %zu have samples",
						    profile->events.count),
				       "Add %s.", op_buffer_text(&list));
}

static struct op_error *refuse_lack_of_file(const struct op_image_info *info)
{
	struct op_error *err = op_error_new(ENOENT, "there is no usable binary for %s", info->path);
	if (info->kind == OP_IMAGE_KERNEL)
		return op_error_advise(err, "gprof needs the kernel's vmlinux file: give its path "
					    "as the spec. opreport -l needs none.");
	if (info->kind == OP_IMAGE_FILE || info->kind == OP_IMAGE_MODULE)
		return op_error_advise(err, "Give --image-path a directory with the build that "
					    "ran.");
	return op_error_advise(err, "gprof reads only ELF files. Use opreport -l.");
}

struct op_error *op_gprof_choose(const struct op_profile *profile, struct op_resolver *resolver,
				 const struct op_notices *notices, struct op_gprof_target *ret)
{
	*ret = (struct op_gprof_target){ .profile = profile, .resolver = resolver };
	OP_TRY(choose_binary(profile, notices, &ret->image));
	OP_TRY(choose_build(profile, notices, &ret->image));
	OP_TRY(check_one_event(ret));
	struct op_image_symbols *symbols;
	OP_TRY(op_resolve_image(resolver, ret->image - profile->images.items, &symbols));
	OP_TRY(op_image_symbols_seek_file(symbols));
	ret->symbols = symbols;
	return symbols->files.code ? NULL : refuse_lack_of_file(&ret->image->info);
}
