// Deletes from the image store what no session uses any more.
#include "libdb/image_store.h"
#include "libdb/jit_log.h"
#include "libdb/segment_reader.h"
#include "libutil/file.h"

struct uses {
	struct op_strings names;
	struct op_name_map index;
	bool is_uncertain; // Some segment could not be read, and may use anything.
};

static void uses_release(struct uses *uses)
{
	op_strings_release(&uses->names);
	op_name_map_release(&uses->index);
}

static bool add_use(struct uses *uses, const char *name)
{
	if (op_name_map_find(&uses->index, name))
		return true;
	const char *kept = op_strings_keep(&uses->names, name);
	return kept && op_name_map_put(&uses->index, kept, 0);
}

static struct op_error *add_segment(struct uses *uses, int session, const char *name)
{
	OP_AUTO_FD int fd = op_open_regular(session, name);
	OP_AUTO(op_segment) *segment = NULL;
	OP_AUTO(op_error) *err =
		fd < 0 ? op_error_errno("%s", name) : op_segment_open_names(fd, name, &segment);
	if (!segment) {
		uses->is_uncertain |= !err || err->code != EBADMSG;
		return NULL;
	}
	OP_TRY(op_segment_read_names(segment));
	OP_VECTOR_FOR_EACH(image, &segment->images) {
		OP_TRY_ALLOC(!image->path || add_use(uses, image->store_name));
		if (!image->path || image->kind != OP_IMAGE_MODULE)
			continue;
		OP_AUTO_FREE char *file = op_store_name_of_module(&image->build_id);
		OP_TRY_ALLOC(file && add_use(uses, file));
	}
	return NULL;
}

static struct op_error *add_session(struct uses *uses, int samples, const char *name)
{
	OP_AUTO_FD int session = openat(samples, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (session < 0) {
		uses->is_uncertain |= errno != ENOTDIR;
		return NULL;
	}
	OP_SCOPED(op_strings) files = { 0 };
	OP_TRY(op_list_directory(session, ".", &files));
	OP_VECTOR_FOR_EACH(file, &files.list)
		if (op_ends_with(*file, OP_SEGMENT_SUFFIX))
			OP_TRY(add_segment(uses, session, *file));
	return NULL;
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
	return (length && !name[length]) || op_starts_with(name, "kallsyms-") ||
	       op_starts_with(name, ".draft-");
}

struct op_error *op_image_store_prune(struct op_session_dir *dir)
{
	OP_AUTO_FD int samples = -1;
	OP_AUTO_FD int images = -1;
	OP_SCOPED(op_strings) sessions = { 0 };
	OP_SCOPED(op_strings) stored = { 0 };
	OP_SCOPED(uses) uses = { 0 };
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	OP_TRY(op_session_dir_part(dir, OP_IMAGES_DIR, &images));
	OP_TRY(op_list_directory(samples, ".", &sessions));
	OP_VECTOR_FOR_EACH(session, &sessions.list)
		OP_TRY(add_session(&uses, samples, *session));
	if (uses.is_uncertain)
		return NULL;

	OP_TRY(op_list_directory(images, ".", &stored));
	OP_VECTOR_FOR_EACH(name, &stored.list) {
		size_t suffix = op_ends_with(*name, OP_DEBUG_SUFFIX) ? strlen(OP_DEBUG_SUFFIX) : 0;
		OP_AUTO_FREE char *image = strndup(*name, strlen(*name) - suffix);
		OP_TRY_ALLOC(image);
		if (is_ours(image) && !op_name_map_find(&uses.index, image) &&
		    unlinkat(images, *name, 0))
			return op_error_errno("cannot remove the unused copy %s/" OP_IMAGES_DIR
					      "/%s",
					      op_session_dir_path(dir), *name);
	}
	return NULL;
}
