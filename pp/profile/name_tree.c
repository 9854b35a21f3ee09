#include "pp/profile/name_tree.h"

#include "pp/profile/pairing.h"

struct grower {
	const struct op_view_input *input;
	struct op_name_tree *tree;
	struct op_sample_set samples;
	const struct op_u32s *pairs; // In a comparison: the number of each build.
	struct op_u64s function_keys;
	struct op_u64s paths; // Of the samples' nodes, whatever their owner.
	struct op_u32s missing;
};

static void grower_release(struct grower *grower)
{
	op_sample_set_release(&grower->samples);
	op_u64s_release(&grower->function_keys);
	op_u64s_release(&grower->paths);
	op_u32s_release(&grower->missing);
}

void op_name_tree_release(struct op_name_tree *tree)
{
	op_name_nodes_release(&tree->nodes);
	op_id_map_release(&tree->by_path);
}

const struct op_name_node *op_name_node_at(const struct op_name_tree *tree, uint64_t path)
{
	const uint32_t *index = op_id_map_find(&tree->by_path, path);
	return index ? &tree->nodes.items[*index] : NULL;
}

static struct op_error *collect_samples(struct grower *grower)
{
	// The threshold is for whole branches, and must leave their totals alone.
	return op_collect_samples(grower->input, grower->input->options->samples, 0,
				  &grower->samples);
}

static uint64_t key_of_build(const struct grower *grower, const struct op_build *build)
{
	return op_hash_u64(grower->pairs->items[build - grower->input->profile->builds.items]);
}

static struct op_error *key_of_function(const struct grower *grower,
					const struct op_sample_function *function, uint64_t *ret)
{
	*ret = op_hash_string(function->name);
	if (grower->pairs && function->whole.gap) {
		*ret = key_of_build(grower, function->whole.build);
	} else if (grower->pairs && function->whole.build) {
		OP_AUTO_FREE char *name = op_pairing_name(function->whole.symbol);
		OP_TRY_ALLOC(name);
		*ret = op_hash_string(name);
	}
	*ret = op_hash_pair(*ret, function->is_kernel);
	return NULL;
}

static struct op_error *hash_paths(struct grower *grower)
{
	const struct op_sample_set *set = &grower->samples;
	OP_TRY_ALLOC(op_u64s_extend(&grower->function_keys, set->functions.count) &&
		     op_u64s_extend(&grower->paths, set->nodes.count));
	for (size_t i = 0; i < set->functions.count; i++)
		OP_TRY(key_of_function(grower, &set->functions.items[i],
				       &grower->function_keys.items[i]));
	for (uint32_t node = OP_NO_FRAME + 1; node < set->nodes.count; node++)
		grower->paths.items[node] = op_hash_pair(
			grower->paths.items[set->nodes.items[node].parent],
			grower->function_keys.items[op_sample_frame_at(set, node)->function]);
	return NULL;
}

static enum op_box_kind kind_of(const struct grower *grower, const struct op_sample *sample,
				const struct op_sample_function *function)
{
	const struct op_profile *profile = grower->input->profile;
	if (!function->whole.build)
		return OP_BOX_HEADING;
	const struct op_profile_image *image = &profile->images.items[function->whole.image];
	if (function->is_kernel ||
	    (image->origin == OP_FROM_FOLDED && op_ends_with(function->name, "_[k]")))
		return OP_BOX_KERNEL;
	if (image->info.kind == OP_IMAGE_ANONYMOUS || image->info.kind == OP_IMAGE_JIT_FUNCTION)
		return OP_BOX_GENERATED;
	uint32_t executable = profile->tasks.items[sample->task].executable;
	return image->origin == OP_FROM_FOLDED ||
			       image->build == op_profile_build(profile, executable) ?
		       OP_BOX_PROGRAM :
		       OP_BOX_LIBRARY;
}

// Moves *parent down to the new node.
static bool add_node(struct op_name_tree *tree, struct op_name_node node, uint32_t *parent)
{
	if (tree->nodes.count) {
		node.parent = *parent;
		node.depth = tree->nodes.items[*parent].depth + 1;
		tree->nodes.items[*parent].children++;
	}
	*parent = tree->nodes.count;
	return op_id_map_put(&tree->by_path, node.path, *parent) &&
	       op_name_nodes_push(&tree->nodes, node);
}

