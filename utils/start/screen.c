#include "utils/start/screen.h"

#include <inttypes.h>
#include <strings.h>

#include "libop/quantity.h"
#include "libop/settings.h"
#include "pp/profile/history.h"
#include "pp/profile/report.h"
#include "utils/start/keys.h"
#include "utils/start/tables.h"
#include "utils/start/term/line_editor.h"

#define LEAST_COLUMNS 30
#define LEAST_LINES 10
#define PATIENCE_SECONDS 5
#define DESCRIPTION_ROWS 3

static void put_state(struct op_pen *pen, const struct op_controls *controls)
{
	const struct op_status *status = &controls->status;
	const char *activity = op_controls_activity(controls);
	uint64_t seconds = (op_now(CLOCK_MONOTONIC) - controls->worker.started) / OP_SECOND;
	if (activity && seconds)
		op_putf(pen, "%s: %" PRIu64 " s", activity, seconds);
	else if (activity)
		op_putf(pen, "%s...", activity);
	else if (controls->worker.pid && seconds >= PATIENCE_SECONDS)
		op_putf(pen, "No answer from the daemon");
	else if (status->pid)
		op_putf(pen, "%s (pid %d)", status->is_sampling ? "Sampling" : "Stopped",
			status->pid);
	else if (controls->refusal)
		op_putf(pen, "Browsing");
	else if (controls->has_status)
		op_putf(pen, "No daemon");
}

static void draw_title(const struct op_app *app, struct op_pen pen)
{
	OP_SCOPED(op_buffer) place = { 0 };
	op_buffer_printf(&place, "%s", app->controls.dir);
	OP_VECTOR_FOR_EACH(word, &app->words.list)
		op_buffer_printf(&place, " %s", *word);
	attrset(A_REVERSE);
	op_putf(&pen, "oprof_start | ");
	put_state(&pen, &app->controls);
	op_putf(&pen, " | ");
	op_put_end(&pen, OP_REST, op_buffer_text(&place));
	attrset(A_NORMAL);
}

static void draw_facts(const struct op_app *app, struct op_pen pen)
{
	const struct op_page *page = app->page;
	const struct op_sheet_facts *facts = &page->sheet.facts;
	bool has_facts = op_page_has_facts(page);
	if (app->is_paused)
		op_putf(&pen, "Paused (p) | ");
	if (op_period_length(page->wall))
		op_putf(&pen, "Until %s", strchr(op_nearest_date(page->wall.end).text, ' ') + 1);
	else if (app->recent)
		op_putf(&pen, "Last %s (l)", op_exact_duration_text(app->recent).text);
	else
		op_putf(&pen, "%s", app->has_time_range ? "The given time" : "Whole session");
	if (has_facts)
		op_putf(&pen, " | %" PRIu64 " %s", facts->samples,
			strcmp(facts->event, OP_OFF_CPU_NAME) == 0 ? "microseconds" : "samples");
	if (has_facts && facts->duration)
		op_putf(&pen, " in %s", op_duration_text(facts->duration).text);
	if (has_facts || *app->event)
		op_putf(&pen, " | %s%s", has_facts ? facts->event : app->event,
			*app->event || *facts->next_event ? " (n)" : "");
}

static void draw_progress(const struct op_worker *worker, int row)
{
	uint64_t seconds = (op_now(CLOCK_MONOTONIC) - worker->started) / OP_SECOND;
	char text[48];
	int width = snprintf(text, sizeof(text), " | reading: %" PRIu64 " s", seconds);
	if (worker->pid && seconds)
		op_putf(&(struct op_pen){ row, COLS - width }, "%s", text);
}

