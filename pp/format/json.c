// Whatever text would show, as one JSON object. doc/exports.md has the schema.
#include "pp/format/json_heading.h"
#include "pp/format/writer.h"

// A long report is never held whole: each row is written as it is made, on a line of its own.
struct rows {
	FILE *out;
	size_t count;
	bool failed;
};

static void write_value(struct rows *rows, const char *before, json_t *value, size_t flags)
{
	OP_AUTO_FREE char *text = json_dumps(value, OP_JSON_STYLE | flags);
	json_decref(value);
	rows->failed |= !text;
	if (text)
		fprintf(rows->out, "%s%s", before, text);
}

static void write_row(struct rows *rows, json_t *row)
{
	write_value(rows, rows->count++ ? ",\n" : "\n", row, 0);
}

static json_t *describe_share(struct op_share share, bool has_estimate)
{
	json_t *object = json_pack("{so so}", "count", op_json_count(share.count), "percent",
				   op_json_real(share.percent));
	if (has_estimate) {
		op_json_set(&object, "estimate", op_json_real(share.estimate.value));
		op_json_set(&object, "margin", op_json_real(share.estimate.margin));
	}
	return object;
}

static json_t *describe_cell(const struct op_report *report, const struct op_cell *cell)
{
	bool has_estimate = report->profile->query.estimates && !report->shows_change;
	json_t *object = describe_share(
		cell->presence == OP_ONLY_IN_FIRST ? (struct op_share){ 0 } : cell->share,
		has_estimate);
	if (report->shows_self)
		op_json_set(&object, "self", describe_share(cell->self, has_estimate));
	if (report->shows_running)
		op_json_set(&object, "accumulated", describe_share(cell->running, has_estimate));
	if (report->shows_change) {
		op_json_set(&object, "count_before", op_json_count(cell->count_before));
		op_json_set(&object, "diff_percent",
			    cell->presence ? json_null() : op_json_real(cell->change));
	}
	if (report->baseline)
		op_json_set(&object, "change", op_json_change(&cell->estimated));
	return object;
}

static json_t *with_values(const struct op_report *report, const struct op_row *row, json_t *object)
{
	json_t *values = json_array();
	for (size_t i = 0; i < report->profile->columns.count; i++)
		op_json_append(&values,
			       describe_cell(report, &report->cells.items[row->first_cell + i]));
	op_json_set(&object, "values", values);
	return object;
}

static json_t *describe_named(const struct op_report *report, const struct op_row *row)
{
	return with_values(report, row, json_pack("{so}", "name", op_json_text(row->image)));
}

static void write_summary(const struct op_report *report, struct rows *rows)
{
	const struct op_row *all = report->rows.items;
	for (size_t i = 0; i < report->rows.count;) {
		json_t *owner = describe_named(report, &all[i++]), *images = json_array();
		while (i < report->rows.count && all[i].role == OP_ROW_IMAGE)
			op_json_append(&images, describe_named(report, &all[i++]));
		op_json_set(&owner, "images", images);
		write_row(rows, owner);
	}
}

static json_t *describe_code(const struct op_report *report, const struct op_row *row)
{
	json_t *object = row->role == OP_ROW_DETAIL ?
				 json_object() :
				 json_pack("{so so so}", "name", op_json_text(row->symbol), "image",
					   op_json_text(row->image), "application",
					   op_json_text(row->application));
	if (report->view == OP_VIEW_TREE)
		op_json_set(&object, "depth", op_json_count(row->depth));
	if (report->shows_vma)
		op_json_set(&object, "address",
			    row->role == OP_ROW_OWNER ? json_null() : op_json_hex(row->vma));
	if (report->shows_location) {
		op_json_set(&object, "file", op_json_text(row->source.file));
		op_json_set(&object, "line",
			    row->source.file ? op_json_count(row->source.line) : json_null());
	}
	return with_values(report, row, object);
}

// A symbol's callers come before it, and its other rows after it.
static size_t end_of_block(const struct op_rows *rows, size_t at)
{
	while (at < rows->count && rows->items[at].role == OP_ROW_CALLER)
		at++;
	for (at++; at < rows->count && rows->items[at].role > OP_ROW_SYMBOL;)
		at++;
	return at;
}

