#include "pp/profile/recordings.h"

void op_recordings_release(struct op_recordings *recordings)
{
	OP_VECTOR_FOR_EACH(stretch, &recordings->stretches)
		op_yields_release(&stretch->yields);
	op_survey_release(&recordings->survey);
	op_stretches_release(&recordings->stretches);
	op_pieces_release(&recordings->pieces);
	op_id_map_release(&recordings->stretch_of_segment);
}

bool op_recordings_note(struct op_recordings *recordings, const struct op_session_file *file,
			const struct op_recording *recording)
{
	const struct op_indexed_segment *segment = file->indexed;
	struct op_grid grid = segment->grid;
	struct op_span span = op_span_within(segment->span, op_snap(grid, file->range));
	recordings->is_range |= span.start > segment->span.start || span.end < segment->span.end;
	return op_survey_push(
		&recordings->survey,
		(struct op_surveyed){
			.id = op_segment_key(&segment->id),
			.place = op_hash_pair(op_hash_string(recording->host.boot_id),
					      op_pack(file->session, recording->scope)),
			.start = span.start,
			.end = OP_MAX(span.start, span.end),
			.step_length = op_cell_length(grid),
			.phase = grid.grain ? grid.offset % grid.grain : 0,
			.scope = recording->scope });
}

static bool add_stretch(struct op_recordings *recordings, struct op_stretch stretch, size_t events)
{
	struct op_stretches *stretches = &recordings->stretches;
	stretch.is_run = stretch.scope == OP_SCOPE_COMMAND;
	return op_stretches_push(stretches, stretch) &&
	       op_yields_extend(&stretches->items[stretches->count - 1].yields, events);
}

static int compare_surveyed(const void *left, const void *right)
{
	const struct op_surveyed *a = left, *b = right;
	return a->place != b->place ? OP_COMPARE(a->place, b->place) :
				      OP_COMPARE(a->start, b->start);
}

static bool join_segments(struct op_recordings *recordings, size_t events)
{
	struct op_stretches *stretches = &recordings->stretches;
	op_survey_sort(&recordings->survey, compare_surveyed);
	OP_VECTOR_FOR_EACH(each, &recordings->survey) {
		bool goes_on = each > recordings->survey.items && each->place == each[-1].place &&
			       each->start <= stretches->items[stretches->count - 1].end;
		struct op_stretch fresh = { .start = each->start, .scope = each->scope };
		if ((!goes_on && !add_stretch(recordings, fresh, events)) ||
		    !op_id_map_put(&recordings->stretch_of_segment, each->id, stretches->count - 1))
			return false;
		struct op_stretch *stretch = &stretches->items[stretches->count - 1];
		stretch->end = OP_MAX(stretch->end, each->end);
		stretch->phase =
			each->step_length > stretch->step_length ? each->phase : stretch->phase;
		stretch->step_length = OP_MAX(stretch->step_length, each->step_length);
	}
	return true;
}

// A cut falls between two steps, since the samples of one step cannot be told apart.
static bool cut_stretch(struct op_recordings *recordings, uint32_t index, uint64_t earlier,
			uint64_t part_length, uint32_t parts)
{
	struct op_stretch *stretch = &recordings->stretches.items[index];
	struct op_piece piece = { .start = stretch->start, .stretch = index };
	uint64_t step = stretch->step_length;
	stretch->first_piece = recordings->pieces.count;
	for (piece.part = OP_MIN(earlier / part_length, parts - 1);; piece.part++) {
		uint64_t cut = stretch->start + (piece.part + 1) * part_length - earlier;
		cut = OP_MAX((cut + stretch->phase + step / 2) / step * step, stretch->phase);
		piece.end = piece.part + 1 < parts ? cut - stretch->phase : UINT64_MAX;
		piece.end = OP_MIN(piece.end, stretch->end);
		if (piece.end <= piece.start && piece.end < stretch->end)
			continue;
		if (!op_pieces_push(&recordings->pieces, piece))
			return false;
		stretch->piece_count++;
		if (piece.end == stretch->end)
			return true;
		piece.start = piece.end;
	}
}

bool op_recordings_settle(struct op_recordings *recordings, bool has_originals, size_t events,
			  uint32_t parts)
{
	struct op_stretch original = { .step_length = 1, .scope = OP_SCOPE_COMMAND };
	if ((has_originals && !add_stretch(recordings, original, events)) ||
	    !join_segments(recordings, events))
		return false;
	op_survey_release(&recordings->survey);
	uint64_t total = 0, earlier = 0;
	OP_VECTOR_FOR_EACH(stretch, &recordings->stretches)
		total += stretch->end - stretch->start;
	for (uint32_t i = 0; i < recordings->stretches.count; i++) {
		if (!cut_stretch(recordings, i, earlier, OP_MAX(total / parts, 1), parts))
			return false;
		earlier +=
			recordings->stretches.items[i].end - recordings->stretches.items[i].start;
	}
	return true;
}

struct op_stretch *op_stretch_of(const struct op_recordings *recordings,
				 const struct op_segment *segment)
{
	const uint32_t *index = op_id_map_find(&recordings->stretch_of_segment,
					       op_segment_key(&segment->header.id));
	return index ? &recordings->stretches.items[*index] : NULL;
}

void op_stretch_add(struct op_recordings *recordings, struct op_stretch *stretch,
		    const struct op_segment *segment)
{
	// A segment of waits tells the same load again, and its tallies are not of samples.
	if (op_recording_is_of_waits(&segment->header.recording)) {
		stretch->tallies[OP_WEIGHTED_WAITING] +=
			segment->accounts.tallies[OP_WEIGHTED_WAITING];
	} else {
		for (size_t i = 0; i < OP_TALLIES; i++)
			stretch->tallies[i] += segment->accounts.tallies[i];
		stretch->load.busy += segment->accounts.load.busy;
		stretch->load.total += segment->accounts.load.total;
	}
	stretch->cpu_count = segment->header.recording.host.cpu_count;
	// It is that of the whole recording, whichever of its segments tell it.
	if (!recordings->is_range && segment->cpu_use.total > stretch->cpu_use.total)
		stretch->cpu_use = segment->cpu_use;
	// One that is being written may have grown since it was noted.
	stretch->end = OP_MAX(stretch->end, op_span_within(segment->span, segment->window).end);
	recordings->pieces.items[stretch->first_piece + stretch->piece_count - 1].end =
		stretch->end;
}

uint32_t op_piece_at(const struct op_recordings *recordings, const struct op_stretch *stretch,
		     uint64_t time)
{
	uint32_t piece = stretch->first_piece;
	while (piece + 1 < stretch->first_piece + stretch->piece_count &&
	       time >= recordings->pieces.items[piece].end)
		piece++;
	return piece;
}
