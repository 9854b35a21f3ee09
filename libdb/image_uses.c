#include "libdb/image_uses.h"

#include <limits.h>

#include "libdb/image_store.h"
#include "libdb/jit_log.h"
#include "libdb/segment_reader.h"
#include "libutil/file.h"

void op_image_uses_release(struct op_image_uses *uses)
{
	OP_MAP_FOR_EACH(slot, &uses->by_file)
		op_u64s_release(&slot->value.keys);
	op_segment_uses_map_release(&uses->by_file);
}

// The session directory may be one that has an images/ of the user's own, such as their project.
static bool is_ours(const char *name)
{
	int length = 0;
	sscanf(name, "%*[0-9a-f]-%*[0-9a-f]-%*[0-9a-f]-%*[0-9a-f]%n", &length);
	if (!length)
		sscanf(name, OP_MODULE_PREFIX "%*[0-9a-f]%n", &length);
	if (!length)
		sscanf(name, OP_JIT_LOG_PREFIX "%*[0-9a-f]-%*[0-9a-f]-%*[0-9a-f]%n", &length);
	return (length && !name[length]) || op_starts_with(name, OP_KALLSYMS_PREFIX) ||
	       op_starts_with(name, OP_DRAFT_PREFIX);
}

bool op_store_key(const char *name, uint64_t *ret)
{
	char image[NAME_MAX + 1];
	size_t suffix = op_ends_with(name, OP_DEBUG_SUFFIX) ? strlen(OP_DEBUG_SUFFIX) : 0;
	snprintf(image, sizeof(image), "%.*s", (int)(strlen(name) - suffix), name);
	*ret = op_hash_string(image);
	return is_ours(image);
}

static struct op_error *read_uses(int session, const char *name, struct op_segment_uses *ret)
{
	OP_AUTO_FD int fd = op_open_regular(session, name);
	OP_AUTO(op_segment) *segment = NULL;
	OP_AUTO(op_error) *err =
		fd < 0 ? op_error_errno("%s", name) : op_segment_open_names(fd, name, &segment);
	ret->keys.count = 0;
	if (!segment) {
		ret->is_uncertain = !err || err->code != EBADMSG;
		return NULL;
	}
	OP_TRY(op_segment_read_names(segment));
	OP_VECTOR_FOR_EACH(image, &segment->images) {
		if (image->path && *image->store_name)
			OP_TRY_ALLOC(op_u64s_push(&ret->keys, op_hash_string(image->store_name)));
		if (!image->path || image->kind != OP_IMAGE_MODULE)
			continue;
		OP_AUTO_FREE char *file = op_store_name_of_module(&image->build_id);
		OP_TRY_ALLOC(file && op_u64s_push(&ret->keys, op_hash_string(file)));
	}
	ret->is_uncertain = false;
	return NULL;
}

struct op_error *op_uses_of_segment(struct op_image_uses *uses, int session, const char *name,
				    const struct op_segment_uses **ret)
{
	struct stat status = { 0 };
	fstatat(session, name, &status, 0);
	uint64_t key =
		op_hash_pair(op_hash_string(name), op_hash_pair(status.st_ino, status.st_size));
	bool is_new = !op_segment_uses_map_find(&uses->by_file, key);
	struct op_segment_uses *known = op_segment_uses_map_insert(&uses->by_file, key);
	OP_TRY_ALLOC(known);
	known->is_uncertain |= is_new;
	known->is_recent = true;
	*ret = known;
	return known->is_uncertain ? read_uses(session, name, known) : NULL;
}

static struct op_error *add_session(struct op_image_uses *uses, int samples, const char *name,
				    struct op_id_map *keys, bool *is_uncertain)
{
	OP_AUTO_FD int session = openat(samples, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (session < 0) {
		*is_uncertain |= errno != ENOTDIR;
		return NULL;
	}
	OP_SCOPED(op_strings) files = { 0 };
	OP_TRY(op_list_directory(session, ".", &files));
	OP_VECTOR_FOR_EACH(file, &files.list) {
		const struct op_segment_uses *used;
		if (!op_ends_with(*file, OP_SEGMENT_SUFFIX))
			continue;
		OP_TRY(op_uses_of_segment(uses, session, *file, &used));
		*is_uncertain |= used->is_uncertain;
		OP_VECTOR_FOR_EACH(key, &used->keys)
			OP_TRY_ALLOC(op_id_map_insert(keys, *key));
	}
	return NULL;
}

struct op_error *op_uses_of_sessions(struct op_image_uses *uses, int samples, const char *except,
				     struct op_id_map *keys, bool *is_uncertain)
{
	OP_SCOPED(op_strings) sessions = { 0 };
	OP_TRY(op_list_directory(samples, ".", &sessions));
	OP_VECTOR_FOR_EACH(session, &sessions.list)
		if (!except || strcmp(*session, except) != 0)
			OP_TRY(add_session(uses, samples, *session, keys, is_uncertain));
	return NULL;
}

void op_image_uses_forget(struct op_image_uses *uses)
{
	struct op_segment_uses_map kept = { 0 };
	OP_MAP_FOR_EACH(slot, &uses->by_file) {
		bool is_recent = slot->value.is_recent;
		slot->value.is_recent = false;
		if (!is_recent || !op_segment_uses_map_put(&kept, slot->key, slot->value))
			op_u64s_release(&slot->value.keys);
	}
	op_segment_uses_map_release(&uses->by_file);
	uses->by_file = kept;
}
