// All that the HTML page shows. The browser selects and sums, so this is samples, and no totals.
// pp/format/html.c writes it, and web/profile.js reads it. Optional indexes are stored plus one.
#pragma once

#include "pp/profile/report.h"

#define OP_PAGE_ROOT 0 // A node, its frame and its function.

enum op_page_kind {
	OP_PAGE_HEADING, // No code: the root, an application, or the mark of a cut.
	OP_PAGE_PROGRAM,
	OP_PAGE_LIBRARY,
	OP_PAGE_KERNEL,
	OP_PAGE_GENERATED,
};

struct op_page_function {
	const char *name, *image;
	enum op_page_kind kind;
};
OP_DEFINE_VECTOR(op_page_functions, struct op_page_function)

/** Only a function that has a listing has more than one. */
struct op_page_frame {
	uint32_t function;
	uint32_t line, instruction; // In its listing; optional.
};
OP_DEFINE_VECTOR(op_page_frames, struct op_page_frame)

enum op_page_unit {
	OP_PAGE_SAMPLES,
	OP_PAGE_MICROSECONDS,
	OP_PAGE_NANOSECONDS,
	OP_PAGE_EVENTS,
};

struct op_page_event {
	const char *name; // No other has it.
	const char *spec; // The words that select it.
	const char *description;
	enum op_page_unit unit;
};
OP_DEFINE_VECTOR(op_page_events, struct op_page_event)

struct op_page_thread {
	const char *name;
	uint32_t tid; // Optional: only where tid: selects this thread and no other.
};
OP_DEFINE_VECTOR(op_page_threads, struct op_page_thread)

/** All that the page selects samples by. */
struct op_page_context {
	uint32_t step, thread, event, state;
	uint32_t is_before; // Of the first profile of a comparison.
};
OP_DEFINE_VECTOR(op_page_contexts, struct op_page_context)

struct op_page_sample {
	uint32_t node, context;
	uint64_t weight; // In its event's unit.
};
OP_DEFINE_VECTOR(op_page_samples, struct op_page_sample)

struct op_page_file {
	const char *path, *flaw;
};
OP_DEFINE_VECTOR(op_page_files, struct op_page_file)

struct op_page_line {
	uint32_t file, number;
	const char *text;
};
OP_DEFINE_VECTOR(op_page_lines, struct op_page_line)

struct op_page_instruction {
	uint64_t address;
	const char *text;
	uint32_t line; // Optional.
	bool is_label; // It is no instruction, but names the stretch of code that follows.
};
OP_DEFINE_VECTOR(op_page_instructions, struct op_page_instruction)

/** The code of one hot function. */
struct op_page_listing {
	uint32_t function;
	const char *lack_of_source, *lack_of_assembly; // Why there is none; or NULL.
	struct op_page_files files;
	struct op_page_lines lines;
	struct op_page_instructions instructions;
};
OP_DEFINE_VECTOR(op_page_listings, struct op_page_listing)

/** It borrows from the profiles and their symbols. */
struct op_page {
	double threshold;
	bool is_comparison, has_stacks, omits_code;
	struct op_page_events events;
	struct op_page_threads threads;
	uint64_t step_length;
	struct op_u64s steps; // Where each starts, in order. Empty if there is no timeline.
	struct op_page_contexts contexts;
	struct op_page_functions functions;
	struct op_page_frames frames;
	struct op_nodes nodes;		// In preorder.
	struct op_page_samples samples; // By node, and then by context.
	struct op_page_listings listings;
	size_t findings_before; // The report's health starts with these, of a first profile.
	struct op_strings strings;
};

/** A string that lasts as long as the page. NULL when out of memory. */
const char *op_page_format(struct op_page *page, const char *format, ...) OP_PRINTF(2, 3);
