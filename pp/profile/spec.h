// A profile specification: the words that choose sessions, events, tasks, images and stacks.
#pragma once

#include "libop/identity.h"
#include "libop/time_range.h"
#include "libutil/text.h"

enum op_tag {
	OP_TAG_ARCHIVE,
	OP_TAG_SESSION,
	OP_TAG_SESSION_EXCLUDE,
	OP_TAG_SEGMENT,
	OP_TAG_SINCE,
	OP_TAG_UNTIL,
	OP_TAG_EVENT,
	OP_TAG_STATE,
	OP_TAG_COMM,
	OP_TAG_CGROUP,
	OP_TAG_COUNT, // From here on they take numbers,
	OP_TAG_UNIT_MASK,
	OP_TAG_TGID,
	OP_TAG_TID,
	OP_TAG_CPU,
	OP_TAG_UNDER, // and from here on, images.
	OP_TAG_NOT_UNDER,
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
	bool is_elf;
	struct op_build_id build_id; // If that file has one.
	bool has_matched;
};
OP_DEFINE_VECTOR(op_terms, struct op_term)

/** A zeroed one selects all of the current session. */
struct op_spec {
	struct op_terms terms[OP_TAGS];
	struct op_time_range range;
	struct op_strings strings;
};

struct op_error *op_spec_parse(struct op_spec *spec, const struct op_strings *typed);
void op_spec_release(struct op_spec *spec);
/** With its colon; "" for an operand. */
const char *op_tag_prefix(enum op_tag tag);

static inline bool op_spec_looks_at_stacks(const struct op_spec *spec)
{
	return spec->terms[OP_TAG_UNDER].count || spec->terms[OP_TAG_NOT_UNDER].count;
}

/** Whether the words are of the form `common { first } { second }`, or meant to be. */
bool op_spec_is_differential(const struct op_strings *words);
/** Give each side its own words and the common ones. */
struct op_error *op_spec_split(const struct op_strings *words, struct op_strings *first,
			       struct op_strings *second);
