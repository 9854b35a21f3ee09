#include "utils/start/app.h"

#include <strings.h>

#include "libdb/layout.h"
#include "libutil/file.h"
#include "libutil/text_width.h"
#include "utils/control/control.h"

static void note(void *app, const char *line)
{
	struct op_app *self = app;
	OP_AUTO_FREE char *printable = op_printable(line);
	op_buffer_printf(&self->message, "%s\n", printable ? printable : "");
	self->shows_message = true;
}

// A running daemon's directory, or else what opreport would take, or else where a start would go.
static struct op_error *choose_dir(struct op_app *app, const struct op_spec *spec)
{
	struct op_notices notices = { .say = note, .context = app };
	const char *dir = app->options->shared.session_dir;
	OP_SCOPED(op_control) control = { 0 };
	OP_SCOPED(op_sessions) sessions = { 0 };
	// Bad settings need not stop the browsing, and each status tells of them.
	if (!app->controls.refusal)
		op_error_free(op_control_open(&control, NULL));
	const char *usual = op_settings_session_dir(&control.active);
	if (!dir && !app->controls.refusal && !app->has_time_range && op_daemon_exists(usual))
		dir = usual;
	OP_AUTO(op_error) *err = op_sessions_settle_dir(&sessions, dir, NULL, spec, &notices);
	if (err && (app->controls.refusal || err->code != ENOENT))
		return OP_TAKE(err);
	app->controls.dir = op_absolute_path(!err ? sessions.dir : dir ? dir : usual);
	return app->controls.dir ? NULL : &op_out_of_memory;
}

struct op_error *op_app_open(struct op_app *app, const struct op_app_options *options,
			     const struct op_strings *words)
{
	OP_SCOPED(op_spec) spec = { 0 };
	*app = (struct op_app){ .options = options,
				.controls.dir_is_given = options->shared.session_dir };
	OP_TRY(op_spec_parse(&spec, words));
	app->has_time_range = op_time_range_is_given(&spec.range);
	if (spec.terms[OP_TAG_ARCHIVE].count)
		app->controls.refusal = "An archive can only be browsed.";
	else if (geteuid() != 0)
		app->controls.refusal =
			"Only root may do that. Use sudo, or record your own programs with operf.";
	OP_TRY(choose_dir(app, &spec));
	op_check_source_places(&options->places,
			       &(struct op_notices){ .say = note, .context = app });
	OP_VECTOR_FOR_EACH(word, &words->list)
		OP_TRY_ALLOC(op_strings_add(&app->words, *word));
	OP_TRY_ALLOC(op_set_string(&app->event, ""));
	return op_page_push(&app->page, OP_PAGE_FUNCTIONS);
}

void op_app_release(struct op_app *app)
{
	while (app->page)
		op_page_pop(&app->page);
	op_controls_release(&app->controls);
	op_strings_release(&app->words);
	op_buffer_release(&app->message);
	op_buffer_release(&app->prompt.line);
	free(app->prompt.old);
	free(app->event);
}

void op_app_say(struct op_app *app, const char *format, ...)
{
	OP_AUTO_FREE char *line = OP_FORMAT_ARGUMENTS(format);
	app->message.size = 0;
	note(app, line ? line : op_out_of_memory.cause);
}

void op_app_ask_anew(struct op_app *app)
{
	for (struct op_page *page = app->page; page; page = page->below)
		if (op_page_is_of_profile(page))
			op_page_forget(page);
}

static bool names_sessions(const char *word)
{
	const char *tag = op_tag_prefix(OP_TAG_SESSION);
	return strncasecmp(word, tag, strlen(tag)) == 0;
}

bool op_app_shows_current_session(const struct op_app *app)
{
	OP_VECTOR_FOR_EACH(word, &app->words.list)
		if (names_sessions(*word) &&
		    strcmp(strchr(*word, ':') + 1, OP_CURRENT_SESSION) != 0)
			return false;
	return true;
}

static bool add_session(struct op_strings *words, const char *name)
{
	OP_AUTO_FREE char *item = op_escape_commas(name);
	return item && op_strings_printf(words, "%s%s", op_tag_prefix(OP_TAG_SESSION), item);
}

