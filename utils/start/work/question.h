// What a screen asks of a profile. Each answer is a sheet, made in a worker by the libraries of
// opreport and opannotate.
#pragma once

#include "pp/annotate/sources.h"
#include "pp/subject.h"
#include "utils/start/work/sheet.h"

struct op_question {
	struct op_shared_options options; // Borrowed.
	const struct op_source_places *places;
	const struct op_strings *words; // The user's spec.
	const char *event;		// As the facts name it; "" for the usual one.
	uint64_t recent;		// Only this much time before now; or 0.
	struct op_period wall;		// In place of that, unless it is empty.
	uint64_t function;		// The key of its row.
	bool credits_calls;		// Inlined code counts for the line that calls it.
};

// Each is the `run` of a task whose context is a question.
struct op_error *op_list_functions(const void *question, const struct op_notices *notices,
				   struct op_buffer *out);
struct op_error *op_list_calls(const void *question, const struct op_notices *notices,
			       struct op_buffer *out);
struct op_error *op_list_source(const void *question, const struct op_notices *notices,
				struct op_buffer *out);
struct op_error *op_list_assembly(const void *question, const struct op_notices *notices,
				  struct op_buffer *out);

// What those share.

/** The event that is shown, among a profile's columns. */
struct op_shown_event {
	size_t column;
	struct op_buffer name, next_name;
	struct op_sheet_facts facts;
};

/** The whole spec. */
struct op_error *op_question_words(const struct op_question *question, struct op_strings *ret);
struct op_error *op_choose_event(struct op_shown_event *shown, const struct op_question *question,
				 const struct op_profile *profile);
void op_shown_event_release(struct op_shown_event *shown);
/** What tells a function from all others, in any profile. */
struct op_error *op_key_of_function(const struct op_subject *subject, uint32_t function,
				    uint64_t *ret);
struct op_error *op_explain_missing_function(void);
