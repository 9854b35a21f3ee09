// An annotation of one function: of its own samples, and of its calls under way in the others.
#pragma once

#include "pp/annotate/annotation.h"
#include "utils/start/work/question.h"

// The columns of its counts.
enum {
	OP_FOCUS_OWN,
	OP_FOCUS_CALLS,
	OP_FOCUS_COLUMNS,
};

/** A zeroed one is empty. It must not move once it is open. */
struct op_focus {
	struct op_strings words;
	struct op_subject subject;
	struct op_shown_event event;
	struct op_annotation annotation;
	struct op_sources sources;
};

struct op_error *op_focus_open(struct op_focus *focus, const struct op_question *question,
			       const struct op_notices *notices);
void op_focus_release(struct op_focus *focus);
