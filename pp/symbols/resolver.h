// Names the frames of a profile. Each distinct one is resolved once, and an image's files are
// opened only when a frame needs them.
#pragma once

#include "pp/symbols/image_symbols.h"

/** A symbol, or all of a build's code that has none. */
struct op_function {
	const char *name; // With no symbol, the build's path.
	enum op_gap gap;
	const struct op_build *build;
	uint32_t image;
	uint64_t address, size;

	// Filled by op_locate_function().
	bool is_located;
	const char *file; // NULL if unknown.
	unsigned int line;
};

struct op_resolver;

/** The profile and the search must outlive it. */
struct op_error *op_resolver_new(const struct op_profile *profile, const struct op_search *search,
				 bool demangle, struct op_resolver **ret);
void op_resolver_free(struct op_resolver *resolver); // Accepts NULL.
OP_DEFINE_AUTO(op_resolver)

/** The function of the frame at a node of the profile's stacks. */
struct op_error *op_resolve(struct op_resolver *resolver, uint32_t node, uint32_t *ret);
/** The node of its caller, or a root. That is its parent, unless that frame was no call. */
struct op_error *op_resolve_caller(struct op_resolver *resolver, uint32_t node, uint32_t *ret);
/** The pointer lasts until the next op_resolve(); the strings, as long as the resolver. */
const struct op_function *op_function_at(const struct op_resolver *resolver, uint32_t function);
/** Find the file and line at which the function starts. */
struct op_error *op_locate_function(struct op_resolver *resolver, uint32_t function);
