// The page's functions. In a comparison, those that pair up are one.
#include <assert.h>

#include "pp/page/side.h"
#include "pp/profile/pairing.h"

struct namer {
	struct op_page *page;
	struct op_id_map ids; // By key; optional.
	struct op_graph graphs[OP_SIDES];
	struct op_pairing pairing;
	struct op_id_map programs; // The builds that are some task's executable.
};

static void namer_release(struct namer *namer)
{
	op_id_map_release(&namer->ids);
	for (size_t side = 0; side < OP_SIDES; side++)
		op_graph_release(&namer->graphs[side]);
	op_pairing_release(&namer->pairing);
	op_id_map_release(&namer->programs);
}

// The pairing takes its builds from symbols, so each function and each owner is in one.
static struct op_error *pair_images(struct namer *namer, const struct op_page_sides *sides)
{
	for (size_t i = 0; i < OP_SIDES; i++) {
		const struct op_page_side *side = &sides->items[i];
		struct op_graph *graph = &namer->graphs[i];
		uint32_t index;
		*graph = op_graph_for(side->input, 1);
		OP_VECTOR_FOR_EACH(function, &side->set.functions)
			if (function->whole.build)
				OP_TRY(op_graph_symbol_for(graph, 0, function->id, &index));
		for (size_t owner = 0; graph->symbols.count && owner < side->owners.count; owner++)
			OP_TRY(op_graph_symbol_for(graph, owner, graph->symbols.items[0].function,
						   &index));
	}
	return op_pair_images(&namer->pairing, namer->graphs);
}

static uint64_t number_of(const struct namer *namer, const struct op_profile *profile, size_t side,
			  const struct op_build *build)
{
	assert(namer->pairing.numbers[side].items);
	return namer->pairing.numbers[side].items[build - profile->builds.items];
}

static bool intern(struct namer *namer, uint64_t key, struct op_page_function added, uint32_t *ret)
{
	struct op_page *page = namer->page;
	uint32_t *known = op_id_map_insert(&namer->ids, key);
	if (known && !*known) {
		struct op_page_frame frame = { .function = page->functions.count };
		added.name = op_strings_keep(&page->strings, added.name);
		if (!added.name || !op_page_functions_push(&page->functions, added) ||
		    !op_page_frames_push(&page->frames, frame))
			return false;
		*known = page->functions.count;
	}
	*ret = known ? *known - 1 : 0;
	return known;
}

static bool add_heading(struct namer *namer, uint64_t key, const char *name, uint32_t *ret)
{
	return intern(namer, ~key, (struct op_page_function){ name, "", OP_PAGE_HEADING }, ret);
}

static enum op_page_kind kind_of(const struct namer *namer, const struct op_profile_image *image,
				 const struct op_sample_function *function)
{
	if (function->is_kernel)
		return OP_PAGE_KERNEL;
	if (image->info.kind == OP_IMAGE_JIT_FUNCTION || image->info.kind == OP_IMAGE_ANONYMOUS)
		return OP_PAGE_GENERATED;
	return image->origin == OP_FROM_FOLDED ||
			       op_id_map_find(&namer->programs, (uintptr_t)function->whole.build) ?
		       OP_PAGE_PROGRAM :
		       OP_PAGE_LIBRARY;
}

static bool add_function(struct namer *namer, const struct op_profile *profile, size_t side,
			 const struct op_sample_function *function, uint32_t *ret)
{
	const struct op_function *whole = &function->whole;
	*ret = OP_PAGE_ROOT;
	if (!whole->build)
		return !namer->page->has_stacks ||
		       add_heading(namer, op_hash_string(function->name) + 1, function->name, ret);
	const struct op_profile_image *image = &profile->images.items[whole->image];
	// An interrupt's root is its application too, and is not said twice.
	if (op_image_is_interrupt(&image->info))
		return true;
	bool is_bare = image->origin == OP_FROM_FOLDED;
	struct op_page_function added = { function->name, is_bare ? "" : whole->build->name,
					  kind_of(namer, image, function) };
	uint64_t key = op_hash_pair(function->id, 1);
	if (namer->page->is_comparison) {
		OP_AUTO_FREE char *name = op_pairing_name(whole->symbol);
		if (!name)
			return false;
		key = op_hash_pair(is_bare ? added.kind :
					     number_of(namer, profile, side, whole->build) << 3,
				   op_hash_string(name));
	} else if (image->jit_function) {
		key = op_hash_pair(image->build, op_hash_string(whole->symbol));
	}
	return intern(namer, key, added, ret);
}

static bool add_side(struct namer *namer, struct op_page_side *side, size_t index)
{
	const struct op_profile *profile = side->input->profile;
	for (size_t i = 0; i < side->owners.count; i++) {
		const struct op_owner *owner = &side->input->owners->list.items[i];
		if (!add_heading(namer,
				 namer->page->is_comparison ?
					 number_of(namer, profile, index, owner->build) :
					 op_hash_string(owner->name),
				 owner->name, &side->owners.items[i]))
			return false;
	}
	OP_VECTOR_FOR_EACH(task, &profile->tasks)
		if (!op_id_map_insert(&namer->programs,
				      (uintptr_t)&profile->builds
					      .items[op_profile_build(profile, task->executable)]))
			return false;
	OP_VECTOR_FOR_EACH(function, &side->set.functions) {
		uint32_t id;
		if (!add_function(namer, profile, index, function, &id) ||
		    !op_u32s_push(&side->functions, id))
			return false;
	}
	OP_VECTOR_FOR_EACH(frame, &side->set.frames)
		if (!op_u32s_push(&side->frames, side->functions.items[frame->function]))
			return false;
	return true;
}

struct op_error *op_page_add_functions(struct op_page *page, struct op_page_sides *sides)
{
	OP_SCOPED(namer) namer = { .page = page };
	uint32_t root;
	OP_TRY_ALLOC(add_heading(&namer, 0, "all", &root));
	for (size_t i = 0; i < sides->count; i++)
		OP_TRY_ALLOC(op_u32s_extend(&sides->items[i].owners,
					    sides->items[i].input->owners->list.count));
	if (page->is_comparison)
		OP_TRY(pair_images(&namer, sides));
	for (size_t i = 0; i < sides->count; i++)
		OP_TRY_ALLOC(add_side(&namer, &sides->items[i], i));
	return NULL;
}
