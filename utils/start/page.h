// One of the screens that lie on top of each other, and the rows that a worker keeps it filled
// with.
#pragma once

#include "utils/start/term/list.h"
#include "utils/start/work/question.h"
#include "utils/start/work/worker.h"

enum op_page_kind {
	OP_PAGE_FUNCTIONS,
	OP_PAGE_CALLS, // These three are of one function.
	OP_PAGE_SOURCE,
	OP_PAGE_ASSEMBLY,
	OP_PAGE_EVENTS,
	OP_PAGE_SESSIONS,
	OP_PAGE_HELP, // These two are only text.
	OP_PAGE_NOTES,
};

struct op_page {
	enum op_page_kind kind;
	struct op_page *below;

	uint64_t function;
	char *name, *image;
	struct op_period wall; // The time that it was opened for, if that is moving on.

	struct op_worker worker;
	struct op_outcome outcome;
	struct op_sheet sheet;
	bool has_answer, is_stale;
	uint64_t refresh_due;

	struct op_list list;
	int scrolled; // Of text.
};

/** The new one is then *top. */
struct op_error *op_page_push(struct op_page **top, enum op_page_kind kind);
void op_page_pop(struct op_page **top);

/** Its rows would be those of another question, so they go at once. */
void op_page_forget(struct op_page *page);
/** Take an answer if one has come, and ask again if that is due. */
struct op_error *op_page_tend(struct op_page *page, struct op_question question, bool is_moving);
/** Put the cursor on the next row that has samples, forwards or backwards. */
void op_page_seek_samples(struct op_page *page, int direction);

static inline bool op_page_is_of_profile(const struct op_page *page)
{
	return page->kind <= OP_PAGE_ASSEMBLY;
}

static inline bool op_page_is_of_function(const struct op_page *page)
{
	return op_page_is_of_profile(page) && page->kind != OP_PAGE_FUNCTIONS;
}

static inline bool op_page_is_of_code(const struct op_page *page)
{
	return page->kind == OP_PAGE_SOURCE || page->kind == OP_PAGE_ASSEMBLY;
}

static inline bool op_page_is_text(const struct op_page *page)
{
	return page->kind >= OP_PAGE_HELP;
}

static inline bool op_page_has_facts(const struct op_page *page)
{
	return op_page_is_of_profile(page) && page->has_answer && !page->outcome.err;
}
