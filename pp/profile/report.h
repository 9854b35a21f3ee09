// A finished report. Views fill it; writers only format it.
#pragma once

#include "pp/profile/estimates.h"
#include "pp/profile/samples.h"

#define OP_APPLICATION_HEADING "app name"

enum op_view {
	OP_VIEW_SUMMARY,
	OP_VIEW_SYMBOLS, // With arcs, the call graph.
	OP_VIEW_TREE,
	OP_VIEW_OUTLINE, // Processes, threads, images and symbols, each within the one before.
	OP_VIEW_STACKS,
	OP_VIEW_TIMELINE,
	OP_VIEW_HEALTH,
	OP_VIEW_WALL, // A row has a cell for each enum op_state.
	OP_VIEW_BOOT, // Its findings count nanoseconds.
	OP_VIEW_SAMPLES,
	OP_VIEW_FLAME,
	OP_VIEW_PAGE,
};

struct op_share {
	uint64_t count;
	double percent;
	struct op_estimate estimate; // If the profile has estimates.
};

enum op_presence {
	OP_IN_BOTH,
	OP_ONLY_IN_FIRST, // The count is then the first profile's.
	OP_ONLY_IN_SECOND,
};

enum op_side {
	OP_BEFORE,
	OP_AFTER,
	OP_SIDES,
};

/** In seconds or events, for each run, second recorded or unit of work. */
struct op_change {
	double before, after;
	double margin;	// Of their difference. It is infinite if nothing is known of the noise.
	double visible; // The least true change that would be significant 9 times in 10.
	bool is_significant;
};

struct op_column_change {
	struct op_change total;
	double grain;		 // What one sample adds to it.
	double exposure_needed;	 // On each side, to see the change sought; 0 if there is enough.
	uint64_t tested_samples; // Of both sides, in all rows.
};
OP_DEFINE_VECTOR(op_column_changes, struct op_column_change)

/** A comparison of estimates, as a whole. */
struct op_changes {
	bool by_run, knows_spread;
	bool took_turns; // The runs of the two sides, so that a drift of the machine touched both.
	double exposure[OP_SIDES]; // The runs or the seconds recorded.
	double work[OP_SIDES];	   // As --per has it; or 0.
	double percent_sought;
	size_t functions;
	struct op_column_changes columns;
};

/** What one row has in one column. */
struct op_cell {
	struct op_share share;
	struct op_share running; // Of this row and its peers above it.
	struct op_share self;	 // Where `share` includes callees.
	enum op_presence presence;
	uint64_t count_before;
	double change; // Of its share of all samples, in percent of the first profile's.
	struct op_change estimated; // In a comparison of estimates.
};
OP_DEFINE_VECTOR(op_cells, struct op_cell)

enum op_role {
	OP_ROW_PROCESS,
	OP_ROW_THREAD,
	OP_ROW_OWNER, // An application, or what --by ranks.
	OP_ROW_IMAGE, // Within the owner or the thread before it.
	OP_ROW_CALLER,
	OP_ROW_SYMBOL,
	OP_ROW_CALLEE,
	OP_ROW_SELF,
	OP_ROW_DETAIL, // An address in the symbol before it.
};

struct op_row {
	enum op_role role;
	uint32_t depth;	   // In a tree.
	uint32_t number;   // In an outline: a detail's among all those of its function.
	size_t first_cell; // It has one for each column.
	const char *image, *application, *symbol;
	struct op_source_line source;
	uint64_t vma;
	uint32_t id; // Of a process or a thread; in an outline, also a symbol's index in `listed`.
	uint32_t function; // Of a symbol: its index in the resolver of its profile.
};
OP_DEFINE_VECTOR(op_rows, struct op_row)

/** A function that an outline mentions. */
struct op_listed {
	const char *name;
	struct op_source_line start;
	uint64_t vma;
	size_t first_byte, byte_count; // Its code, in `code`.
	uint32_t detail_count;
};
OP_DEFINE_VECTOR(op_listing, struct op_listed)

struct op_label {
	const char *name;
	bool is_kernel;
};
OP_DEFINE_VECTOR(op_labels, struct op_label)

struct op_stack_row {
	size_t first, length; // In `stack_labels`: the application, then outermost first.
	uint64_t count;	      // With estimates: microseconds, or events.
};
OP_DEFINE_VECTOR(op_stack_rows, struct op_stack_row)

