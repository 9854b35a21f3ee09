#include "utils/start/page.h"

#include "utils/start/work/choices.h"

// Refreshing shows up in the very profile, so it rests for this many times the CPU time it took.
#define REST_FACTOR 4
#define LEAST_REST OP_SECOND

struct op_error *op_page_push(struct op_page **top, enum op_page_kind kind)
{
	struct op_page *page = malloc(sizeof(*page));
	OP_TRY_ALLOC(page);
	*page = (struct op_page){ .kind = kind, .below = *top };
	*top = page;
	return NULL;
}

static void drop_answer(struct op_page *page)
{
	page->list.rows.count = 0;
	op_sheet_release(&page->sheet);
	op_outcome_release(&page->outcome);
}

void op_page_forget(struct op_page *page)
{
	op_worker_release(&page->worker);
	drop_answer(page);
	page->has_answer = false;
	page->list.at = 0;
}

void op_page_pop(struct op_page **top)
{
	struct op_page *page = *top;
	*top = page->below;
	op_page_forget(page);
	op_list_release(&page->list);
	free(page->name);
	free(page->image);
	free(page);
}

static uint64_t samples_at(const struct op_list *list, size_t index)
{
	return list->rows.items[index]->own + list->rows.items[index]->calls;
}

static void go_to_hottest(struct op_list *list)
{
	size_t hottest = 0;
	for (size_t i = 0; i < list->rows.count; i++)
		hottest = samples_at(list, i) > samples_at(list, hottest) ? i : hottest;
	op_list_jump(list, hottest);
}

void op_page_seek_samples(struct op_page *page, int direction)
{
	struct op_list *list = &page->list;
	for (size_t i = list->at + direction; i < list->rows.count; i += direction) {
		if (samples_at(list, i)) {
			op_list_jump(list, i);
			return;
		}
	}
}

static struct op_error *collect(struct op_page *page)
{
	struct op_outcome outcome;
	if (!op_worker_collect(&page->worker, &outcome))
		return NULL;
	bool is_first = !page->sheet.rows.count;
	drop_answer(page);
	page->outcome = outcome;
	page->has_answer = true;
	page->refresh_due =
		op_now(CLOCK_MONOTONIC) + OP_MAX(LEAST_REST, REST_FACTOR * outcome.cpu_time);
	if (!outcome.err)
		OP_TRY(op_sheet_read(&page->sheet, outcome.output));
	if (is_first && op_page_is_of_code(page)) {
		op_list_fill(&page->list, &page->sheet, NULL);
		go_to_hottest(&page->list);
	}
	return NULL;
}

static bool is_due(const struct op_page *page, bool is_moving)
{
	if (!page->has_answer || page->is_stale)
		return true;
	if (!op_page_is_of_profile(page) || op_period_length(page->wall))
		return false;
	return is_moving && op_now(CLOCK_MONOTONIC) >= page->refresh_due;
}

struct op_error *op_page_tend(struct op_page *page, struct op_question question, bool is_moving)
{
	static const struct op_task tasks[] = {
		[OP_PAGE_FUNCTIONS] = { .run = op_list_functions },
		[OP_PAGE_CALLS] = { .run = op_list_calls },
		[OP_PAGE_SOURCE] = { .run = op_list_source },
		[OP_PAGE_ASSEMBLY] = { .run = op_list_assembly },
		[OP_PAGE_EVENTS] = { .run = op_list_events },
		[OP_PAGE_SESSIONS] = { .run = op_list_sessions },
	};
	OP_TRY(collect(page));
	if (op_page_is_text(page) || page->worker.pid || !is_due(page, is_moving))
		return NULL;
	page->is_stale = false;
	question.function = page->function;
	question.wall = page->wall;
	struct op_task task = tasks[page->kind];
	task.context = &question;
	return op_worker_start(&page->worker, task);
}
