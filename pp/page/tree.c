// The page's one tree of stacks: the root, then an owner, then frames.
#include "pp/page/side.h"

struct grower {
	struct op_page *page;
	struct op_id_map children; // By parent and frame.
	// By the set's node: under which owner's node it was last met, and as which node.
	struct op_u32s tops, ids;
	struct op_u32s path;
};

static void grower_release(struct grower *grower)
{
	op_id_map_release(&grower->children);
	op_u32s_release(&grower->tops);
	op_u32s_release(&grower->ids);
	op_u32s_release(&grower->path);
}

// Moves *node down to its child. What the page leaves out has the root's frame.
static bool descend(struct grower *grower, uint32_t frame, uint32_t *node)
{
	return frame == OP_PAGE_ROOT ||
	       op_descend(&grower->page->nodes, &grower->children, frame, node);
}

static bool node_for(struct grower *grower, const struct op_page_side *side,
		     const struct op_sample *sample, uint32_t *ret)
{
	const struct op_node *nodes = side->set.nodes.items;
	uint32_t top = OP_PAGE_ROOT, node = sample->node;
	if (!descend(grower, side->owners.items[sample->owner], &top))
		return false;
	for (; node != OP_NO_FRAME && grower->tops.items[node] != top; node = nodes[node].parent)
		if (!op_u32s_push(&grower->path, node))
			return false;
	*ret = node == OP_NO_FRAME ? top : grower->ids.items[node];
	while (grower->path.count) {
		node = grower->path.items[--grower->path.count];
		if (!descend(grower, side->frames.items[nodes[node].frame], ret))
			return false;
		grower->tops.items[node] = top;
		grower->ids.items[node] = *ret;
	}
	return true;
}

static bool add_side(struct grower *grower, const struct op_page_side *side)
{
	grower->tops.count = 0;
	if (!op_u32s_extend(&grower->tops, side->set.nodes.count) ||
	    !op_u32s_extend(&grower->ids, side->set.nodes.count))
		return false;
	for (size_t i = 0; i < side->set.list.count; i++) {
		const struct op_sample *sample = &side->set.list.items[i];
		struct op_page_sample added = { .context = side->contexts.items[i] - 1,
						.weight = op_amount_of(side->input->profile,
								       sample) };
		if (side->contexts.items[i] &&
		    (!node_for(grower, side, sample, &added.node) ||
		     !op_page_samples_push(&grower->page->samples, added)))
			return false;
	}
	return true;
}

// In preorder, a tree's shape takes few bits, and all that is below a node is one range.
static bool put_in_preorder(struct op_page *page)
{
	OP_SCOPED(op_nodes) old = page->nodes;
	OP_SCOPED(op_u32s) places = { 0 };
	OP_SCOPED(op_u32s) room = { 0 }; // First the size of a subtree, then its next free place.
	page->nodes = (struct op_nodes){ 0 };
	if (!op_nodes_extend(&page->nodes, old.count) || !op_u32s_extend(&places, old.count) ||
	    !op_u32s_extend(&room, old.count))
		return false;
	for (size_t node = old.count - 1; node; node--)
		room.items[old.items[node].parent] += ++room.items[node];
	room.items[OP_PAGE_ROOT] = 1;
	for (size_t node = 1; node < old.count; node++) {
		uint32_t parent = old.items[node].parent, place = room.items[parent];
		room.items[parent] += room.items[node];
		room.items[node] = place + 1;
		places.items[node] = place;
		page->nodes.items[place] =
			(struct op_node){ places.items[parent], old.items[node].frame };
	}
	OP_VECTOR_FOR_EACH(sample, &page->samples)
		sample->node = places.items[sample->node];
	return true;
}

static int compare_samples(const void *left, const void *right)
{
	const struct op_page_sample *a = left, *b = right;
	return OP_COMPARE(op_pack(a->node, a->context), op_pack(b->node, b->context));
}

static void merge_samples(struct op_page_samples *samples)
{
	size_t kept = 0;
	op_page_samples_sort(samples, compare_samples);
	OP_VECTOR_FOR_EACH(sample, samples) {
		if (kept && !compare_samples(sample, &samples->items[kept - 1]))
			samples->items[kept - 1].weight += sample->weight;
		else
			samples->items[kept++] = *sample;
	}
	samples->count = kept;
}

struct op_error *op_page_add_tree(struct op_page *page, const struct op_page_sides *sides)
{
	OP_SCOPED(grower) grower = { .page = page };
	OP_TRY_ALLOC(op_nodes_push(&page->nodes, (struct op_node){ 0 }));
	for (size_t i = 0; i < sides->count; i++)
		OP_TRY_ALLOC(add_side(&grower, &sides->items[i]));
	OP_TRY_ALLOC(put_in_preorder(page));
	merge_samples(&page->samples);
	return NULL;
}
