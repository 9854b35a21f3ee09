#include "pp/profile/symbol_rows.h"

#include "libop/settings.h"
#include "pp/profile/selection.h"

void op_symbol_rows_release(struct op_symbol_rows *rows)
{
	op_counter_release(&rows->own);
}

struct op_error *op_symbol_rows_find(struct op_symbol_rows *rows, uint32_t application,
				     uint32_t node, uint32_t *ret)
{
	const struct op_profile *profile = rows->input->profile;
	uint32_t function;
	OP_TRY(op_resolve(rows->input->resolver, node, &function));
	uint32_t shown_under =
		op_shown_application(profile, application, op_profile_frame(profile, node).image);
	uint32_t build = op_profile_build(profile, shown_under);
	// One program's table has no column of applications, and scripts count on that. An
	// interrupt that happens to be sampled must not add one.
	if (profile->sole_application &&
	    (profile->circumstances.newest.separation & OP_SEPARATE_KERNEL))
		build = profile->sole_application - 1;
	OP_TRY_ALLOC(op_counter_add(&rows->own, op_pack(build, function), 0, 0, ret));
	return NULL;
}

static uint32_t function_of(const struct op_symbol_rows *rows, uint32_t symbol)
{
	return rows->own.keys.items[symbol];
}

static const struct op_build *application_of(const struct op_symbol_rows *rows, uint32_t symbol)
{
	return &rows->input->profile->builds.items[rows->own.keys.items[symbol] >> 32];
}

static int compare_ranked(const void *left, const void *right, void *context)
{
	const struct op_symbol_rows *rows = context;
	const struct op_ranked *a = left, *b = right;
	if (a->counts[0] != b->counts[0] || a->role != b->role)
		return a->counts[0] != b->counts[0] ? OP_COMPARE(b->counts[0], a->counts[0]) :
						      OP_COMPARE(a->role, b->role);
	const struct op_function *first =
		op_function_at(rows->input->resolver, function_of(rows, a->symbol));
	const struct op_function *second =
		op_function_at(rows->input->resolver, function_of(rows, b->symbol));
	int order = strcmp(first->build->path, second->build->path);
	order = order ? order :
			strcmp(application_of(rows, a->symbol)->path,
			       application_of(rows, b->symbol)->path);
	order = order ? order : strcmp(first->name, second->name);
	return order ? order : OP_COMPARE(first->address, second->address);
}

void op_symbol_rows_sort(const struct op_symbol_rows *rows, struct op_ranked *ranked, size_t count)
{
	if (count > 1)
		qsort_r(ranked, count, sizeof(*ranked), compare_ranked, (void *)rows);
}

struct op_error *op_symbol_rows_rank(const struct op_symbol_rows *rows, struct op_ranking *ranking,
				     struct op_u64s *totals, struct op_report *report)
{
	OP_TRY_ALLOC(op_counter_totals(&rows->own, totals));
	for (uint32_t symbol = 0; symbol < rows->own.keys.count; symbol++) {
		OP_TRY_ALLOC(op_ranking_push(
			ranking, (struct op_ranked){ symbol, OP_ROW_MAIN,
						     op_counter_row(&rows->own, symbol) }));
		report->shows_application |=
			application_of(rows, symbol) != application_of(rows, 0);
	}
	report->shows_location = rows->input->with_locations;
	op_symbol_rows_sort(rows, ranking->items, ranking->count);
	return NULL;
}

struct op_error *op_symbol_rows_add(const struct op_symbol_rows *rows,
				    const struct op_ranked *ranked, const struct op_u64s *totals,
				    struct op_report *report)
{
	const struct op_view_input *input = rows->input;
	if (input->with_locations)
		OP_TRY(op_locate_function(input->resolver, function_of(rows, ranked->symbol)));
	const struct op_function *function =
		op_function_at(input->resolver, function_of(rows, ranked->symbol));
	const struct op_build *application = application_of(rows, ranked->symbol);
	struct op_row row = {
		.role = ranked->role,
		.image = input->long_names ? function->build->path : function->build->name,
		.application = input->long_names ? application->path : application->name,
		.symbol = function->name,
		.file = function->file && !input->long_names ? op_base_name(function->file) :
							       function->file,
		.line = function->line,
	};
	report->shows_image |= function->build != application;
	OP_TRY_ALLOC(op_report_add_row(report, row, ranked->counts, totals));
	return NULL;
}
