#include "pp/page/heat.h"

#define MOST_FUNCTIONS 400
#define MOST_BYTES 500000
#define BYTES_WITH_NO_SYMBOL 60000 // A guess, as all such code of an image is one function.
#define ALL_OF_AN_EVENT 1e12
#define CALLERS_DISCOUNT 20 // A sample heats its own function this much more than its callers.

struct candidate {
	uint32_t function;
	uint64_t own, within;
};
OP_DEFINE_VECTOR(candidates, struct candidate)

void op_heat_release(struct op_heat *heat)
{
	op_u32s_release(&heat->functions);
	op_u32s_release(&heat->starts);
	op_hot_frames_release(&heat->frames);
}

// Each event weighs the same, whatever its unit. Recursion counts a sample many times.
static bool measure(const struct op_page_side *side, struct candidates *candidates,
		    struct op_u64s *by_frame)
{
	const struct op_sample_set *set = &side->set;
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_SCOPED(op_u64s) by_node = { 0 };
	if (!op_u64s_extend(&totals, side->input->profile->events.count) ||
	    !op_u64s_extend(&by_node, set->nodes.count) ||
	    !op_u64s_extend(by_frame, set->frames.count) ||
	    !candidates_extend(candidates, set->functions.count))
		return false;
	OP_VECTOR_FOR_EACH(sample, &set->list)
		totals.items[sample->event] += sample->amount.count;
	OP_VECTOR_FOR_EACH(sample, &set->list) {
		if (sample->node == OP_NO_FRAME)
			continue;
		uint64_t share = ALL_OF_AN_EVENT / 100 *
				 op_percent(sample->amount.count, totals.items[sample->event]);
		by_node.items[sample->node] += share;
		candidates->items[op_sample_frame_at(set, sample->node)->function].own += share;
	}
	for (size_t node = set->nodes.count - 1; node; node--) {
		by_node.items[set->nodes.items[node].parent] += by_node.items[node];
		by_frame->items[set->nodes.items[node].frame] += by_node.items[node];
		candidates->items[op_sample_frame_at(set, node)->function].within +=
			by_node.items[node];
	}
	for (size_t i = 0; i < candidates->count; i++)
		candidates->items[i].function = i;
	return true;
}

static uint64_t heat_of(const struct candidate *candidate)
{
	return candidate->own +
	       OP_MIN(candidate->within, (uint64_t)ALL_OF_AN_EVENT) / CALLERS_DISCOUNT;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return OP_COMPARE(heat_of(b), heat_of(a)) ?: OP_COMPARE(a->function, b->function);
}

static bool add_frames(struct op_heat *heat, const struct op_sample_set *set,
		       const struct op_u64s *by_frame)
{
	for (size_t i = 0; i < heat->functions.count; i++) {
		if (!op_u32s_push(&heat->starts, heat->frames.count))
			return false;
		for (size_t frame = 0; frame < set->frames.count; frame++)
			if (set->frames.items[frame].function == heat->functions.items[i] &&
			    !op_hot_frames_push(
				    &heat->frames,
				    (struct op_hot_frame){ frame, by_frame->items[frame] }))
				return false;
	}
	return op_u32s_push(&heat->starts, heat->frames.count);
}

struct op_error *op_find_heat(struct op_heat *heat, struct op_page *page,
			      const struct op_page_side *side)
{
	OP_SCOPED(candidates) candidates = { 0 };
	OP_SCOPED(op_u64s) by_frame = { 0 };
	OP_SCOPED(op_u32s) is_listed = { 0 }; // Generated code may have many compilations.
	OP_TRY_ALLOC(measure(side, &candidates, &by_frame) &&
		     op_u32s_extend(&is_listed, page->functions.count));
	candidates_sort(&candidates, compare_candidates);
	uint64_t bytes = 0;
	OP_VECTOR_FOR_EACH(candidate, &candidates) {
		const struct op_function *whole =
			&side->set.functions.items[candidate->function].whole;
		uint32_t id = side->functions.items[candidate->function];
		struct op_image_symbols *symbols;
		if (page->functions.items[id].kind == OP_PAGE_HEADING || is_listed.items[id])
			continue;
		OP_TRY(op_resolve_image(side->input->resolver, whole->image, &symbols));
		uint64_t size = !symbols->files.code && !symbols->jit ? 0 :
				whole->gap			      ? BYTES_WITH_NO_SYMBOL :
									whole->size;
		if (size > MOST_BYTES - bytes)
			continue;
		bytes += size;
		is_listed.items[id] = true;
		OP_TRY_ALLOC(op_u32s_push(&heat->functions, candidate->function) &&
			     op_page_listings_push(&page->listings,
						   (struct op_page_listing){ .function = id }));
		if (heat->functions.count == MOST_FUNCTIONS)
			break;
	}
	OP_TRY_ALLOC(add_frames(heat, &side->set, &by_frame));
	return NULL;
}