static void draw_function(const struct op_page *page, struct op_area *area)
{
	static const char *const aspects[] = { [OP_PAGE_CALLS] = "Callers",
					       [OP_PAGE_SOURCE] = "Source",
					       [OP_PAGE_ASSEMBLY] = "Assembly" };
	const struct op_sheet_facts *facts = &page->sheet.facts;
	struct op_pen pen = op_take_row(area);
	attrset(A_BOLD);
	op_putf(&pen, "%s", page->name);
	attrset(A_NORMAL);
	op_putf(&pen, " in ");
	op_put_end(&pen, OP_REST, page->image);
	pen = op_take_row(area);
	for (enum op_page_kind kind = OP_PAGE_CALLS; kind <= OP_PAGE_ASSEMBLY; kind++) {
		attrset(kind == page->kind ? A_REVERSE : A_NORMAL);
		op_putf(&pen, kind == page->kind ? "[%s]" : " %s ", aspects[kind]);
	}
	attrset(A_NORMAL);
	if (op_page_has_facts(page))
		op_putf(&pen, "  own %" PRIu64 " (%.2f%%)", facts->own,
			op_percent(facts->own, facts->samples));
	if (facts->calls)
		op_putf(&pen, ", in calls %" PRIu64 " (%.2f%%)", facts->calls,
			op_percent(facts->calls, facts->samples));
}

static void draw_settings(const struct op_app *app, struct op_pen pen)
{
	const struct op_status *status = &app->controls.status;
	if (app->controls.refusal || !app->controls.has_status) {
		op_putf(&pen, "The events that can be sampled here");
		return;
	}
	if (status->callers && status->callers != OP_ALL_CALLERS)
		op_putf(&pen, "Call graphs (g): %" PRIu32 " deep", status->callers);
	else
		op_putf(&pen, "Call graphs (g): %s", status->callers ? "on" : "off");
	op_putf(&pen, " | Off-CPU time (f): %s%s", status->records_waits ? "on" : "off",
		status->has_pending ? " | s applies the changes" : "");
}

static void draw_text(struct op_page *page, struct op_area area, const char *text)
{
	page->scrolled = OP_MAX(OP_MIN(page->scrolled, op_height_of(text) - area.height), 0);
	op_put_wrapped(area, text, page->scrolled);
}

static void add_section(struct op_buffer *out, const char *heading, const char *text)
{
	if (*text)
		op_buffer_printf(out, "%s%s\n%s", out->size ? "\n" : "", heading, text);
}

static void draw_notes(struct op_app *app, struct op_area area)
{
	const struct op_controls *controls = &app->controls;
	OP_SCOPED(op_buffer) notes = { 0 };
	OP_SCOPED(op_buffer) text = { 0 };
	op_outcome_describe(&app->page->below->outcome, &notes);
	add_section(&text, "-- The last message", op_buffer_text(&app->message));
	add_section(&text, "-- Notes on what is shown", op_buffer_text(&notes));
	add_section(&text, "-- Trouble with the daemon", op_buffer_text(&controls->trouble));
	add_section(&text, "-- The daemon",
		    controls->has_status ? controls->status.description : "");
	draw_text(app->page, area, text.size ? op_buffer_text(&text) : "There are no messages.");
}

// opreport's remedies name commands, for which there are keys here.
static const char *advice_on_error(const struct op_app *app, int code)
{
	if (code == ESRCH && app->recent)
		return "Press l for a longer time.";
	if (app->page->kind != OP_PAGE_FUNCTIONS || !op_app_shows_current_session(app))
		return NULL;
	if (app->controls.status.is_sampling)
		return code == ENODATA || code == ENOENT ? "Waiting for samples." : NULL;
	return code == ENOENT && !app->controls.refusal ?
		       "Nothing is recorded here.\n"
		       "Press s to start sampling, e to choose events, or b for a saved session." :
		       NULL;
}

static const char *why_empty(const struct op_app *app)
{
	const struct op_page *page = app->page;
	if (page->outcome.err)
		return advice_on_error(app, page->outcome.err->code);
	if (page->kind == OP_PAGE_SOURCE)
		return "No line of source is known. Tab shows the assembly.";
	if (page->kind != OP_PAGE_CALLS)
		return "There is nothing to show.";
	if (page->sheet.facts.has_callers)
		return "No call to it or from it was seen.";
	return app->controls.refusal ?
		       "The samples have no callers. Record with operf --callgraph." :
		       "The samples have no callers. To record them, press e, then g, then s.";
}

