#include "pp/profile/thinning.h"

#define NODES_FOR_A_STACK 4

// The same data must give the same report.
static uint64_t draw(uint64_t *state, uint64_t bound)
{
	*state += UINT64_C(0x9e3779b97f4a7c15);
	return op_hash_u64(op_hash_u64(*state)) % bound;
}

static struct op_group_key without_callers(const struct op_profile *profile,
					   struct op_group_key key)
{
	key.stack = op_node_at(&profile->stacks.nodes, key.stack).frame;
	return key;
}

static struct op_error *join_rare(struct op_profile *profile, uint64_t least)
{
	struct op_groups *groups = &profile->groups;
	OP_SCOPED(op_id_map) unfilled = { 0 }; // By the rest of the key: an index, plus one.
	uint64_t random = profile->circumstances.recorded;
	for (size_t i = 0; i < groups->count; i++) {
		struct op_group *group = &groups->items[i];
		if (!group->amount.count || group->amount.count >= least)
			continue;
		struct op_group_key rest = without_callers(profile, group->key);
		uint32_t *known = op_id_map_insert(&unfilled, op_group_key_hash(rest));
		OP_TRY_ALLOC(known);
		struct op_group *other = *known ? &groups->items[*known - 1] : NULL;
		if (!other || other->amount.count >= least ||
		    !op_group_key_equal(without_callers(profile, other->key), rest)) {
			*known = i + 1;
			continue;
		}
		other->amount.count += group->amount.count;
		other->amount.weight += group->amount.weight;
		if (draw(&random, other->amount.count) < group->amount.count)
			other->key.stack = group->key.stack;
		group->amount.count = 0;
	}
	op_groups_compact(groups);
	return NULL;
}

static struct op_error *drop_unused_nodes(struct op_profile *profile)
{
	struct op_stack_table *stacks = &profile->stacks;
	OP_SCOPED(op_frames) frames = stacks->frames;
	OP_SCOPED(op_nodes) nodes = stacks->nodes;
	stacks->frames = (struct op_frames){ 0 };
	stacks->nodes = (struct op_nodes){ 0 };
	op_stack_table_release(stacks);

	OP_SCOPED(op_u32s) ids = { 0 }; // By old node: first whether it is used, then its new id.
	OP_TRY_ALLOC(op_u32s_extend(&ids, OP_CUT_ROOTS + nodes.count));
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		ids.items[group->key.stack] = true;
	for (uint32_t node = ids.count - 1; !op_is_root(node); node--)
		ids.items[op_node_at(&nodes, node).parent] |= ids.items[node];
	for (uint32_t root = 0; root < OP_CUT_ROOTS; root++)
		ids.items[root] = root;
	for (size_t i = 0; i < nodes.count; i++) {
		uint32_t *id = &ids.items[OP_CUT_ROOTS + i];
		OP_TRY_ALLOC(!*id || op_stack_table_child(stacks, ids.items[nodes.items[i].parent],
							  frames.items[nodes.items[i].frame], id));
	}
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		group->key.stack = ids.items[group->key.stack];
	return NULL;
}

static size_t stack_load(const struct op_profile *profile)
{
	return OP_MAX(profile->groups.count, profile->stacks.nodes.count / NODES_FOR_A_STACK);
}

struct op_error *op_thin_stacks(struct op_grouper *grouper)
{
	struct op_profile *profile = grouper->profile;
	size_t most = profile->query.most_stacks;
	// Where there are too many distinct addresses, thinning again at once would gain nothing.
	if (!most || !(profile->query.grouping & OP_BY_CALLERS) || profile->arcs.count ||
	    stack_load(profile) <= OP_MAX(most, grouper->thinned_to / 2 * 3))
		return NULL;
	uint64_t total = 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		total += group->amount.count;
	profile->thinned_below = OP_MAX(total / (most / 8 + 1), 2);
	op_id_map_release(&grouper->groups);
	OP_TRY(join_rare(profile, profile->thinned_below));
	OP_TRY(drop_unused_nodes(profile));
	grouper->thinned_to = stack_load(profile);
	return op_grouper_reindex(grouper);
}