static json_t *list_role(const struct op_report *report, size_t first, size_t end,
			 enum op_role role)
{
	json_t *list = json_array();
	for (size_t i = first; i < end; i++) {
		// Text has the hottest caller last, beside its callee.
		const struct op_row *row =
			&report->rows.items[role == OP_ROW_CALLER ? end - 1 - (i - first) : i];
		if (row->role == role)
			op_json_append(&list, describe_code(report, row));
	}
	return list;
}

static json_t *describe_block(const struct op_report *report, size_t first, size_t end)
{
	const struct op_row *row = &report->rows.items[first], *after = &report->rows.items[end];
	while (row->role == OP_ROW_CALLER)
		row++;
	json_t *object = describe_code(report, row);
	for (; row < after; row++)
		if (row->role == OP_ROW_SELF)
			op_json_set(&object, "self", with_values(report, row, json_object()));
	if (report->has_arcs) {
		op_json_set(&object, "callers", list_role(report, first, end, OP_ROW_CALLER));
		op_json_set(&object, "callees", list_role(report, first, end, OP_ROW_CALLEE));
	} else if (report->has_details) {
		op_json_set(&object, "details", list_role(report, first, end, OP_ROW_DETAIL));
	}
	return object;
}

static void write_table(const struct op_report *report, struct rows *rows)
{
	for (size_t first = 0, end; first < report->rows.count; first = end) {
		end = end_of_block(&report->rows, first);
		write_row(rows, describe_block(report, first, end));
	}
}

static json_t *describe_time(uint64_t nanoseconds, double percent)
{
	return json_pack("{so so}", "seconds", op_json_real(op_seconds(nanoseconds)), "percent",
			 op_json_real(percent));
}

static void write_wall(const struct op_report *report, struct rows *rows)
{
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		json_t *object = json_pack("{so}", "name", op_json_text(row->image));
		for (enum op_state state = 0; state < OP_STATES; state++) {
			struct op_share share = report->cells.items[row->first_cell + state].share;
			op_json_set(&object, op_state_name(state),
				    describe_time(share.count * OP_MICROSECOND, share.percent));
		}
		write_row(rows, object);
	}
}

static json_t *describe_step(const struct op_timeline_row *row)
{
	json_t *start = op_json_count(row->start.wall / OP_MILLISECOND);
	if (row->is_break)
		return json_pack("{so so}", "time_ms", start, "break", op_json_text(row->text));
	json_t *top = row->text ? describe_share(row->top, false) : json_null();
	if (row->text)
		op_json_set(&top, "name", op_json_text(row->text));
	return json_pack("{so so so so so so}", "time_ms", start, "seconds",
			 op_json_real(op_seconds(row->recorded)), "busy_percent",
			 row->has_load ? op_json_real(row->busy) : json_null(), "iowait_percent",
			 row->has_load ? op_json_real(row->io_wait) : json_null(), "count",
			 op_json_count(row->samples), "top", top);
}

static void write_timeline(const struct op_report *report, struct rows *rows)
{
	OP_VECTOR_FOR_EACH(row, &report->timeline)
		write_row(rows, describe_step(row));
}

static void write_findings(const struct op_report *report, struct rows *rows)
{
	OP_VECTOR_FOR_EACH(finding, &report->findings) {
		json_t *object = !finding->has_count ? json_object() :
				 report->view == OP_VIEW_BOOT ?
						       describe_time(finding->share.count,
								     finding->share.percent) :
						       describe_share(finding->share, false);
		op_json_set(&object, "depth", op_json_count(finding->depth));
		op_json_set(&object, "text", op_json_text(finding->what));
		op_json_set(&object, "remedy", op_json_text(finding->remedy));
		write_row(rows, object);
	}
}

static struct op_error *write_json(const struct op_report *report, FILE *out)
{
	struct rows rows = { .out = out };
	write_value(&rows, "{", op_json_heading(report), JSON_EMBED);
	fputs(",\"rows\":[", out);
	if (report->view == OP_VIEW_SUMMARY)
		write_summary(report, &rows);
	else if (report->view == OP_VIEW_TIMELINE)
		write_timeline(report, &rows);
	else if (report->view == OP_VIEW_WALL)
		write_wall(report, &rows);
	else if (report->view == OP_VIEW_HEALTH || report->view == OP_VIEW_BOOT)
		write_findings(report, &rows);
	else
		write_table(report, &rows);
	fputs("\n]}\n", out);
	return rows.failed ? &op_out_of_memory : NULL;
}

const struct op_writer_ops op_json_writer = { .name = "json",
					      .title = "JSON",
					      .write = write_json };
