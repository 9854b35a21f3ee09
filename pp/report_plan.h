// What opreport's options come to: one view, one writer, and what the profile must hold for them.
#pragma once

#include "pp/annotate/sources.h"
#include "pp/format/writer.h"
#include "pp/profile/views.h"
#include "pp/subject.h"

/** A zeroed one holds the defaults. */
struct op_report_options {
	struct op_shared_options shared;
	struct op_view_options view;
	struct op_source_places source_places;
	char *format, *output; // Each may be NULL.
	int symbols, tree, health, xml, no_header, inline_frames;
	int wall;		// It needs `owners`.
	uint64_t timeline_step; // As in struct op_query.
	uint64_t step;		// Of a format that keeps time apart; or 0 for its own.
	int boot;
	enum op_owner_kind owners;
	bool has_separation;
	unsigned int separation;
};

struct op_report_plan {
	const struct op_writer_ops *writer;
	enum op_view view;
	const struct op_view_ops *ops;
	struct op_view_options view_options; // With what the others imply.
	struct op_subject_request request;
};

/** Otherwise its view has a row for each symbol, and judges those by -i and -e. */
static inline bool op_shows_whole_stacks(const struct op_report_plan *plan)
{
	return plan->view == OP_VIEW_TREE || plan->view == OP_VIEW_STACKS ||
	       plan->writer->samples.detail;
}

void op_report_options_release(struct op_report_options *options);
struct op_error *op_choose_writer(const struct op_report_options *options,
				  const struct op_writer_ops **ret);
/** Options that do not go together are an error. The plan borrows from them. */
struct op_error *op_plan_report(const struct op_report_options *options, bool is_differential,
				const struct op_notices *notices, struct op_report_plan *ret);
