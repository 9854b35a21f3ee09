// A finished report. Views fill it; writers only format it.
#pragma once

#include "pp/profile/profile.h"

enum op_view {
	OP_VIEW_SUMMARY,
	OP_VIEW_SYMBOLS,
	OP_VIEW_CALL_GRAPH,
	OP_VIEW_STACKS,
	OP_VIEW_HEALTH,
};

struct op_cell {
	uint64_t count;
	double percent;
};
OP_DEFINE_VECTOR(op_cells, struct op_cell)

enum op_role {
	OP_ROW_MAIN,	  // An application, a symbol, or the symbol of a call-graph block.
	OP_ROW_DEPENDENT, // An image under the application before it.
	OP_ROW_CALLER,
	OP_ROW_CALLEE,
	OP_ROW_SELF,
};

struct op_row {
	enum op_role role;
	size_t first_cell; // It has one for each event.
	const char *image, *application, *symbol;
	const char *file; // NULL if unknown.
	unsigned int line;
};
OP_DEFINE_VECTOR(op_rows, struct op_row)

struct op_label {
	const char *name;
	bool is_kernel;
};
OP_DEFINE_VECTOR(op_labels, struct op_label)

struct op_stack_row {
	size_t first, length; // In `stack_labels`: the application, then outermost first.
	uint64_t count;
};
OP_DEFINE_VECTOR(op_stack_rows, struct op_stack_row)

struct op_finding {
	unsigned int depth; // Each is a part of the last one that is less deep.
	bool has_count;
	struct op_cell cell;
	const char *what;
	const char *remedy; // May be NULL.
};
OP_DEFINE_VECTOR(op_findings, struct op_finding)

/** It borrows from the profile and its symbols. */
struct op_report {
	enum op_view view;
	const struct op_profile *profile;
	bool has_header;

	struct op_rows rows;
	struct op_cells cells;
	bool shows_location, shows_image, shows_application;

	struct op_labels labels;
	struct op_u32s stack_labels;
	struct op_stack_rows stacks;

	struct op_findings findings;
	struct op_strings strings;
};

static inline double op_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline void op_report_release(struct op_report *report)
{
	op_rows_release(&report->rows);
	op_cells_release(&report->cells);
	op_labels_release(&report->labels);
	op_u32s_release(&report->stack_labels);
	op_stack_rows_release(&report->stacks);
	op_findings_release(&report->findings);
	op_strings_release(&report->strings);
}
