#include "utils/start/keys.h"

#include <limits.h>

#include "libop/always_on.h"
#include "libop/quantity.h"
#include "utils/start/prompt.h"

const char op_key_help[] =
	"Anywhere\n"
	"  Up Down PgUp PgDn Home End j k: move    Left Right: see more of long rows\n"
	"  /  search                     m  messages and notes, in full\n"
	"  Esc, Backspace  go back       q  quit; a daemon goes on as it is\n"
	"The profile\n"
	"  Enter  open a function        Tab  its callers, source or assembly: c, o, a\n"
	"  ] [  the next line with samples, or the one before\n"
	"  i  in source: count inlined code where it is called, or where it is written\n"
	"  l  the last 10 s, 1 min, 15 min, or all\n"
	"  n  the next event             p  pause the screen, or go on\n"
	"  b  browse a saved session\n"
	"The daemon, for root\n"
	"  s  start, with the settings   t  stop\n"
	"  r  reset the current session  w  save it under a name\n"
	"  X  end the daemon\n"
	"Events and settings: e\n"
	"  Space  choose an event or a mask, or drop it\n"
	"  Enter  choose it, or edit a chosen one's count, mask and modes\n"
	"  +  type an event              g  call graphs    f  off-CPU time\n"
	"  They are saved at once as opcontrol's settings, and apply at the next start.\n";

const char *op_key_hints(const struct op_app *app)
{
	bool only_browses = app->controls.refusal;
	switch (app->page->kind) {
	case OP_PAGE_FUNCTIONS:
		return only_browses ?
			       "? help  q quit  Enter open  / search  n next event  b sessions" :
			       "? help  q quit  Enter open  / search  e events  s start  t stop  r "
			       "reset  w save";
	case OP_PAGE_CALLS:
		return "? help  Esc back  Enter open  Tab source  / search";
	case OP_PAGE_SOURCE:
		return "? help  Esc back  Tab assembly  ] [ lines with samples  i inlining  / "
		       "search";
	case OP_PAGE_ASSEMBLY:
		return "? help  Esc back  Tab callers  ] [ lines with samples  / search";
	case OP_PAGE_EVENTS:
		return only_browses ? "? help  Esc back  / search" :
				      "? help  Esc back  / search  Space choose or drop  Enter "
				      "edit  + type  s start";
	case OP_PAGE_SESSIONS:
		return "? help  Esc back  Enter browse  / search";
	default:
		return "Esc back  Up Down scroll  q quit";
	}
}

static bool may_control(struct op_app *app)
{
	if (app->controls.refusal)
		op_app_say(app, "%s", app->controls.refusal);
	return !app->controls.refusal;
}

static struct op_error *order(struct op_app *app, enum op_action_kind kind)
{
	return op_controls_order(&app->controls, kind, NULL, NULL);
}

static struct op_error *start(struct op_app *app)
{
	OP_AUTO_FREE char *other = op_controls_displaced_dir(&app->controls);
	if (!other)
		return order(app, OP_ACTION_START);
	op_app_say(app, "A start here ends the daemon that runs in %s.", other);
	op_prompt_to_confirm(app, OP_ACTION_START);
	return NULL;
}

static const char *why_not_now(const struct op_controls *controls, int key)
{
	// A start may move on to another directory than the one on the screen.
	OP_VECTOR_FOR_EACH(action, &controls->queue)
		if (action->kind == OP_ACTION_START)
			return key == 'r' || key == 'w' ? "Wait until sampling has started." : NULL;
	return key != 's' && op_is_always_on_dir(controls->dir) ?
		       "This is the history of oprofile.service, which systemctl starts and "
		       "stops." :
		       NULL;
}

static struct op_error *control(struct op_app *app, int key)
{
	const char *refusal = why_not_now(&app->controls, key);
	if (refusal) {
		op_app_say(app, "%s", refusal);
		return NULL;
	}
	switch (key) {
	case 's':
		return start(app);
	case 't':
		return order(app, OP_ACTION_STOP);
	case 'X':
		return order(app, OP_ACTION_SHUTDOWN);
	case 'r':
		op_app_say(app, "A reset deletes all samples of the current session in %s.",
			   app->controls.dir);
		op_prompt_to_confirm(app, OP_ACTION_RESET);
		return NULL;
	default:
		return op_prompt_for_argument(app, "Save the current session as: ", OP_ACTION_SAVE,
					      NULL);
	}
}