static void draw_empty_page(const struct op_app *app, struct op_area area)
{
	const struct op_page *page = app->page;
	OP_SCOPED(op_buffer) text = { 0 };
	if (!page->has_answer || page->sheet.rows.count) {
		op_buffer_printf(&text, "\n%s",
				 page->has_answer ? "No row matches the search." : "Reading...");
	} else {
		const char *why = why_empty(app);
		if (why)
			op_buffer_printf(&text, "\n%s\n", why);
		op_buffer_printf(&text, "\n");
		op_outcome_describe(&page->outcome, &text);
	}
	op_put_wrapped(area, op_buffer_text(&text), 0);
}

static bool has_rows(const struct op_page *page)
{
	return op_list_current(&page->list);
}

static void draw_description(const struct op_page *page, struct op_area *area)
{
	if (area->height < 3 * DESCRIPTION_ROWS)
		return;
	const struct op_sheet_row *row = op_list_current(&page->list);
	struct op_area rows = op_take_last_rows(area, DESCRIPTION_ROWS + 1);
	mvhline(op_take_row(&rows).row, 0, '-', COLS);
	OP_AUTO_FREE char *text = op_format("%s  %s", row->value, row->text);
	op_put_wrapped(rows, text ? text : "", 0);
}

static void draw_page(struct op_app *app, struct op_area area)
{
	struct op_page *page = app->page;
	if (page->kind == OP_PAGE_HELP) {
		draw_text(page, area, op_key_help);
		return;
	}
	if (page->kind == OP_PAGE_NOTES) {
		draw_notes(app, area);
		return;
	}
	struct op_pen pen = op_take_row(&area);
	if (op_page_is_of_profile(page))
		draw_facts(app, pen);
	else if (page->kind == OP_PAGE_EVENTS)
		draw_settings(app, pen);
	else
		op_putf(&pen, "The sessions in this directory");
	draw_progress(&page->worker, pen.row);
	if (op_page_is_of_function(page))
		draw_function(page, &area);
	if (!has_rows(page)) {
		draw_empty_page(app, area);
		return;
	}
	if (page->kind == OP_PAGE_EVENTS)
		draw_description(page, &area);
	op_draw_table(app, area);
}

static const char *gravest_of(const struct op_strings *notices)
{
	OP_VECTOR_FOR_EACH(notice, &notices->list)
		if (op_is_warning(*notice))
			return *notice;
	return notices->list.items[0];
}

static void draw_message(const struct op_app *app, struct op_area *area)
{
	const struct op_strings *notices = &app->page->outcome.notices;
	const char *text =
		op_buffer_text(app->shows_message ? &app->message : &app->controls.trouble);
	if (*text && app->page->kind != OP_PAGE_NOTES) {
		int height = op_height_of(text), most = LINES / 4;
		struct op_area rows = op_take_last_rows(area, OP_MIN(height, most));
		attrset(A_BOLD);
		if (height > most)
			op_put_wrapped(op_take_last_rows(&rows, 1), "Press m for all of it.", 0);
		op_put_wrapped(rows, text, 0);
		attrset(A_NORMAL);
	} else if (notices->list.count && has_rows(app->page)) {
		struct op_pen pen = { .row = op_take_last_rows(area, 1).top };
		op_putf(&pen, "(m: %zu) %s", notices->list.count, gravest_of(notices));
	}
}

static void draw_last_row(const struct op_app *app, struct op_pen pen)
{
	if (app->prompt.kind) {
		op_putf(&pen, "%s", app->prompt.label);
		op_line_draw(&app->prompt.line, pen);
		return;
	}
	attrset(A_REVERSE);
	if (app->is_quitting)
		op_putf(&pen, "Quitting once that is done; or at once, with Ctrl-C.");
	else if (app->page->list.search)
		op_putf(&pen, "Search: %s  (Esc shows all)", app->page->list.search);
	else
		op_putf(&pen, "%s", op_key_hints(app));
	op_put(&pen, OP_REST, "");
	attrset(A_NORMAL);
}

void op_draw_screen(struct op_app *app)
{
	struct op_area area = { .height = LINES };
	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
		op_put_wrapped(area, "The window is too small.", 0);
	} else {
		struct op_pen last = { .row = op_take_last_rows(&area, 1).top };
		draw_title(app, op_take_row(&area));
		draw_message(app, &area);
		draw_page(app, area);
		draw_last_row(app, last);
	}
	curs_set(app->prompt.kind != OP_PROMPT_NONE);
	refresh();
}
