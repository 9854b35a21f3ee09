// All that oprof_start knows. Keys change it, the loop keeps it fresh, and the screen shows it.
#pragma once

#include "utils/start/controls.h"
#include "utils/start/page.h"

#define OP_RECENT_TIME (10 * OP_SECOND)

/** A zeroed one holds the defaults. */
struct op_app_options {
	struct op_shared_options shared;
	struct op_source_places places;
};

enum op_prompt_kind {
	OP_PROMPT_NONE,
	OP_PROMPT_SEARCH,
	OP_PROMPT_CONFIRM,
	OP_PROMPT_ARGUMENT,
};

/** A question on the last row. */
struct op_prompt {
	enum op_prompt_kind kind;
	const char *label;
	struct op_buffer line;
	enum op_action_kind action; // What the answer is for.
	char *old;		    // As in struct op_action.
};

struct op_app {
	const struct op_app_options *options;
	struct op_strings words; // The spec.
	bool has_time_range;	 // Among those.
	char *event;		 // As in struct op_question, like the next two.
	uint64_t recent;
	bool credits_calls;

	struct op_controls controls;
	struct op_page *page; // The top one. The lowest has the functions.

	struct op_prompt prompt;
	struct op_buffer message; // Of the last thing that was done.
	bool shows_message, is_paused, is_quitting;
};

/** Settle what is to be shown, with no terminal yet. Release it even after an error. */
struct op_error *op_app_open(struct op_app *app, const struct op_app_options *options,
			     const struct op_strings *words);
void op_app_release(struct op_app *app);

/** Take what the workers have done, and give them what is due. */
struct op_error *op_app_tend(struct op_app *app);
/** Bring the top page's list up to date with its rows and its search. */
void op_app_fill_list(struct op_app *app);

void op_app_say(struct op_app *app, const char *format, ...) OP_PRINTF(2, 3);
/** After a change of the spec, the event or the time. */
void op_app_ask_anew(struct op_app *app);
/** Go to the hottest functions of this session. */
struct op_error *op_app_show_session(struct op_app *app, const char *name);
bool op_app_shows_current_session(const struct op_app *app);
