// What an annotation leaves out or cannot vouch for. Each cause costs one warning, however many
// images or files it applies to.
#pragma once

#include "libutil/map.h"
#include "libutil/notice.h"
#include "libutil/text.h"

enum op_flaw {
	OP_FLAW_NO_BINARY,
	OP_FLAW_NO_VMLINUX,
	OP_FLAW_NO_MODULE_FILE,
	OP_FLAW_NO_FILE_AT_ALL,
	OP_FLAW_NO_CODE,
	OP_FLAW_NO_DEBUG_DATA,
	OP_FLAW_BARE_VDSO,
	OP_FLAW_NO_JIT_LINES,
	OP_FLAW_NO_LINE,
	OP_FLAW_UNMIXED,
	OP_FLAW_NO_SOURCE,
	OP_FLAW_NEWER_SOURCE,
	OP_FLAW_SHORT_SOURCE,
	OP_FLAWS,
};

/** A zeroed one is empty. */
struct op_flaws {
	struct op_name_map indexes[OP_FLAWS]; // In `samples`.
	struct op_u64s samples;
	struct op_strings names;
};

void op_flaws_release(struct op_flaws *flaws);
/** `name` is an image's or a source file's, and is copied. */
struct op_error *op_note_flaw(struct op_flaws *flaws, enum op_flaw flaw, const char *name,
			      uint64_t samples);
/** `total` counts all samples. Unless `lists_all`, only the hottest few are named. */
struct op_error *op_warn_of_flaws(const struct op_flaws *flaws, uint64_t total, bool lists_all,
				  const struct op_notices *notices);
