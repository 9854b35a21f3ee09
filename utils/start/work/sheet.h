// The rows of one screen, on their way from a worker.
#pragma once

#include "libdb/slice.h"
#include "libutil/buffer.h"
#include "libutil/error.h"
#include "libutil/vector.h"

enum op_sheet_row_kind {
	OP_SHEET_HEADING,
	OP_SHEET_FUNCTION, // Its label is its image.
	OP_SHEET_CODE,	   // Its label is a line's number, or an address.
	OP_SHEET_CHOICE,   // An event or a session, and what there is to say of it.
	OP_SHEET_CHOSEN,
};

struct op_sheet_row {
	enum op_sheet_row_kind kind;
	uint64_t key;	     // The same in every sheet that has this function or choice.
	uint64_t own, calls; // Samples in the code itself, and in what it calls.
	uint64_t choice;     // Of a chosen event: the key of its row among the choices.
	double percent;
	const char *label, *text;
	const char *value; // What a choice stands for, or the path of a function's image.
};
OP_DEFINE_VECTOR(op_sheet_rows, struct op_sheet_row)

/** What the rows were counted from. */
struct op_sheet_facts {
	const char *event;
	const char *next_event; // "" for the usual one.
	uint64_t samples;	// Of the event, in all functions.
	uint64_t own, calls;	// Of the one function that the sheet is about.
	uint64_t duration;
	struct op_period wall;
	bool is_live, has_callers;
};

/** It borrows from the bytes that it was read from. */
struct op_sheet {
	struct op_sheet_facts facts;
	struct op_sheet_rows rows;
};

/** The facts come first. Any string may be NULL, and is read as "". */
void op_sheet_begin(struct op_buffer *out, const struct op_sheet_facts *facts);
void op_sheet_add(struct op_buffer *out, struct op_sheet_row row);
void op_sheet_add_heading(struct op_buffer *out, const char *text);

/** No bytes give an empty sheet. */
struct op_error *op_sheet_read(struct op_sheet *sheet, struct op_cursor in);
void op_sheet_release(struct op_sheet *sheet);
