#include "pp/profile/slices.h"

bool op_profile_is_of_runs(const struct op_profile *profile)
{
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches)
		if (stretch->is_measured && !stretch->is_run)
			return false;
	return true;
}

static size_t count_measured(const struct op_recordings *recordings)
{
	size_t count = 0;
	OP_VECTOR_FOR_EACH(stretch, &recordings->stretches)
		count += stretch->is_measured;
	return count;
}

static void slice_by_run(struct op_profile *profile, uint32_t *slice_of_piece)
{
	size_t runs = count_measured(&profile->recordings), run = 0;
	profile->slices = OP_MIN(runs, OP_MOST_SLICES);
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches) {
		if (!stretch->is_measured)
			continue;
		uint32_t slice = run++ * profile->slices / runs;
		profile->exposures[slice]++;
		for (uint32_t i = 0; i < stretch->piece_count; i++)
			slice_of_piece[stretch->first_piece + i] = slice;
	}
}

static struct op_error *slice_by_time(struct op_profile *profile, uint32_t *slice_of_piece)
{
	const struct op_recordings *recordings = &profile->recordings;
	uint32_t part = 0;
	OP_VECTOR_FOR_EACH(piece, &recordings->pieces) {
		const struct op_stretch *stretch = &recordings->stretches.items[piece->stretch];
		if (!stretch->is_measured)
			continue;
		if (stretch->end == stretch->start)
			return op_error_advise(
				op_error_new(
					ENODATA,
					"one profile is compared for each second recorded, and "
					"the session does not tell how long the other took"),
				"Compare two recordings of the same kind, or leave out --seconds.");
		profile->slices += !profile->slices || piece->part != part;
		part = piece->part;
		profile->exposures[profile->slices - 1] += op_seconds(piece->end - piece->start);
		slice_of_piece[piece - recordings->pieces.items] = profile->slices - 1;
	}
	return NULL;
}

struct op_error *op_profile_slice(struct op_profile *profile, bool by_run)
{
	OP_SCOPED(op_u32s) slice_of_piece = { 0 };
	OP_TRY_ALLOC(op_u32s_extend(&slice_of_piece, profile->recordings.pieces.count));
	profile->slices_are_runs = by_run;
	if (by_run)
		slice_by_run(profile, slice_of_piece.items);
	else
		OP_TRY(slice_by_time(profile, slice_of_piece.items));
	if (!profile->slices)
		return op_error_advise(op_error_new(ENODATA, "a profile has calls, but no samples"),
				       "Leave out --seconds.");
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		group->slice = slice_of_piece.items[group->key.run];
	OP_VECTOR_FOR_EACH(arc, &profile->arcs)
		arc->slice = slice_of_piece.items[arc->key.run];
	return NULL;
}
