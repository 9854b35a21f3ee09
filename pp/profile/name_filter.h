// Chooses functions by the names given to --include-symbols and --exclude-symbols.
#pragma once

#include "pp/symbols/resolver.h"

enum op_verdict {
	OP_KEPT = 1,
	OP_NOT_INCLUDED,
	OP_EXCLUDED,
};

struct op_typed_name {
	const char *text;
	bool excludes, has_matched;
};
OP_DEFINE_VECTOR(op_typed_names, struct op_typed_name)

struct op_name_filter {
	struct op_resolver *resolver;
	struct op_typed_names names;
	bool has_inclusions, has_kept;
	struct op_u32s verdicts; // By function; 0 until it is judged.
};

/** All three are borrowed. */
struct op_error *op_name_filter_init(struct op_name_filter *filter, struct op_resolver *resolver,
				     const struct op_strings *included,
				     const struct op_strings *excluded);
void op_name_filter_release(struct op_name_filter *filter);

struct op_error *op_judge_function(struct op_name_filter *filter, uint32_t function,
				   enum op_verdict *ret);
/** Drop the samples whose own function is not kept. */
struct op_error *op_filter_samples(struct op_name_filter *filter, struct op_profile *profile);
/** Count what `other`, with the same names, has matched in another profile. */
void op_name_filter_add_matches(struct op_name_filter *filter, const struct op_name_filter *other);
/** Once all is judged. A name that matched nothing is a warning; that nothing is left, an error. */
struct op_error *op_name_filter_check(const struct op_name_filter *filter,
				      const struct op_notices *notices);