enum op_box_kind {
	OP_BOX_HEADING, // The root, an owner, or the mark of a cut.
	OP_BOX_PROGRAM,
	OP_BOX_LIBRARY,
	OP_BOX_KERNEL,
	OP_BOX_GENERATED,
	OP_BOX_REST, // Callees that have no box of their own.
	OP_BOX_KINDS,
};

struct op_box {
	const char *name;
	enum op_box_kind kind;
	uint32_t depth;
	double start, width;   // As parts of the whole picture, from 0 to 1.
	struct op_share share; // Of its own side, with callees.
	double self_percent;
	// In a comparison: of its share in percent, unless estimates are compared. The margin is
	// from sampling error alone.
	struct op_change change;
};
OP_DEFINE_VECTOR(op_boxes, struct op_box)

/** A flame graph, laid out. It hangs from its root; a comparison has one for each side. */
struct op_flame {
	struct op_boxes boxes; // Each is followed by those below it.
	uint32_t rows;
	bool is_comparison;
	bool is_partial; // Some frames have no box of their own.
};

struct op_finding {
	unsigned int depth; // Each is a part of the last one that is less deep.
	bool has_count;
	struct op_share share;
	const char *what;
	const char *remedy; // May be NULL.
};
OP_DEFINE_VECTOR(op_findings, struct op_finding)

/** A step of time, or a break in the history. */
struct op_timeline_row {
	struct op_moment start;
	bool is_break, has_load;
	uint64_t recorded, samples;
	double busy, io_wait; // In percent of the time of all CPUs.
	struct op_share top;
	const char *text; // The top consumer, or NULL; or what the break is.
};
OP_DEFINE_VECTOR(op_timeline_rows, struct op_timeline_row)

/** How the report was asked for, which XML repeats. */
struct op_setting_text {
	const char *name, *value;
};
OP_DEFINE_VECTOR(op_setting_texts, struct op_setting_text)

struct op_page;
void op_page_free(struct op_page *page); // Accepts NULL.

/** It borrows from the profile and its symbols. */
struct op_report {
	enum op_view view;
	const struct op_profile *profile;
	const struct op_profile *baseline; // Only in a comparison of estimates.
	struct op_changes changes;
	bool has_failed; // The check that --fail-above asks for.
	bool has_header;
	const char *command_line;
	const struct op_strings *notices; // Those given while it was built.
	struct op_setting_texts settings;

	struct op_rows rows;
	struct op_cells cells;
	bool shows_vma, shows_running, shows_self, shows_change, shows_location, shows_image;
	bool has_details, has_arcs, has_wide_vma;
	const char *owner_heading; // NULL if rows do not name their owners.

	struct op_listing listed;
	struct op_u32s details; // Their rows, by function.
	struct op_buffer code;

	struct op_labels labels;
	struct op_u32s stack_labels;
	struct op_stack_rows stacks;
	struct op_sample_set samples;
	struct op_flame flame;
	struct op_page *page;

	struct op_timeline_rows timeline;
	struct op_findings findings;
	struct op_strings strings;
};

static inline double op_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline struct op_share op_share_of(uint64_t part, uint64_t whole)
{
	return (struct op_share){ .count = part, .percent = op_percent(part, whole) };
}

/** Takes `what`, which is NULL when out of memory. */
static inline OP_MUST_CHECK bool op_report_add_finding(struct op_report *report,
						       struct op_finding finding, char *what)
{
	finding.what = what ? op_strings_keep(&report->strings, what) : NULL;
	free(what);
	return finding.what && op_findings_push(&report->findings, finding);
}

static inline void op_report_release(struct op_report *report)
{
	op_setting_texts_release(&report->settings);
	op_column_changes_release(&report->changes.columns);
	op_rows_release(&report->rows);
	op_cells_release(&report->cells);
	op_listing_release(&report->listed);
	op_u32s_release(&report->details);
	op_buffer_release(&report->code);
	op_labels_release(&report->labels);
	op_u32s_release(&report->stack_labels);
	op_stack_rows_release(&report->stacks);
	op_sample_set_release(&report->samples);
	op_boxes_release(&report->flame.boxes);
	op_page_free(report->page);
	op_timeline_rows_release(&report->timeline);
	op_findings_release(&report->findings);
	op_strings_release(&report->strings);
}
