// Deletes from the image store what no session uses any more.
#include "libdb/image_store.h"
#include "libdb/image_uses.h"
#include "libutil/file.h"

struct op_error *op_image_store_prune(struct op_session_dir *dir)
{
	OP_AUTO_FD int samples = -1;
	OP_AUTO_FD int images = -1;
	OP_SCOPED(op_strings) stored = { 0 };
	OP_SCOPED(op_image_uses) uses = { 0 };
	OP_SCOPED(op_id_map) used = { 0 };
	bool is_uncertain = false;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	OP_TRY(op_session_dir_part(dir, OP_IMAGES_DIR, &images));
	OP_TRY(op_uses_of_sessions(&uses, samples, NULL, &used, &is_uncertain));
	if (is_uncertain)
		return NULL;

	OP_TRY(op_list_directory(images, ".", &stored));
	OP_VECTOR_FOR_EACH(name, &stored.list) {
		uint64_t key;
		if (op_store_key(*name, &key) && !op_id_map_find(&used, key) &&
		    unlinkat(images, *name, 0))
			return op_error_errno("cannot remove the unused copy %s/" OP_IMAGES_DIR
					      "/%s",
					      op_session_dir_path(dir), *name);
	}
	return NULL;
}
