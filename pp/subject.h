// What a report tool works on: the samples that a spec selects, and the means to name them.
#pragma once

#include "pp/options.h"
#include "pp/profile/name_filter.h"

struct op_subject_request {
	const struct op_shared_options *options;
	const char *role;	  // As for op_sessions_find().
	struct op_query query;	  // Its spec and root, and what the options say, are filled in.
	struct op_naming naming;  // Its demangling is the options'.
	const char *needs_stacks; // The option that is of no use without them; or NULL.
	bool wants_boot;	  // Only the segments of one.
	bool omits_caveats;
};

/** A zeroed one is empty. It must not move once it is open. */
struct op_subject {
	struct op_spec spec;
	struct op_sessions sessions;
	struct op_profile profile; // With its columns.
	struct op_search search;
	struct op_resolver *resolver;
	struct op_name_filter names; // For -i and -e, which it is up to the tool to apply.
};

/** `words` are one profile's spec. The options and the notices must outlive the subject. */
struct op_error *op_subject_open(struct op_subject *subject,
				 const struct op_subject_request *request,
				 const struct op_strings *words, const struct op_notices *notices);
void op_subject_release(struct op_subject *subject);
/** Ask no server about images with less than this percentage of the samples in every column. */
struct op_error *op_subject_fetch_only_above(struct op_subject *subject, double threshold);
