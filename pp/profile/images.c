#include "pp/profile/images.h"

#include <inttypes.h>

#include "libop/vmlinux.h"
#include "pp/profile/selection.h"

#define SHORT_ID_DIGITS 8

// The id of `key`, which is `next` if it is new. Frees `key`.
static bool intern(struct op_profile *profile, struct op_name_map *ids, char *key, uint32_t next,
		   uint32_t *ret)
{
	const uint32_t *known = key ? op_name_map_find(ids, key) : NULL;
	*ret = known ? *known : next;
	const char *kept = key && !known ? op_strings_keep(&profile->strings, key) : NULL;
	free(key);
	return known || (kept && op_name_map_put(ids, kept, next));
}

struct op_build_id_text op_version_of(const struct op_image_info *info)
{
	struct op_build_id_text text = op_build_id_text(&info->build_id);
	if (info->build_id.size)
		return text;
	if (info->fault)
		snprintf(text.hex, sizeof(text.hex), "unread");
	else if (info->kind == OP_IMAGE_FILE)
		snprintf(text.hex, sizeof(text.hex), "%016" PRIx64,
			 op_hash_pair(info->file.size, info->file.mtime));
	return text;
}

static bool assign_build(struct op_profile *profile, uint32_t index)
{
	struct op_profile_image *image = &profile->images.items[index];
	const struct op_image_info *info = &image->info;
	// All processes' vdsos are shown as one, and so are their JIT functions.
	char *key = info->kind == OP_IMAGE_JIT_FUNCTION ?
			    strdup(OP_JIT_IMAGE) :
			    op_format("%d %" PRIu32 " %" PRIx64 " %" PRIx64 " %s %s", info->kind,
				      info->pid, info->start, info->size,
				      info->kind == OP_IMAGE_VDSO ? "" : op_version_of(info).hex,
				      op_shown_path(info));
	if (!intern(profile, &profile->build_ids, key, profile->builds.count, &image->build))
		return false;
	image->matched_tags = op_match_image(profile->query.spec, info);
	return image->build < profile->builds.count ||
	       op_builds_push(&profile->builds, (struct op_build){ .image = index });
}

// The kernel is shown under the name of whatever its symbols come from.
static struct op_error *settle_vmlinux(struct op_profile *profile, struct op_profile_image *image)
{
	struct op_image_info *info = &image->info;
	if (info->kind != OP_IMAGE_KERNEL || info->fault || image->origin != OP_FROM_SEGMENT ||
	    strcmp(info->path, OP_KALLSYMS_IMAGE) == 0 ||
	    strcmp(info->path, OP_NAMELESS_KERNEL_IMAGE) == 0)
		return NULL;
	const char *root = profile->query.root;
	OP_AUTO_FREE char *rooted = op_format("%s%s", root ? root : "", info->path);
	OP_TRY_ALLOC(rooted);
	image->vmlinux =
		access(rooted, F_OK) ? info->path : op_strings_keep(&profile->strings, rooted);
	OP_TRY_ALLOC(image->vmlinux);
	OP_AUTO(op_error) *fault =
		op_vmlinux_check(image->vmlinux, &info->build_id, image->kernel_release);
	if (fault)
		info->path = *info->store_name ? OP_KALLSYMS_IMAGE : OP_NAMELESS_KERNEL_IMAGE;
	return NULL;
}

struct op_error *op_profile_add_image(struct op_profile *profile, struct op_profile_image image,
				      uint32_t *ret)
{
	struct op_image_info *info = &image.info;
	// A session may come from anyone, and a slash could lead out of the store.
	info->store_name = strchr(info->store_name, '/') ? "" : info->store_name;
	char *key = op_format(
		"%d %d %d %" PRIu32 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %s/%s",
		image.origin, info->kind, info->fault, info->pid, info->start, info->size,
		info->load_time, op_file_id_hash(info->file), info->store_name, info->path);
	OP_TRY_ALLOC(intern(profile, &profile->image_ids, key, profile->images.count, ret));
	if (*ret < profile->images.count) {
		struct op_profile_image *known = &profile->images.items[*ret];
		known->seen_at = OP_MAX(known->seen_at, image.seen_at);
		// Its first samples may have been written before its headers were read.
		if (known->info.build_id.size || !info->build_id.size)
			return NULL;
		known->info.build_id = info->build_id;
	} else {
		info->path = op_strings_keep(&profile->strings, info->path);
		info->store_name = op_strings_keep(&profile->strings, info->store_name);
		image.kernel_release =
			op_image_is_kernel(info->kind) ?
				op_strings_keep(&profile->strings, image.kernel_release) :
				"";
		OP_TRY_ALLOC(info->path && info->store_name && image.kernel_release &&
			     op_profile_images_push(&profile->images, image));
		OP_TRY(settle_vmlinux(profile, &profile->images.items[*ret]));
	}
	OP_TRY_ALLOC(assign_build(profile, *ret));
	return NULL;
}

static bool name_build(struct op_profile *profile, struct op_build *build, bool needs_id)
{
	const struct op_image_info *info = &profile->images.items[build->image].info;
	OP_AUTO_FREE char *path = NULL;
	if (info->kind == OP_IMAGE_ANONYMOUS)
		path = op_format("%s (tgid:%" PRIu32 " range:0x%" PRIx64 "-0x%" PRIx64 ")",
				 info->path, info->pid, info->start, info->start + info->size - 1);
	else
		path = op_format("%s%s%.*s", op_shown_path(info), needs_id ? "@" : "",
				 needs_id ? SHORT_ID_DIGITS : 0, op_version_of(info).hex);
	build->path = path ? op_strings_keep(&profile->strings, path) : NULL;
	build->name = build->path && *build->path == '/' ? op_base_name(build->path) : build->path;
	return build->path;
}

struct op_error *op_profile_name_builds(struct op_profile *profile)
{
	OP_SCOPED(op_u32s) is_used = { 0 };
	OP_TRY_ALLOC(op_u32s_extend(&is_used, profile->builds.count));
	OP_VECTOR_FOR_EACH(frame, &profile->stacks.frames)
		is_used.items[op_profile_build(profile, frame->image)] = true;
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		is_used.items[op_profile_build(profile, group->key.application)] = true;

	// A file that could not be read is marked, but does not get the readable one marked.
	OP_SCOPED(op_name_map) versions = { 0 };
	for (size_t i = 0; i < profile->builds.count; i++) {
		const struct op_image_info *info =
			&profile->images.items[profile->builds.items[i].image].info;
		uint32_t *seen = op_name_map_insert(&versions, info->path);
		OP_TRY_ALLOC(seen);
		if (is_used.items[i] && !info->fault)
			++*seen;
	}
	OP_VECTOR_FOR_EACH(build, &profile->builds) {
		const struct op_image_info *info = &profile->images.items[build->image].info;
		const uint32_t *seen = op_name_map_find(&versions, info->path);
		uint32_t readable = seen ? *seen : 0;
		OP_TRY_ALLOC(
			name_build(profile, build,
				   readable > (info->fault ? 0 : 1) && *op_version_of(info).hex));
	}
	return NULL;
}