static struct op_error *choose_event(struct op_app *app, int key)
{
	const struct op_sheet_row *row = op_list_current(&app->page->list);
	if (key == 'g' || key == 'f')
		return order(app, key == 'g' ? OP_ACTION_TOGGLE_CALLERS : OP_ACTION_TOGGLE_WAITS);
	if (key != '+' && !row)
		return NULL;
	const struct op_sheet_row *chosen =
		key == '+' ? NULL : op_status_chosen(&app->controls.status, row);
	const char *old = chosen ? chosen->value : NULL;
	if (key == '+' || (chosen && key == OP_KEY_ENTER))
		return op_prompt_for_argument(app, "name:count:mask:kernel:user> ",
					      OP_ACTION_CHANGE_EVENT, old);
	// The rows of chosen events come and go above it.
	app->page->list.followed = row->key;
	return op_controls_order(&app->controls, OP_ACTION_CHANGE_EVENT, old ? NULL : row->value,
				 old);
}

static struct op_error *open_function(struct op_app *app, enum op_page_kind kind)
{
	struct op_page *from = app->page;
	const struct op_sheet_row *row = op_list_current(&from->list);
	if (!row || row->kind != OP_SHEET_FUNCTION)
		return NULL;
	from->list.followed = row->key;
	OP_TRY(op_page_push(&app->page, kind));
	struct op_page *page = app->page;
	page->function = row->key;
	// Otherwise the function could be gone before it is read.
	page->wall = op_period_length(from->wall) || !(app->recent || app->is_paused) ||
				     app->has_time_range ?
			     from->wall :
			     from->sheet.facts.wall;
	OP_TRY_ALLOC(op_set_string(&page->name, row->text) &&
		     op_set_string(&page->image, row->value));
	return NULL;
}

static struct op_error *show_aspect(struct op_app *app, enum op_page_kind kind)
{
	struct op_page *page = app->page;
	if (!op_page_is_of_function(page))
		return open_function(app, kind);
	page->kind = kind;
	op_page_forget(page);
	op_list_release(&page->list);
	return NULL;
}

static struct op_error *toggle_inlining(struct op_app *app)
{
	app->credits_calls = !app->credits_calls;
	op_app_say(app, "Inlined code counts for %s.",
		   app->credits_calls ? "the line that calls it" : "its own lines");
	return show_aspect(app, OP_PAGE_SOURCE);
}

static void change_time(struct op_app *app)
{
	if (app->has_time_range) {
		op_app_say(app, "The time is set by since: or until: on the command line.");
		return;
	}
	app->recent = !app->recent		    ? OP_RECENT_TIME :
		      app->recent == OP_RECENT_TIME ? OP_MINUTE :
		      app->recent == OP_MINUTE	    ? 15 * OP_MINUTE :
						      0;
	for (struct op_page *page = app->page; page; page = page->below)
		page->wall = (struct op_period){ 0 };
	op_app_ask_anew(app);
}

static struct op_error *change_event(struct op_app *app)
{
	const char *next = op_page_has_facts(app->page) ? app->page->sheet.facts.next_event : "";
	if (!*next && !*app->event) {
		if (app->page->has_answer)
			op_app_say(app, "No other event has samples here.");
		return NULL;
	}
	OP_TRY_ALLOC(op_set_string(&app->event, next));
	op_app_ask_anew(app);
	return NULL;
}

