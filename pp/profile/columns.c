#include "pp/profile/columns.h"

#include <inttypes.h>

#define MOST_LISTED 16
#define TASK_AXES (1U << OP_AXIS_TGID | 1U << OP_AXIS_TID)

static uint64_t hash_column(struct op_column column)
{
	return op_hash_bytes(&column, sizeof(column));
}

static bool equal_columns(struct op_column a, struct op_column b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

OP_DEFINE_MAP(column_map, struct op_column, uint32_t, hash_column, equal_columns)

#define FOR_EACH_GROUP_AND_ARC(group, profile)                              \
	for (struct op_groups *each_ = &(profile)->groups; each_;           \
	     each_ = each_ == &(profile)->groups ? &(profile)->arcs : NULL) \
		OP_VECTOR_FOR_EACH(group, each_)

const char *op_axis_name(enum op_axis axis)
{
	static const char *const names[OP_AXES] = { "event", "tgid", "tid", "cpu" };
	return names[axis];
}

static bool differ_only_in_mask(struct op_event a, const struct op_event *b)
{
	a.unit_mask = b->unit_mask;
	memcpy(a.mask_name, b->mask_name, sizeof(a.mask_name));
	return op_event_same(&a, b);
}

static void add_measure(struct op_measure *sum, const struct op_measure *part)
{
	sum->samples += part->samples;
	sum->sampled += part->sampled;
	sum->for_loss += part->for_loss;
	sum->for_turns += part->for_turns;
	sum->for_throttling += part->for_throttling;
	sum->whole += part->whole;
	sum->lacks_whole |= part->lacks_whole;
	sum->cycles += part->cycles;
	sum->weighted += part->weighted;
}

static struct op_error *settle_events(struct op_profile *profile)
{
	struct op_profile_events *events = &profile->events;
	OP_SCOPED(op_u32s) new_index = { 0 }; // At first, whether it is used.
	OP_TRY_ALLOC(op_u32s_extend(&new_index, events->count));
	FOR_EACH_GROUP_AND_ARC(group, profile)
		new_index.items[group->key.event] = true;
	size_t kept = 0;
	for (size_t i = 0; i < events->count; i++) {
		if (!new_index.items[i])
			continue;
		struct op_profile_event each = events->items[i];
		size_t at = profile->query.merge & OP_MERGE_UNIT_MASK ? 0 : kept;
		while (at < kept && !differ_only_in_mask(each.event, &events->items[at].event))
			at++;
		new_index.items[i] = at;
		if (at == kept) {
			events->items[kept++] = each;
			continue;
		}
		events->items[at].event.unit_mask |= each.event.unit_mask;
		strcpy(events->items[at].event.mask_description, OP_MANY_MASKS);
		events->items[at].recorded.count += each.recorded.count;
		events->items[at].recorded.weight += each.recorded.weight;
		op_event_time_add(&events->items[at].time, &each.time);
		add_measure(&events->items[at].measure, &each.measure);
	}
	events->count = kept;
	FOR_EACH_GROUP_AND_ARC(group, profile)
		group->key.event = new_index.items[group->key.event];
	return NULL;
}

static struct op_column column_of(const struct op_group *group, unsigned int axes)
{
	struct op_column column = { { group->key.event, group->key.tgid, group->key.tid,
				      group->key.cpu } };
	for (enum op_axis axis = OP_AXIS_TGID; axis < OP_AXES; axis++)
		column.values[axis] = axes >> axis & 1 ? column.values[axis] : OP_ALL;
	return column;
}

static unsigned int find_varying_axes(struct op_profile *profile)
{
	struct op_column first = { 0 };
	unsigned int axes = 0, seen = 0;
	bool has_threads = false;
	FOR_EACH_GROUP_AND_ARC(group, profile) {
		struct op_column column = column_of(group, ~0U);
		for (enum op_axis axis = 0; axis < OP_AXES; axis++) {
			if ((TASK_AXES >> axis & 1) && op_group_is_interrupt(profile, group))
				continue;
			first.values[axis] =
				seen >> axis & 1 ? first.values[axis] : column.values[axis];
			seen |= 1U << axis;
			axes |= (column.values[axis] != first.values[axis]) << axis;
		}
		has_threads |= group->key.tgid != group->key.tid;
	}
	// A thread is of one process, so the two are one axis. The original says so only if they
	// are equal.
	bool is_one = (axes & TASK_AXES) == TASK_AXES &&
		      (!has_threads || profile->circumstances.segments);
	return is_one ? axes & ~(1U << OP_AXIS_TGID) : axes;
}

// They would otherwise be the first column, which the rows are sorted by.
static void drop_interrupts(struct op_profile *profile, const struct op_notices *notices)
{
	uint64_t dropped = 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		if (!op_group_is_interrupt(profile, group))
			continue;
		dropped += group->amount.count;
		group->amount.count = 0;
	}
	op_groups_compact(&profile->groups);
	if (dropped)
		op_notify(notices,
			  "note: interrupt work is of no thread, so its %" PRIu64
			  " samples are in no column. --merge=tgid shows them.",
			  dropped);
}

