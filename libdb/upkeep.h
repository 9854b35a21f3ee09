// Keeps the current session small: rolls up what is old, and drops what is beyond --keep.
// A pass touches no file that a recorder is writing, so it may run on a thread beside one.
#pragma once

#include "libdb/image_uses.h"
#include "libdb/roll_up.h"
#include "libop/keep.h"

#define OP_AGE_FOR_SECONDS OP_HOUR
#define OP_AGE_FOR_MINUTES (2 * OP_DAY)

/** This moment, as a segment would tell it. */
struct op_present {
	uint64_t boot; // From op_boot_key().
	uint64_t time, slept, wall;
};

/** Zero it, and set the directory. */
struct op_upkeep {
	struct op_session_dir *dir;
	atomic_bool is_cancelled; // Any thread may set it, to end a pass early.

	// Set before each pass.
	struct op_keep keep;
	struct op_present now;
	struct op_strings
		in_use; // What the recorder takes for kept: store names, or their starts with a *.

	// What a pass found.
	bool has_more;		// Another is due at once.
	bool needs_new_segment; // Those being written are too large a part of what may be kept.
	struct op_image_room room_for_images;
	struct op_strings notes; // For the log.

	struct op_image_uses uses;
	uint64_t size_found_too_small;
	struct op_id_map unfit; // Segments that cannot be rolled up.
};

/** Begin a survey of the store: its room under `keep`, before the images in use are counted. */
struct op_image_room op_survey_room_for_images(const struct op_session_dir *dir,
					       struct op_keep keep);

void op_upkeep_release(struct op_upkeep *upkeep);
struct op_error *op_upkeep_pass(struct op_upkeep *upkeep);