struct op_error *op_app_show_session(struct op_app *app, const char *name)
{
	OP_SCOPED(op_strings) before = app->words;
	app->words = (struct op_strings){ 0 };
	OP_VECTOR_FOR_EACH(word, &before.list)
		OP_TRY_ALLOC(names_sessions(*word) || op_strings_add(&app->words, *word));
	OP_TRY_ALLOC(strcmp(name, OP_CURRENT_SESSION) == 0 || add_session(&app->words, name));
	while (app->page->below)
		op_page_pop(&app->page);
	// The prompt of a search belongs to a page.
	if (app->prompt.kind == OP_PROMPT_SEARCH)
		app->prompt.kind = OP_PROMPT_NONE;
	op_list_release(&app->page->list);
	*app->event = 0;
	app->recent = 0;
	app->is_paused = false;
	op_app_ask_anew(app);
	return NULL;
}

static bool may_get_samples(const struct op_app *app)
{
	return app->page->sheet.facts.is_live ||
	       (app->controls.status.is_sampling && op_app_shows_current_session(app));
}

void op_app_fill_list(struct op_app *app)
{
	struct op_page *page = app->page;
	if (page->kind == OP_PAGE_EVENTS && page->has_answer)
		op_list_fill(&page->list, &app->controls.status.events, &page->sheet);
	else
		op_list_fill(&page->list, &page->sheet, NULL);
}

// A daemon that is left on has a long history, in which the present would not show.
static void follow_sampling(struct op_app *app, bool had_status, bool was_sampling)
{
	bool is_sampling = app->controls.status.is_sampling;
	if (!had_status && is_sampling && !app->has_time_range && op_app_shows_current_session(app))
		app->recent = OP_RECENT_TIME;
	else if (was_sampling && !is_sampling && app->recent)
		app->recent = 0;
	else
		return;
	op_app_ask_anew(app);
}

static struct op_error *tend_controls(struct op_app *app)
{
	OP_SCOPED(op_controls_news) news = { 0 };
	bool had_status = app->controls.has_status, was_sampling = app->controls.status.is_sampling;
	OP_TRY(op_controls_tend(&app->controls, &news));
	follow_sampling(app, had_status || news.kind, was_sampling);
	bool is_current = op_app_shows_current_session(app);
	for (struct op_page *page = app->page; page; page = page->below)
		page->is_stale |= (news.samples_changed && is_current && !app->is_paused &&
				   op_page_is_of_profile(page)) ||
				  (news.kind == OP_ACTION_SAVE && page->kind == OP_PAGE_SESSIONS);
	if (!news.kind)
		return NULL;
	app->message.size = 0;
	op_buffer_printf(&app->message, "%s", op_buffer_text(&news.message));
	app->shows_message = true;
	app->is_quitting &= !news.has_failed;
	bool empties = news.kind == OP_ACTION_RESET || news.kind == OP_ACTION_SAVE;
	if (news.has_failed || (news.kind != OP_ACTION_START && !(empties && is_current)))
		return NULL;
	return op_app_show_session(app, OP_CURRENT_SESSION);
}

struct op_error *op_app_tend(struct op_app *app)
{
	OP_TRY(tend_controls(app));
	struct op_question question = { .options = app->options->shared,
					.places = &app->options->places,
					.words = &app->words,
					.event = app->event,
					.recent = app->recent,
					.credits_calls = app->credits_calls &&
							 app->page->kind == OP_PAGE_SOURCE };
	question.options.session_dir = app->controls.dir;
	// A function has one row, and an event one column, however the session was separated.
	question.options.merge = OP_MERGE_CPU | OP_MERGE_TID | OP_MERGE_TGID | OP_MERGE_LIB;
	// A recording that has no samples yet is an error, which passes.
	bool is_moving = may_get_samples(app) || app->recent ||
			 (app->page->outcome.err && app->page->kind == OP_PAGE_FUNCTIONS);
	OP_TRY(op_page_tend(app->page, question, is_moving && !app->is_paused));
	op_app_fill_list(app);
	return NULL;
}
