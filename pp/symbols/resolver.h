// Names the frames of a profile. Each distinct one is resolved once, and an image's files are
// opened only when a frame needs them.
#pragma once

#include "pp/symbols/demangle.h"
#include "pp/symbols/image_symbols.h"

/** A symbol, a function that was inlined, or all of a build's code that has no symbol. */
struct op_function {
	const char *name;   // With no symbol, the build's path.
	const char *symbol; // As the file has it; with no symbol, "".
	enum op_gap gap;
	const struct op_build *build;
	uint32_t image;
	uint64_t address, size; // Both 0 for one that is only ever inlined.

	bool is_located; // By op_locate_function().
	struct op_source_line start;
};

/** A position in a function. A frame has several where functions are inlined. */
struct op_place {
	uint32_t function;
	uint32_t outer; // The place that its function is inlined at, plus one.
	struct op_frame frame;

	bool is_located; // By op_locate_place().
	struct op_source_line line;
};

enum op_inlining {
	OP_INLINED_IN_PLACE,  // Inlined code counts for the symbol that holds it, on its own line.
	OP_INLINED_AT_CALL,   // The same, on the line of the outermost call.
	OP_INLINED_AS_FRAMES, // It counts for the function that was inlined.
};

struct op_naming {
	enum op_demangling demangling;
	enum op_inlining inlining;
	bool joins_clones; // All that two builds would pair up by name is one function, with no
			   // suffix.
	bool splits_compilations; // Otherwise JIT functions of one name are one.
};

struct op_resolver;

/** The profile and the search must outlive it. */
struct op_error *op_resolver_new(const struct op_profile *profile, const struct op_search *search,
				 struct op_naming naming, struct op_resolver **ret);
void op_resolver_free(struct op_resolver *resolver); // Accepts NULL.
OP_DEFINE_AUTO(op_resolver)

/** The innermost place of the frame at a node of the profile's stacks. */
struct op_error *op_resolve(struct op_resolver *resolver, uint32_t node, uint32_t *ret);
/** The node, or the root, that op_resolve_stack() takes after `node`, which is resolved. */
struct op_error *op_resolve_caller(struct op_resolver *resolver, uint32_t node, uint32_t *ret);
/** Replace `places` by those of the stack that ends at `node`, innermost first. */
struct op_error *op_resolve_stack(struct op_resolver *resolver, uint32_t node,
				  struct op_u32s *places);
struct op_error *op_resolve_image(struct op_resolver *resolver, uint32_t image,
				  struct op_image_symbols **ret);

// These pointers last until more is resolved; the strings, as long as the resolver.
const struct op_place *op_place_at(const struct op_resolver *resolver, uint32_t place);
const struct op_function *op_function_at(const struct op_resolver *resolver, uint32_t function);
size_t op_function_count(const struct op_resolver *resolver);

static inline const struct op_function *op_function_of(const struct op_resolver *resolver,
						       uint32_t place)
{
	return op_function_at(resolver, op_place_at(resolver, place)->function);
}

struct op_error *op_locate_function(struct op_resolver *resolver, uint32_t function);
struct op_error *op_locate_place(struct op_resolver *resolver, uint32_t place);
/** The line of any address of an image, by the resolver's rule for inlined code. */
struct op_error *op_locate_address(struct op_resolver *resolver, uint32_t image, uint64_t address,
				   struct op_source_line *ret);
/** The frame's own address, as objdump has it; where there is no file, its offset. */
struct op_error *op_frame_vma(struct op_resolver *resolver, struct op_frame frame, uint64_t *ret);
struct op_error *op_function_vma(struct op_resolver *resolver, uint32_t function, uint64_t *ret);
