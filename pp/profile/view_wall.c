// The wall time of each thread, or of what --by ranks: running, and the three kinds of waiting.
#include "pp/profile/views.h"

struct line {
	uint64_t times[OP_STATES]; // In microseconds.
	const char *name;
};
OP_DEFINE_VECTOR(lines, struct line)

// Threads that last a whole recording all have the same wall time. Most of them only sleep.
static uint64_t time_awake(const struct line *line)
{
	return line->times[OP_RUNNING] + line->times[OP_RUNNABLE] + line->times[OP_IO_WAIT];
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct op_view_options *options = context;
	const struct line *a = left, *b = right;
	bool by_name = options->sort_key_count && options->sort_keys[0] != OP_SORT_SAMPLE;
	int order = by_name ? 0 : OP_COMPARE(time_awake(b), time_awake(a));
	order = order ? order : strcmp(a->name, b->name);
	return options->reverse ? -order : order;
}

static bool add_row(struct op_report *report, const struct line *line)
{
	uint64_t wall = time_awake(line) + line->times[OP_SLEEPING];
	struct op_row row = { .role = OP_ROW_OWNER,
			      .first_cell = report->cells.count,
			      .image = line->name };
	for (enum op_state state = 0; state < OP_STATES; state++)
		if (!op_cells_push(
			    &report->cells,
			    (struct op_cell){ .share = op_share_of(line->times[state], wall) }))
			return false;
	return op_rows_push(&report->rows, row);
}

static struct op_error *build_wall(const struct op_view_input *input, struct op_report *report)
{
	const struct op_view_options *options = input->options;
	OP_SCOPED(lines) lines = { 0 }; // By owner.
	OP_VECTOR_FOR_EACH(group, &input->profile->groups) {
		uint32_t index;
		OP_TRY_ALLOC(op_owner_of(input->owners, group, 0, &index) &&
			     lines_extend(&lines, input->owners->list.count));
		// A later release's state is some kind of sleep.
		lines.items[index].times[OP_MIN(group->key.state, OP_SLEEPING)] +=
			group->amount.count;
	}
	uint64_t total = 0;
	for (size_t i = 0; i < lines.count; i++) {
		const struct op_owner *owner = &input->owners->list.items[i];
		lines.items[i].name = options->long_names ? owner->path : owner->name;
		total += time_awake(&lines.items[i]);
	}
	OP_SORT_WITH(&lines, compare_lines, options);
	OP_VECTOR_FOR_EACH(line, &lines)
		OP_TRY_ALLOC(op_percent(time_awake(line), total) < options->threshold ||
			     add_row(report, line));
	report->owner_heading = op_owner_kind_names[input->owners->kind - 1];
	return NULL;
}

const struct op_view_ops op_wall_view = { OP_BY_EVENT | OP_BY_STATE, OP_MATCH_APPLICATION,
					  OP_SPLIT_NOTHING, build_wall };
