#include "pp/format/wall.h"

#include "libutil/printable.h"

static double seconds_of(uint64_t microseconds)
{
	return op_seconds(microseconds * OP_MICROSECOND);
}

void op_write_wall(const struct op_report *report, FILE *out)
{
	static const char *const headings[OP_STATES] = { "running", "runnable", "I/O wait",
							 "sleep" };
	if (report->has_header) {
		fprintf(out, "%10s", "wall (s)");
		for (enum op_state state = 0; state < OP_STATES; state++)
			fprintf(out, " %10s %5s", headings[state], "%");
		fprintf(out, "  %s\n", report->owner_heading);
	}
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		const struct op_cell *cells = &report->cells.items[row->first_cell];
		uint64_t wall = 0;
		for (enum op_state state = 0; state < OP_STATES; state++)
			wall += cells[state].share.count;
		fprintf(out, "%10.4f", seconds_of(wall));
		for (enum op_state state = 0; state < OP_STATES; state++)
			fprintf(out, " %10.4f %5.1f", seconds_of(cells[state].share.count),
				cells[state].share.percent);
		fputs("  ", out);
		op_print_text(out, row->image, OP_ESCAPE_AS_HEX);
		fputc('\n', out);
	}
}
