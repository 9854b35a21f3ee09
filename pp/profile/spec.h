// A profile specification: the words that choose sessions, events, tasks and images.
#pragma once

#include "libop/identity.h"
#include "libutil/text.h"

enum op_tag {
	OP_TAG_SESSION,
	OP_TAG_SESSION_EXCLUDE,
	OP_TAG_EVENT,
	OP_TAG_COUNT,
	OP_TAG_UNIT_MASK,
	OP_TAG_TGID,
	OP_TAG_TID,
	OP_TAG_CPU,
	OP_TAG_IMAGE,
	OP_TAG_LIB_IMAGE,
	OP_TAG_IMAGE_EXCLUDE,
	OP_TAG_OPERAND, // A word with no tag: an application or a sampled image.
	OP_TAGS,
};

/** One item of a tag's list. Any one of a tag's terms must match, and so must every tag. */
struct op_term {
	const char *text; // As typed.
	uint64_t number;
	const char *path; // Of an image: absolute if it names a file, and otherwise a glob.
	struct op_build_id build_id; // If that file is ELF.
	bool has_matched;
};
OP_DEFINE_VECTOR(op_terms, struct op_term)

/** A zeroed one selects all of the current session. */
struct op_spec {
	struct op_terms terms[OP_TAGS];
	struct op_strings strings;
};

struct op_error *op_spec_parse(struct op_spec *spec, const struct op_strings *words);
void op_spec_release(struct op_spec *spec);
/** With its colon; "" for an operand. */
const char *op_tag_prefix(enum op_tag tag);
