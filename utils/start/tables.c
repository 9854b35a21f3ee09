#include "utils/start/tables.h"

#include <inttypes.h>

#include "pp/profile/report.h"

#define GAP 2
#define LEAST_COUNT_WIDTH 7

struct layout {
	const struct op_app *app;
	int count_width, label_width;
};

static void put_count(struct op_pen *pen, const struct layout *layout, uint64_t count)
{
	if (count)
		op_putf(pen, "%*" PRIu64 " ", layout->count_width, count);
	else
		op_put(pen, layout->count_width + 1, "");
}

static void paint_function(const void *context, struct op_pen pen, const struct op_sheet_row *row,
			   int shift)
{
	const struct layout *layout = context;
	put_count(&pen, layout, row->own);
	op_putf(&pen, "%6.2f  ", row->percent);
	op_put(&pen, layout->label_width, row->label);
	op_put(&pen, GAP, "");
	op_put_from(&pen, OP_REST, row->text, shift);
}

static void paint_code(const void *context, struct op_pen pen, const struct op_sheet_row *row,
		       int shift)
{
	const struct layout *layout = context;
	const struct op_sheet_facts *facts = &layout->app->page->sheet.facts;
	uint64_t samples = row->own + row->calls;
	if (samples)
		attron(A_BOLD);
	put_count(&pen, layout, row->own);
	if (facts->calls)
		put_count(&pen, layout, row->calls);
	if (samples)
		op_putf(&pen, "%5.1f ", op_percent(samples, facts->own + facts->calls));
	else
		op_putf(&pen, "%5s ", "");
	op_putf(&pen, "%*s  ", layout->label_width, row->label);
	op_put_from(&pen, OP_REST, row->text, shift);
}

static void paint_choice(const void *context, struct op_pen pen, const struct op_sheet_row *row,
			 int shift)
{
	const struct layout *layout = context;
	const struct op_app *app = layout->app;
	if (app->page->kind == OP_PAGE_EVENTS && !app->controls.refusal)
		op_putf(&pen, "[%c] ", op_status_chosen(&app->controls.status, row) ? 'x' : ' ');
	op_put(&pen, layout->label_width, op_list_label(&app->page->list, row));
	op_put(&pen, GAP, "");
	op_put_from(&pen, OP_REST, row->text, shift);
}

static void draw_functions(struct op_page *page, struct layout *layout, struct op_area area)
{
	layout->label_width = op_list_label_width(&page->list, (int)strlen("image"), COLS / 4);
	struct op_pen pen = op_take_row(&area);
	attrset(A_UNDERLINE);
	op_putf(&pen, " %*s %6s  %-*s  function", layout->count_width, "samples", "%",
		layout->label_width, "image");
	op_put(&pen, OP_REST, "");
	op_list_draw(&page->list, area, (struct op_row_painter){ paint_function, layout });
}

static const char *current_file(const struct op_list *list)
{
	size_t at = list->at;
	while (at && list->rows.items[at]->kind != OP_SHEET_HEADING)
		at--;
	return list->rows.items[at]->text;
}

static void draw_code(struct op_page *page, struct layout *layout, struct op_area area)
{
	const char *label = page->kind == OP_PAGE_SOURCE ? "line" : "address";
	layout->label_width = op_list_label_width(&page->list, (int)strlen(label), COLS / 4);
	struct op_pen pen = op_take_row(&area);
	attrset(A_UNDERLINE);
	op_putf(&pen, " %*s ", layout->count_width, "own");
	if (page->sheet.facts.calls)
		op_putf(&pen, "%*s ", layout->count_width, "calls");
	op_putf(&pen, "%5s %*s  ", "%", layout->label_width, label);
	op_put_end(&pen, OP_REST, page->kind == OP_PAGE_SOURCE ? current_file(&page->list) : "");
	op_list_draw(&page->list, area, (struct op_row_painter){ paint_code, layout });
}

void op_draw_table(struct op_app *app, struct op_area area)
{
	struct op_page *page = app->page;
	int digits = snprintf(NULL, 0, "%" PRIu64, page->sheet.facts.samples);
	struct layout layout = { app, .count_width = OP_MAX(digits, LEAST_COUNT_WIDTH) };
	if (op_page_is_of_code(page)) {
		draw_code(page, &layout, area);
	} else if (op_page_is_of_profile(page)) {
		draw_functions(page, &layout, area);
	} else {
		layout.label_width = op_list_label_width(&page->list, 0, COLS / 2);
		op_list_draw(&page->list, area, (struct op_row_painter){ paint_choice, &layout });
	}
}
