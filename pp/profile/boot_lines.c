#include "pp/profile/boot_lines.h"

#include <inttypes.h>

#include "libdb/segment_writer.h"
#include "pp/profile/boot_places.h"

#define NOT_SHOWN UINT32_MAX

struct tally {
	const struct op_view_input *input;
	const struct op_boot *boot;
	struct op_strings *strings;
	struct op_boot_lines *lines;
	struct op_name_map lines_by_text; // Each of these two has indexes, plus one.
	struct op_id_map lines_by_group;
	struct op_u64_map used_by_step; // The time of all that is not idleness.
	struct op_boot_place place;
};

static void tally_release(struct tally *tally)
{
	op_name_map_release(&tally->lines_by_text);
	op_id_map_release(&tally->lines_by_group);
	op_u64_map_release(&tally->used_by_step);
	op_boot_place_release(&tally->place);
}

// `owner` is 0 for an owner's own line. Both it and the result are indexes plus one; 0 is a
// failure.
static uint32_t find_line(struct tally *tally, uint32_t owner, const struct op_buffer *name)
{
	struct op_boot_line line = { tally->place.use, !owner, .owner = owner - 1 };
	OP_AUTO_FREE char *text =
		op_format("%d%" PRIu32 " %s", line.use, owner, op_buffer_text(name));
	const uint32_t *known = text ? op_name_map_find(&tally->lines_by_text, text) : NULL;
	if (known || !text)
		return known ? *known : 0;
	const char *key = op_strings_keep(tally->strings, text);
	if (!key)
		return 0;
	line.name = strchr(key, ' ') + 1;
	bool is_added = op_boot_lines_push(tally->lines, line) &&
			op_name_map_put(&tally->lines_by_text, key, tally->lines->count);
	return is_added ? tally->lines->count : 0;
}

// *ret is NULL for a group that is not shown.
static struct op_error *line_of(struct tally *tally, const struct op_group *group,
				struct op_boot_line **ret)
{
	const struct op_group_key *key = &group->key;
	struct op_boot_place *place = &tally->place;
	uint32_t *known = op_id_map_insert(
		&tally->lines_by_group,
		op_hash_pair(op_pack(key->task, key->stack), op_pack(key->event, key->state)));
	OP_TRY_ALLOC(known);
	if (!*known) {
		OP_TRY(op_place_in_boot(tally->input, group, place));
		*known = place->is_shown ? find_line(tally, 0, &place->owner) : NOT_SHOWN;
		if (*known && place->is_shown && !place->is_whole)
			*known = find_line(tally, *known, &place->function);
		OP_TRY_ALLOC(*known);
	}
	*ret = *known == NOT_SHOWN ? NULL : &tally->lines->items[*known - 1];
	return NULL;
}

// In the step in which the real init began, it and its children are told apart by their start.
static enum op_boot_phase phase_of(const struct tally *tally, const struct op_group *group)
{
	const struct op_boot *boot = tally->boot;
	uint64_t start = tally->input->profile->tasks.items[group->key.task].start_time;
	return boot->init_time && (group->key.time >= boot->init_time + boot->wall_offset ||
				   start >= boot->init_time) ?
		       OP_FROM_INIT :
		       OP_BEFORE_INIT;
}

static uint64_t idleness_at(const struct tally *tally, uint64_t step)
{
	const struct op_boot *boot = tally->boot;
	const uint64_t *used = op_u64_map_find(&tally->used_by_step, step);
	uint64_t start = OP_MAX(step, boot->start + boot->wall_offset) + (used ? *used : 0),
		 end = OP_MIN(step + OP_STEP_LENGTH, boot->end + boot->wall_offset);
	return end - OP_MIN(start, end);
}

// A sleep holds nothing up while others work or wait for I/O, so sleeps come in a second pass.
static struct op_error *count_group(struct tally *tally, const struct op_group *group,
				    bool takes_sleeps)
{
	struct op_boot_line *line;
	OP_TRY(line_of(tally, group, &line));
	if (!line || takes_sleeps != (line->use == OP_BOOT_IDLES))
		return NULL;
	enum op_boot_phase phase = phase_of(tally, group);
	uint64_t time = group->amount.weight;
	if (takes_sleeps) {
		time = OP_MIN(time, idleness_at(tally, group->key.time));
	} else if (line->is_owner || line->use != OP_BOOT_COMPUTES) {
		uint64_t *used = op_u64_map_insert(&tally->used_by_step, group->key.time);
		OP_TRY_ALLOC(used);
		*used += time;
	}
	if (line->is_owner) {
		line->on_cpu[phase] += time;
	} else {
		line->times[phase] += time;
		tally->lines->items[line->owner].times[phase] += time;
	}
	return NULL;
}

// A timer loses ticks while interrupts are off, or a hypervisor holds the CPU. Switches do not.
static void scale_samples(struct op_boot_lines *lines, enum op_boot_phase phase)
{
	OP_VECTOR_FOR_EACH(line, lines) {
		const struct op_boot_line *owner =
			line->is_owner ? NULL : &lines->items[line->owner];
		if (owner && owner->on_cpu[phase] && line->times[phase])
			line->times[phase] = (uint64_t)((double)line->times[phase] /
							(double)owner->times[phase] *
							(double)owner->on_cpu[phase]);
	}
	OP_VECTOR_FOR_EACH(line, lines)
		if (line->on_cpu[phase])
			line->times[phase] = line->on_cpu[phase];
}

struct op_error *op_count_boot(const struct op_view_input *input, struct op_strings *strings,
			       struct op_boot_lines *ret)
{
	OP_SCOPED(tally) tally = { .input = input,
				   .boot = &input->profile->circumstances.newest.boot,
				   .strings = strings,
				   .lines = ret };
	for (int takes_sleeps = false; takes_sleeps <= true; takes_sleeps++)
		OP_VECTOR_FOR_EACH(group, &input->profile->groups)
			OP_TRY(count_group(&tally, group, takes_sleeps));
	for (enum op_boot_phase phase = 0; phase < OP_BOOT_PHASES; phase++)
		scale_samples(ret, phase);
	return NULL;
}
