#include "pp/annotate/annotation.h"

#include "libutil/progress.h"

void op_annotation_release(struct op_annotation *annotation)
{
	op_u64s_release(&annotation->totals);
	op_hot_functions_release(&annotation->functions);
	op_flaws_release(&annotation->flaws);
	op_spots_release(&annotation->spots);
	op_counter_release(&annotation->by_place);
	op_counter_release(&annotation->by_function);
}

uint64_t op_samples_in(const struct op_annotation *annotation, const uint64_t *counts)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		sum += counts[i];
	return sum;
}

int op_compare_heat(const struct op_annotation *annotation, const uint64_t *a, const uint64_t *b)
{
	for (size_t i = 0; i < annotation->profile->columns.count; i++)
		if (a[i] != b[i])
			return OP_COMPARE(b[i], a[i]);
	return 0;
}

uint64_t op_build_time(const struct op_annotation *annotation, const struct op_hot_function *hot)
{
	const struct op_profile_image *image =
		&annotation->profile->images.items[hot->spots->image];
	if (image->jit_function)
		return image->seen_at;
	if (image->info.kind != OP_IMAGE_FILE || !image->info.file.mtime)
		return hot->symbols->files.code->id.mtime;
	// The original keeps whole seconds.
	return image->info.file.mtime + (op_image_is_original(image) ? OP_SECOND - 1 : 0);
}

// The first instruction may be that of an inlined function, on a line that is none of its own.
struct op_error *op_find_start(const struct op_annotation *annotation,
			       const struct op_hot_function *hot, struct op_scopes *scopes,
			       struct op_source_line *ret)
{
	OP_TRY(op_locate_function(annotation->resolver, hot->spots->function));
	OP_TRY(op_image_symbols_scopes(hot->symbols, hot->function->address, scopes));
	const struct op_scope_at *outermost =
		scopes->count > 1 ? &scopes->items[scopes->count - 1] : NULL;
	*ret = outermost && outermost->declared.file ? outermost->declared : hot->function->start;
	return NULL;
}

enum op_flaw op_flaw_without_debug_data(const struct op_annotation *annotation,
					const struct op_hot_function *hot, enum op_flaw usual)
{
	if (hot->symbols->jit && usual == OP_FLAW_NO_DEBUG_DATA)
		return OP_FLAW_NO_JIT_LINES;
	return annotation->profile->images.items[hot->spots->image].info.kind == OP_IMAGE_VDSO ?
		       OP_FLAW_BARE_VDSO :
		       usual;
}

enum op_flaw op_flaw_without_file(const struct op_profile_image *image)
{
	if (image->info.fault == OP_FAULT_UNMAPPED || image->origin == OP_FROM_FOLDED)
		return OP_FLAW_NO_FILE_AT_ALL;
	return image->info.kind == OP_IMAGE_KERNEL ? OP_FLAW_NO_VMLINUX :
	       image->info.kind == OP_IMAGE_MODULE ? OP_FLAW_NO_MODULE_FILE :
	       image->info.kind == OP_IMAGE_FILE   ? OP_FLAW_NO_BINARY :
						     OP_FLAW_NO_FILE_AT_ALL;
}

struct op_error *op_annotation_add(struct op_annotation *annotation, uint32_t place_id,
				   const struct op_place *place, const struct op_group *group)
{
	uint32_t index;
	struct op_spot spot = { .function = place->function, .image = place->frame.image };
	struct op_image_symbols *symbols;
	OP_TRY(op_resolve_image(annotation->resolver, spot.image, &symbols));
	OP_TRY(op_image_symbols_seek_file(symbols));

	op_add_group(annotation->profile, annotation->totals.items, group);
	if ((!symbols->files.code && !symbols->jit) ||
	    !op_image_symbols_address(symbols, place->frame, &spot.address))
		return op_note_flaw(
			&annotation->flaws,
			symbols->files.code ?
				OP_FLAW_NO_FILE_AT_ALL :
				op_flaw_without_file(
					&annotation->profile->images.items[spot.image]),
			op_function_at(annotation->resolver, spot.function)->build->path,
			group->amount.count);
	OP_TRY_ALLOC(op_counter_add_group(&annotation->by_place, place_id, annotation->profile,
					  group, &index));
	OP_TRY_ALLOC(index < annotation->spots.count || op_spots_push(&annotation->spots, spot));
	return NULL;
}

static int compare_spots(const void *left, const void *right)
{
	const struct op_spot *a = left, *b = right;
	return a->function != b->function ? OP_COMPARE(a->function, b->function) :
					    OP_COMPARE(a->address, b->address);
}

static int compare_functions(const void *left, const void *right, void *annotation)
{
	const struct op_hot_function *a = left, *b = right;
	int order = op_compare_heat(annotation, a->counts, b->counts);
	order = order ? order : strcmp(a->function->build->path, b->function->build->path);
	return order ? order : OP_COMPARE(a->spots->address, b->spots->address);
}

static struct op_error *gather_functions(struct op_annotation *annotation)
{
	struct op_hot_functions *functions = &annotation->functions;
	OP_VECTOR_FOR_EACH(spot, &annotation->spots) {
		uint32_t index;
		OP_TRY_ALLOC(op_counter_add_all(&annotation->by_function, spot->function,
						spot->counts, &index));
		if (index == functions->count) {
			struct op_hot_function hot = {
				.function = op_function_at(annotation->resolver, spot->function),
				.spots = spot
			};
			OP_TRY(op_resolve_image(annotation->resolver, spot->image, &hot.symbols));
			OP_TRY_ALLOC(op_hot_functions_push(functions, hot));
		}
		functions->items[index].spot_count++;
	}
	for (size_t i = 0; i < functions->count; i++)
		functions->items[i].counts = op_counter_row(&annotation->by_function, i);
	OP_SORT_WITH(functions, compare_functions, annotation);
	return NULL;
}

struct op_error *op_annotation_start(struct op_annotation *annotation,
				     const struct op_profile *profile, struct op_resolver *resolver,
				     const struct op_notices *notices)
{
	size_t columns = op_row_width(profile);
	*annotation = (struct op_annotation){ .profile = profile,
					      .resolver = resolver,
					      .notices = notices,
					      .by_place.columns = columns,
					      .by_function.columns = columns };
	OP_TRY_ALLOC(op_u64s_extend(&annotation->totals, columns));
	return NULL;
}

struct op_error *op_annotation_finish(struct op_annotation *annotation)
{
	for (size_t i = 0; i < annotation->spots.count; i++)
		annotation->spots.items[i].counts = op_counter_row(&annotation->by_place, i);
	op_spots_sort(&annotation->spots, compare_spots);
	return gather_functions(annotation);
}

struct op_error *op_annotation_make(struct op_annotation *annotation,
				    const struct op_profile *profile, struct op_resolver *resolver,
				    const struct op_notices *notices)
{
	OP_TRY(op_annotation_start(annotation, profile, resolver, notices));
	OP_ACTIVITY(placing, notices, .what = "Placing the samples");
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t place;
		op_activity_reach(&placing, group - profile->groups.items, profile->groups.count);
		OP_TRY(op_resolve(resolver, group->key.stack, &place));
		OP_TRY(op_annotation_add(annotation, place, op_place_at(resolver, place), group));
	}
	return op_annotation_finish(annotation);
}