static struct op_error *press_in_profile(struct op_app *app, int key)
{
	struct op_page *page = app->page;
	switch (key) {
	case OP_KEY_ENTER:
		return open_function(app, page->sheet.facts.has_callers ? OP_PAGE_CALLS :
									  OP_PAGE_SOURCE);
	case '\t':
		return show_aspect(app,
				   page->kind == OP_PAGE_ASSEMBLY ? OP_PAGE_CALLS : page->kind + 1);
	case 'c':
		return show_aspect(app, OP_PAGE_CALLS);
	case 'o':
		return show_aspect(app, OP_PAGE_SOURCE);
	case 'a':
		return show_aspect(app, OP_PAGE_ASSEMBLY);
	case ']':
	case '[':
		if (op_page_is_of_code(page))
			op_page_seek_samples(page, key == ']' ? 1 : -1);
		return NULL;
	case 'i':
		return page->kind == OP_PAGE_SOURCE ? toggle_inlining(app) : NULL;
	case 'l':
		change_time(app);
		return NULL;
	case 'n':
		return change_event(app);
	case 'p':
		app->is_paused = !app->is_paused;
		if (app->is_paused && page->has_answer)
			op_worker_release(&page->worker);
		for (; page && !app->is_paused; page = page->below)
			page->is_stale = true;
		return NULL;
	default:
		return NULL;
	}
}

static struct op_error *toggle_page(struct op_app *app, enum op_page_kind kind)
{
	bool is_open = app->page->kind == kind;
	if (is_open || op_page_is_text(app->page))
		op_page_pop(&app->page);
	return is_open || app->page->kind == kind ? NULL : op_page_push(&app->page, kind);
}

static void go_back(struct op_app *app)
{
	struct op_list *list = &app->page->list;
	if (list->search) {
		const struct op_sheet_row *row = op_list_current(list);
		list->followed = row ? row->key : 0;
		free(OP_TAKE(list->search));
	} else if (app->page->below) {
		op_page_pop(&app->page);
	}
}

// The screen keeps it within the text.
static void scroll_text(struct op_page *page, int key)
{
	if (key == OP_KEY(UP) || key == 'k' || key == OP_KEY(PPAGE))
		page->scrolled -= key == OP_KEY(PPAGE) ? LINES / 2 : 1;
	else if (key == OP_KEY(DOWN) || key == 'j' || key == OP_KEY(NPAGE))
		page->scrolled += key == OP_KEY(NPAGE) ? LINES / 2 : 1;
	else if (key == OP_KEY(HOME) || key == OP_KEY(END))
		page->scrolled = key == OP_KEY(HOME) ? 0 : INT_MAX / 2;
}

static struct op_error *press_in_page(struct op_app *app, int key)
{
	struct op_page *page = app->page;
	if (op_page_is_text(page)) {
		scroll_text(page, key);
		return NULL;
	}
	if (op_list_press(&page->list, key))
		return NULL;
	if (key == '/')
		return op_prompt_for_search(app);
	if (op_page_is_of_profile(page))
		return press_in_profile(app, key);
	if (page->kind == OP_PAGE_EVENTS)
		return key > 0 && key < 0x80 && strchr("gf+ \n", key) && may_control(app) ?
			       choose_event(app, key) :
			       NULL;
	const struct op_sheet_row *row = op_list_current(&page->list);
	return key == OP_KEY_ENTER && row ? op_app_show_session(app, row->value) : NULL;
}

struct op_error *op_app_press(struct op_app *app, int key)
{
	if (key == OP_CONTROL('L')) {
		clearok(curscr, true);
		return NULL;
	}
	if (app->prompt.kind)
		return op_prompt_press(app, key);
	app->shows_message = false;
	switch (key) {
	case 'q':
		app->is_quitting = true;
		return NULL;
	case OP_KEY_ESCAPE:
	case OP_KEY(BACKSPACE):
		go_back(app);
		return NULL;
	case '?':
	case 'h':
	case OP_KEY(F(1)):
		return toggle_page(app, OP_PAGE_HELP);
	case 'm':
		return toggle_page(app, OP_PAGE_NOTES);
	case 'e':
		return toggle_page(app, OP_PAGE_EVENTS);
	case 'b':
		return toggle_page(app, OP_PAGE_SESSIONS);
	case 's':
	case 't':
	case 'r':
	case 'w':
	case 'X':
		return may_control(app) ? control(app, key) : NULL;
	default:
		return press_in_page(app, key);
	}
}
