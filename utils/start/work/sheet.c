#include "utils/start/work/sheet.h"

void op_sheet_begin(struct op_buffer *out, const struct op_sheet_facts *facts)
{
	op_buffer_string(out, facts->event);
	op_buffer_string(out, facts->next_event);
	op_buffer_varint(out, facts->samples);
	op_buffer_varint(out, facts->own);
	op_buffer_varint(out, facts->calls);
	op_buffer_varint(out, facts->duration);
	op_buffer_varint(out, facts->wall.start);
	op_buffer_varint(out, facts->wall.end);
	op_buffer_varint(out, facts->is_live);
	op_buffer_varint(out, facts->has_callers);
}

static void read_facts(struct op_cursor *in, struct op_sheet_facts *facts)
{
	facts->event = op_cursor_string(in);
	facts->next_event = op_cursor_string(in);
	facts->samples = op_cursor_varint(in);
	facts->own = op_cursor_varint(in);
	facts->calls = op_cursor_varint(in);
	facts->duration = op_cursor_varint(in);
	facts->wall.start = op_cursor_varint(in);
	facts->wall.end = op_cursor_varint(in);
	facts->is_live = op_cursor_varint(in);
	facts->has_callers = op_cursor_varint(in);
}

void op_sheet_add(struct op_buffer *out, struct op_sheet_row row)
{
	op_buffer_varint(out, row.kind);
	op_buffer_varint(out, row.key);
	op_buffer_varint(out, row.own);
	op_buffer_varint(out, row.calls);
	op_buffer_varint(out, row.choice);
	op_buffer_add(out, &row.percent, sizeof(row.percent));
	op_buffer_string(out, row.label);
	op_buffer_string(out, row.text);
	op_buffer_string(out, row.value);
}

static struct op_sheet_row read_row(struct op_cursor *in)
{
	struct op_sheet_row row;
	row.kind = op_cursor_varint(in);
	row.key = op_cursor_varint(in);
	row.own = op_cursor_varint(in);
	row.calls = op_cursor_varint(in);
	row.choice = op_cursor_varint(in);
	op_cursor_copy(in, &row.percent, sizeof(row.percent));
	row.label = op_cursor_string(in);
	row.text = op_cursor_string(in);
	row.value = op_cursor_string(in);
	return row;
}

void op_sheet_add_heading(struct op_buffer *out, const char *text)
{
	op_sheet_add(out, (struct op_sheet_row){ .kind = OP_SHEET_HEADING, .text = text });
}

struct op_error *op_sheet_read(struct op_sheet *sheet, struct op_cursor in)
{
	read_facts(&in, &sheet->facts);
	sheet->rows.count = 0;
	while (op_cursor_left(&in) && !in.overrun)
		OP_TRY_ALLOC(op_sheet_rows_push(&sheet->rows, read_row(&in)));
	return NULL;
}

void op_sheet_release(struct op_sheet *sheet)
{
	op_sheet_rows_release(&sheet->rows);
	*sheet = (struct op_sheet){ 0 };
}
