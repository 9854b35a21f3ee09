#include "utils/start/prompt.h"

#include <strings.h>

#include "utils/start/term/line_editor.h"

static void begin(struct op_prompt *prompt, enum op_prompt_kind kind, const char *label,
		  const char *text)
{
	prompt->kind = kind;
	prompt->label = label;
	prompt->line.size = 0;
	op_buffer_printf(&prompt->line, "%s", text ? text : "");
}

struct op_error *op_prompt_for_search(struct op_app *app)
{
	begin(&app->prompt, OP_PROMPT_SEARCH, "Search: ", NULL);
	return op_set_string(&app->page->list.search, NULL) ? NULL : &op_out_of_memory;
}

// One key would not do, as text that is pasted by mistake could hold it.
void op_prompt_to_confirm(struct op_app *app, enum op_action_kind action)
{
	begin(&app->prompt, OP_PROMPT_CONFIRM,
	      action == OP_ACTION_RESET ? "Type y and Enter to reset: " :
					  "Type y and Enter to start: ",
	      NULL);
	app->prompt.action = action;
}

struct op_error *op_prompt_for_argument(struct op_app *app, const char *label,
					enum op_action_kind action, const char *old)
{
	begin(&app->prompt, OP_PROMPT_ARGUMENT, label, old);
	app->prompt.action = action;
	return op_set_string(&app->prompt.old, old) ? NULL : &op_out_of_memory;
}

static struct op_error *search(struct op_app *app, int key)
{
	struct op_list *list = &app->page->list;
	struct op_buffer *line = &app->prompt.line;
	if (key == OP_KEY_ENTER || key == OP_KEY_ESCAPE)
		app->prompt.kind = OP_PROMPT_NONE;
	if (key == OP_KEY_ENTER || (key < 0 && op_list_press(list, key)))
		return NULL;
	op_line_press(line, key == OP_KEY_ESCAPE ? OP_CONTROL('U') : key);
	op_list_press(list, OP_KEY(HOME));
	OP_TRY_ALLOC(op_set_string(&list->search, line->size ? op_buffer_text(line) : NULL));
	return NULL;
}

static struct op_error *finish(struct op_app *app, const char *answer)
{
	struct op_prompt *prompt = &app->prompt;
	bool is_argument = prompt->kind == OP_PROMPT_ARGUMENT;
	prompt->kind = OP_PROMPT_NONE;
	app->shows_message = false;
	if (is_argument && *answer)
		return op_controls_order(&app->controls, prompt->action, answer, prompt->old);
	if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
		return op_controls_order(&app->controls, prompt->action, NULL, NULL);
	op_app_say(app, "Nothing is changed.");
	return NULL;
}

struct op_error *op_prompt_press(struct op_app *app, int key)
{
	if (app->prompt.kind == OP_PROMPT_SEARCH)
		return search(app, key);
	if (key == OP_KEY_ESCAPE)
		return finish(app, "");
	if (key != OP_KEY_ENTER) {
		op_line_press(&app->prompt.line, key);
		return NULL;
	}
	OP_AUTO_FREE char *answer = strdup(op_buffer_text(&app->prompt.line));
	return answer ? finish(app, op_trim(answer)) : &op_out_of_memory;
}
