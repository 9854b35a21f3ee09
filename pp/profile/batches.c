#include "pp/profile/batches.h"

bool op_profile_is_of_runs(const struct op_profile *profile)
{
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches)
		// What has no times, such as folded stacks, can only be taken as one run.
		if (stretch->is_measured && !stretch->is_run && stretch->end > stretch->start)
			return false;
	return !profile->recordings.is_range;
}

static size_t count_measured(const struct op_recordings *recordings)
{
	size_t count = 0;
	OP_VECTOR_FOR_EACH(stretch, &recordings->stretches)
		count += stretch->is_measured;
	return count;
}

static void batch_by_run(struct op_profile *profile, uint32_t *batch_of_piece)
{
	size_t runs = count_measured(&profile->recordings), run = 0;
	profile->batches = OP_MIN(runs, OP_MOST_BATCHES);
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches) {
		if (!stretch->is_measured)
			continue;
		uint32_t batch = run++ * profile->batches / OP_MAX(runs, 1);
		profile->exposures[batch]++;
		for (uint32_t i = 0; i < stretch->piece_count; i++)
			batch_of_piece[stretch->first_piece + i] = batch;
	}
}

static struct op_error *batch_by_time(struct op_profile *profile, uint32_t *batch_of_piece)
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
		profile->batches += !profile->batches || piece->part != part;
		part = piece->part;
		profile->exposures[profile->batches - 1] += op_seconds(piece->end - piece->start);
		batch_of_piece[piece - recordings->pieces.items] = profile->batches - 1;
	}
	return NULL;
}

struct op_error *op_profile_batch(struct op_profile *profile, bool by_run)
{
	OP_SCOPED(op_u32s) batch_of_piece = { 0 };
	OP_TRY_ALLOC(op_u32s_extend(&batch_of_piece, profile->recordings.pieces.count));
	profile->batches_are_runs = by_run;
	if (by_run)
		batch_by_run(profile, batch_of_piece.items);
	else
		OP_TRY(batch_by_time(profile, batch_of_piece.items));
	if (!profile->batches)
		return op_error_advise(op_error_new(ENODATA, "a profile has calls, but no samples"),
				       "Leave out --seconds.");
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		group->batch = batch_of_piece.items[group->key.run];
	OP_VECTOR_FOR_EACH(arc, &profile->arcs)
		arc->batch = batch_of_piece.items[arc->key.run];
	return NULL;
}