static int compare_columns(const void *left, const void *right)
{
	const struct op_column *a = left, *b = right;
	for (enum op_axis axis = 0; axis < OP_AXES; axis++)
		if (a->values[axis] != b->values[axis])
			return OP_COMPARE(a->values[axis], b->values[axis]);
	return 0;
}

static struct op_error *assign_columns(struct op_profile *profile, unsigned int axes)
{
	OP_SCOPED(column_map) indexes = { 0 };
	FOR_EACH_GROUP_AND_ARC(group, profile)
		OP_TRY_ALLOC(column_map_insert(&indexes, column_of(group, axes)));
	OP_MAP_FOR_EACH(slot, &indexes)
		OP_TRY_ALLOC(op_columns_push(&profile->columns, slot->key));
	op_columns_sort(&profile->columns, compare_columns);
	for (size_t i = 0; i < profile->columns.count; i++)
		OP_TRY_ALLOC(column_map_put(&indexes, profile->columns.items[i], i));
	FOR_EACH_GROUP_AND_ARC(group, profile) {
		const uint32_t *index = column_map_find(&indexes, column_of(group, axes));
		group->column = index ? *index : 0;
	}
	return NULL;
}

static struct op_error *refuse_axes(struct op_profile *profile, enum op_axis first,
				    enum op_axis second)
{
	OP_SCOPED(op_buffer) values = { 0 };
	OP_SCOPED(op_id_map) seen = { 0 };
	FOR_EACH_GROUP_AND_ARC(group, profile) {
		uint32_t value = column_of(group, ~0U).values[first];
		if (op_id_map_find(&seen, value) || seen.count == MOST_LISTED)
			continue;
		OP_TRY_ALLOC(op_id_map_insert(&seen, value));
		op_buffer_printf(&values, "%s%s:", values.size ? ", " : "", op_axis_name(first));
		if (first == OP_AXIS_EVENT)
			op_buffer_printf(&values, "%s", profile->events.items[value].event.name);
		else
			op_buffer_printf(&values, value == OP_ALL ? "all" : "%" PRIu32, value);
	}
	return op_error_advise(
		op_error_new(EINVAL,
			     "Already displaying results for parameter %s with values %s, which "
			     "conflicts with parameter %s.",
			     op_axis_name(first), op_buffer_text(&values), op_axis_name(second)),
		"Columns have room for one. Select with %s: or %s:, or use --merge=%s or "
		"--merge=all.",
		op_axis_name(first), op_axis_name(second), op_axis_name(second));
}

static uint32_t find_sole_application(const struct op_profile *profile)
{
	uint32_t found = 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t build = op_profile_build(profile, group->key.application);
		if (op_group_is_interrupt(profile, group))
			continue;
		if (found && found != build + 1)
			return 0;
		found = build + 1;
	}
	return found;
}

struct op_error *op_profile_make_columns(struct op_profile *profile,
					 const struct op_notices *notices)
{
	OP_TRY(settle_events(profile));
	profile->sole_application = find_sole_application(profile);
	if (profile->query.split != OP_SPLIT_COLUMNS)
		return assign_columns(profile, profile->query.split ? 1U << OP_AXIS_CPU : 0);

	unsigned int axes = find_varying_axes(profile), others = axes & (axes - 1);
	if (others) {
		enum op_axis first = __builtin_ctz(axes), second = __builtin_ctz(others);
		if (profile->query.has_separation || !profile->circumstances.segments)
			return refuse_axes(profile, first, second);
		op_notify(notices,
			  "note: samples differ by %s and by %s, so threads and CPUs are merged. "
			  "For columns, select with %s: or %s:, or use --merge=%s.",
			  op_axis_name(first), op_axis_name(second), op_axis_name(first),
			  op_axis_name(second), op_axis_name(second));
		axes = 0;
	}
	if (axes & TASK_AXES)
		drop_interrupts(profile, notices);
	profile->axis = axes ? __builtin_ctz(axes) : OP_AXIS_EVENT;
	return assign_columns(profile, axes);
}
