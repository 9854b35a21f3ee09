// A profile's samples by function and address, which both kinds of annotation start from.
// All counts here are rows, as op_row_width() has them.
#pragma once

#include "pp/annotate/flaws.h"
#include "pp/profile/counter.h"
#include "pp/symbols/resolver.h"

struct op_spot {
	uint32_t function, image;
	uint64_t address; // As struct op_image_symbols has it.
	const uint64_t *counts;
};
OP_DEFINE_VECTOR(op_spots, struct op_spot)

struct op_hot_function {
	const uint64_t *counts;
	const struct op_function *function;
	struct op_image_symbols *symbols; // It has a file.
	const struct op_spot *spots;	  // By address.
	size_t spot_count;
};
OP_DEFINE_VECTOR(op_hot_functions, struct op_hot_function)

/** A zeroed one is empty. */
struct op_annotation {
	const struct op_profile *profile;
	struct op_resolver *resolver;
	const struct op_notices *notices;
	struct op_u64s totals;		   // Those that are left out too.
	struct op_hot_functions functions; // The hottest first.
	struct op_flaws flaws;		   // What is made from the annotation adds its own.

	struct op_spots spots;
	struct op_counter by_place, by_function;
};

/** All are borrowed, and the resolver must resolve no more frames afterwards. */
struct op_error *op_annotation_make(struct op_annotation *annotation,
				    const struct op_profile *profile, struct op_resolver *resolver,
				    const struct op_notices *notices);
void op_annotation_release(struct op_annotation *annotation);

// The three steps of op_annotation_make(), for other places than those of the samples.
struct op_error *op_annotation_start(struct op_annotation *annotation,
				     const struct op_profile *profile, struct op_resolver *resolver,
				     const struct op_notices *notices);
/** `place_id` is any number that tells the place from others. */
struct op_error *op_annotation_add(struct op_annotation *annotation, uint32_t place_id,
				   const struct op_place *place, const struct op_group *group);
struct op_error *op_annotation_finish(struct op_annotation *annotation);

/** Over all columns. */
uint64_t op_samples_in(const struct op_annotation *annotation, const uint64_t *counts);
/** The larger first, by the first column in which they differ. */
int op_compare_heat(const struct op_annotation *annotation, const uint64_t *a, const uint64_t *b);
/** `usual`, unless the function is of the vdso, whose debug data has another remedy. */
enum op_flaw op_flaw_without_debug_data(const struct op_annotation *annotation,
					const struct op_hot_function *hot, enum op_flaw usual);
enum op_flaw op_flaw_without_file(const struct op_profile_image *image);
/** The line that a function starts on. `scopes` is scratch. */
struct op_error *op_find_start(const struct op_annotation *annotation,
			       const struct op_hot_function *hot, struct op_scopes *scopes,
			       struct op_source_line *ret);
/** When the function's binary was built; 0 if that is unknown. */
uint64_t op_build_time(const struct op_annotation *annotation, const struct op_hot_function *hot);