static struct op_error *add_sample(struct grower *grower, const struct op_sample *sample)
{
	const struct op_sample_set *set = &grower->samples;
	const struct op_owner *owner = &grower->input->owners->list.items[sample->owner];
	const char *owner_name = grower->input->options->long_names ? owner->path : owner->name;
	uint64_t owner_key =
		grower->pairs ? key_of_build(grower, owner->build) : op_hash_string(owner_name);
	struct op_name_tree *tree = grower->tree;
	uint32_t at = OP_TREE_ROOT;
	for (uint32_t node = sample->node;; node = set->nodes.items[node].parent) {
		const uint32_t *known = op_id_map_find(
			&tree->by_path, op_hash_pair(owner_key, grower->paths.items[node]));
		at = known ? *known : at;
		OP_TRY_ALLOC(known || op_u32s_push(&grower->missing, node));
		if (known || node == OP_NO_FRAME)
			break;
	}
	while (grower->missing.count) {
		uint32_t node = grower->missing.items[--grower->missing.count];
		struct op_name_node added = { op_hash_pair(owner_key, grower->paths.items[node]),
					      owner_name, .kind = OP_BOX_HEADING };
		if (node != OP_NO_FRAME) {
			const struct op_sample_function *function =
				&set->functions.items[op_sample_frame_at(set, node)->function];
			added.name = function->name;
			added.kind = kind_of(grower, sample, function);
		}
		OP_TRY_ALLOC(add_node(tree, added, &at));
	}
	tree->nodes.items[at].count += sample->amount.count;
	tree->nodes.items[at].own_weight += op_amount_of(grower->input->profile, sample);
	return NULL;
}

static struct op_error *grow(struct grower *grower, struct op_strings *strings)
{
	struct op_sample_set *set = &grower->samples;
	struct op_name_nodes *nodes = &grower->tree->nodes;
	uint32_t root = OP_TREE_ROOT;
	OP_TRY(hash_paths(grower));
	// The samples' own copy of such a name goes with them.
	OP_VECTOR_FOR_EACH(function, &set->functions)
		if (function->whole.gap)
			OP_TRY_ALLOC(function->name = op_strings_keep(strings, function->name));
	OP_TRY_ALLOC(add_node(grower->tree, (struct op_name_node){ .name = "all" }, &root));
	OP_VECTOR_FOR_EACH(sample, &set->list)
		OP_TRY(add_sample(grower, sample));
	for (size_t index = nodes->count; index--;) {
		struct op_name_node *node = &nodes->items[index];
		node->weight += node->own_weight;
		if (index == OP_TREE_ROOT)
			break;
		nodes->items[node->parent].count += node->count;
		nodes->items[node->parent].weight += node->weight;
	}
	return NULL;
}

// Pairing looks only at which builds a graph uses, so any owner may go with any function.
static struct op_error *list_builds(const struct grower *grower, struct op_graph *graph)
{
	const struct op_sample_set *set = &grower->samples;
	uint32_t symbol;
	*graph = op_graph_for(grower->input, 1);
	if (!set->list.count)
		return NULL;
	for (uint32_t owner = 0; owner < grower->input->owners->list.count; owner++)
		OP_TRY(op_graph_symbol_for(graph, owner, 0, &symbol));
	OP_VECTOR_FOR_EACH(function, &set->functions)
		if (function->whole.gap)
			OP_TRY(op_graph_symbol_for(graph, 0, function->id, &symbol));
	return NULL;
}

static struct op_error *pair_builds(const struct grower *before, const struct grower *after,
				    struct op_pairing *pairing)
{
	OP_SCOPED(op_graph) first = { 0 };
	OP_SCOPED(op_graph) second = { 0 };
	OP_TRY(list_builds(before, &first));
	OP_TRY(list_builds(after, &second));
	return op_pair_images(pairing, (struct op_graph[]){ first, second });
}

struct op_error *op_grow_name_trees(struct op_name_tree trees[OP_SIDES],
				    const struct op_view_input *input, struct op_strings *strings)
{
	OP_SCOPED(op_pairing) pairing = { 0 };
	OP_SCOPED(grower) before = { .input = input->baseline, .tree = &trees[OP_BEFORE] };
	OP_SCOPED(grower) after = { .input = input, .tree = &trees[OP_AFTER] };
	OP_TRY(collect_samples(&after));
	if (input->baseline) {
		OP_TRY(collect_samples(&before));
		OP_TRY(pair_builds(&before, &after, &pairing));
		before.pairs = &pairing.numbers[OP_BEFORE];
		after.pairs = &pairing.numbers[OP_AFTER];
		OP_TRY(grow(&before, strings));
	}
	return grow(&after, strings);
}
