// The original OProfile's sessions, read into the same model as ours.
#pragma once

#include "libdb/original_file.h"
#include "pp/profile/grouper.h"

struct op_original {
	const struct op_session_file *place;
	struct op_original_name name;
	struct op_original_file file;
	bool is_selected; // Set by op_originals_group().
};
OP_DEFINE_VECTOR(op_original_list, struct op_original)

/** A zeroed one is empty. */
struct op_originals {
	struct op_original_list files;
	struct op_id_map by_image; // A file with samples of each image of each session, plus one.
};

/** Read them all, and note their circumstances in the profile. A damaged one costs a warning. */
struct op_error *op_originals_read(struct op_originals *originals,
				   const struct op_sessions *sessions, struct op_profile *profile,
				   const struct op_notices *notices);
void op_originals_release(struct op_originals *originals);

struct op_event op_original_event(const struct op_original *original);
struct op_error *op_originals_group(struct op_originals *originals, struct op_grouper *grouper);
/** A new string: the path of the .jo file that may stand in for a region in this sample file. */
char *op_original_jit_path(const struct op_original *original, uint32_t tgid);
