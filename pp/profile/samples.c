// Each node of the profile's stacks is translated once, so the depth of a stack costs nothing.
#include "pp/profile/samples.h"

#include "pp/profile/views.h"

// Ids in maps and vectors are stored plus one.
struct collector {
	const struct op_view_input *input;
	struct op_sample_request request;
	struct op_sample_set *set;
	struct op_name_map names[2]; // Functions: of user code, and of the kernel's.
	struct op_u32s function_ids; // By the resolver's.
	struct op_u32s frame_ids;    // By place.
	struct op_u32s plain_frames; // By function, where addresses are left out.
	struct op_u32s node_ids;     // By the profile's.
	struct op_id_map children;   // By parent and frame.
	struct op_id_map sample_ids; // By hash, or the next free number.
	struct op_u32s path, places;
	uint32_t cut_node;
};

static void collector_release(struct collector *collector)
{
	op_name_map_release(&collector->names[0]);
	op_name_map_release(&collector->names[1]);
	op_u32s_release(&collector->function_ids);
	op_u32s_release(&collector->frame_ids);
	op_u32s_release(&collector->plain_frames);
	op_u32s_release(&collector->node_ids);
	op_id_map_release(&collector->children);
	op_id_map_release(&collector->sample_ids);
	op_u32s_release(&collector->path);
	op_u32s_release(&collector->places);
}

void op_sample_set_release(struct op_sample_set *set)
{
	op_sample_functions_release(&set->functions);
	op_sample_frames_release(&set->frames);
	op_nodes_release(&set->nodes);
	op_samples_release(&set->list);
	op_code_starts_release(&set->code_starts);
	op_strings_release(&set->strings);
}

void op_query_for_samples(struct op_query *query, const struct op_sample_request *request)
{
	query->grouping |= OP_BY_EVENT | OP_BY_TASK | OP_BY_STATE | OP_BY_CALLERS |
			   (request->step ? OP_BY_STEP : 0);
	query->clock_step = request->step;
	query->omits_threads = false;
	if (request->with_waits && query->waits == OP_WAITS_IF_NAMED)
		query->waits = OP_WAITS_TOO;
	if (request->is_exact)
		query->most_stacks = 0;
}

static struct op_error *add_function(struct collector *collector, struct op_sample_function added,
				     uint32_t *ret)
{
	struct op_sample_functions *functions = &collector->set->functions;
	uint32_t unknown = 0, *known = &unknown;
	if (collector->request.detail == OP_DETAIL_NAMES)
		OP_TRY_ALLOC(
			known = op_name_map_insert(&collector->names[added.is_kernel], added.name));
	OP_TRY_ALLOC(*known || op_sample_functions_push(functions, added));
	*known = *known ? *known : functions->count;
	*ret = *known - 1;
	return NULL;
}

static const char *name_in_brackets(struct op_strings *strings, const char *path)
{
	OP_AUTO_FREE char *name =
		*path == '[' ? strdup(path) : op_format("[%s]", op_base_name(path));
	return name ? op_strings_keep(strings, name) : NULL;
}

static struct op_error *function_for(struct collector *collector, uint32_t id, uint32_t *ret)
{
	OP_TRY_ALLOC(op_u32s_extend(&collector->function_ids, id + 1));
	if (!collector->function_ids.items[id]) {
		const struct op_function *function = op_function_at(collector->input->resolver, id);
		const struct op_image_info *image =
			&collector->input->profile->images.items[function->image].info;
		struct op_sample_function added = { function->name, op_image_is_kernel(image->kind),
						    id, *function };
		if (function->gap)
			OP_TRY_ALLOC(added.name = name_in_brackets(&collector->set->strings,
								   image->path));
		OP_TRY(add_function(collector, added, ret));
		collector->function_ids.items[id] = *ret + 1;
	}
	*ret = collector->function_ids.items[id] - 1;
	return NULL;
}

static struct op_error *plain_frame_for(struct collector *collector, uint32_t function,
					uint32_t *ret)
{
	struct op_sample_frames *frames = &collector->set->frames;
	OP_TRY_ALLOC(op_u32s_extend(&collector->plain_frames, function + 1));
	uint32_t *known = &collector->plain_frames.items[function];
	OP_TRY_ALLOC(*known || op_sample_frames_push(
				       frames, (struct op_sample_frame){ .function = function }));
	*known = *known ? *known : frames->count;
	*ret = *known - 1;
	return NULL;
}

static struct op_error *add_frame(struct collector *collector, uint32_t id, uint32_t *ret)
{
	struct op_resolver *resolver = collector->input->resolver;
	struct op_sample_frame frame = { 0 };
	OP_TRY(function_for(collector, op_place_at(resolver, id)->function, &frame.function));
	if (collector->request.detail != OP_DETAIL_ADDRESSES)
		return plain_frame_for(collector, frame.function, ret);
	if (collector->request.has_lines)
		OP_TRY(op_locate_place(resolver, id));
	const struct op_place *place = op_place_at(resolver, id);
	frame.is_inlined = place->outer;
	collector->set->has_inlined_frames |= frame.is_inlined;
	frame.at = place->frame;
	frame.line = place->line;
	OP_TRY(op_frame_vma(resolver, frame.at, &frame.vma));
	*ret = collector->set->frames.count;
	OP_TRY_ALLOC(op_sample_frames_push(&collector->set->frames, frame));
	return NULL;
}

bool op_descend(struct op_nodes *nodes, struct op_id_map *children, uint32_t frame, uint32_t *node)
{
	// Most nodes are added right after their parent, and need no place in the map.
	uint32_t next = *node + 1;
	if (next == nodes->count && !op_nodes_push(nodes, (struct op_node){ *node, frame }))
		return false;
	if (nodes->items[next].parent == *node && nodes->items[next].frame == frame) {
		*node = next;
		return true;
	}
	uint32_t *known = op_id_map_insert(children, op_pack(*node, frame));
	if (!known || (!*known && !op_nodes_push(nodes, (struct op_node){ *node, frame })))
		return false;
	*known = *known ? *known : nodes->count;
	*node = *known - 1;
	return true;
}

static bool descend(struct collector *collector, uint32_t frame, uint32_t *node)
{
	return op_descend(&collector->set->nodes, &collector->children, frame, node);
}

static struct op_error *descend_by_places(struct collector *collector, uint32_t innermost,
					  uint32_t *node)
{
	const struct op_view_input *input = collector->input;
	const struct op_place *first = op_place_at(input->resolver, innermost);
	if (collector->request.detail != OP_DETAIL_ADDRESSES &&
	    op_image_is_interrupt(&input->profile->images.items[first->frame.image].info))
		return NULL;
	struct op_u32s *places = &collector->places;
	for (uint32_t id = innermost + 1; id; id = op_place_at(input->resolver, id - 1)->outer)
		OP_TRY_ALLOC(op_u32s_push(places, id - 1));
	OP_TRY_ALLOC(op_u32s_extend(&collector->frame_ids, innermost + 1));
	while (places->count) {
		uint32_t place = places->items[--places->count], frame;
		if (!collector->frame_ids.items[place]) {
			OP_TRY(add_frame(collector, place, &frame));
			collector->frame_ids.items[place] = frame + 1;
		}
		OP_TRY_ALLOC(descend(collector, collector->frame_ids.items[place] - 1, node));
	}
	return NULL;
}

static struct op_error *node_of_root(struct collector *collector, enum op_cut cut, uint32_t *ret)
{
	if (cut != OP_WHOLE && !collector->cut_node) {
		uint32_t function, frame;
		OP_TRY(add_function(collector, (struct op_sample_function){ .name = OP_CUT_FRAME },
				    &function));
		OP_TRY(plain_frame_for(collector, function, &frame));
		OP_TRY_ALLOC(descend(collector, frame, &collector->cut_node));
	}
	*ret = cut == OP_WHOLE ? OP_NO_FRAME : collector->cut_node;
	return NULL;
}

static struct op_error *node_for(struct collector *collector, uint32_t stack, uint32_t *ret)
{
	struct op_resolver *resolver = collector->input->resolver;
	uint32_t *ids = collector->node_ids.items, place;
	while (!op_is_root(stack) && !ids[stack]) {
		OP_TRY_ALLOC(op_u32s_push(&collector->path, stack));
		OP_TRY(op_resolve(resolver, stack, &place));
		OP_TRY(op_resolve_caller(resolver, stack, &stack));
	}
	if (op_is_root(stack))
		OP_TRY(node_of_root(collector, stack, ret));
	else
		*ret = ids[stack] - 1;
	while (collector->path.count) {
		stack = collector->path.items[--collector->path.count];
		OP_TRY(op_resolve(resolver, stack, &place));
		OP_TRY(descend_by_places(collector, place, ret));
		ids[stack] = *ret + 1;
	}
	return NULL;
}

static bool add_sample(struct collector *collector, const struct op_sample *sample)
{
	struct op_samples *list = &collector->set->list;
	const size_t key_size = offsetof(struct op_sample, state) + sizeof(sample->state);
	for (uint64_t hash = op_hash_bytes(sample, key_size);; hash++) {
		uint32_t *known = op_id_map_insert(&collector->sample_ids, hash);
		if (!known)
			return false;
		if (!*known) {
			*known = list->count + 1;
			return op_samples_push(list, *sample);
		}
		struct op_sample *sum = &list->items[*known - 1];
		if (memcmp(sum, sample, key_size) != 0)
			continue;
		sum->amount.count += sample->amount.count;
		sum->amount.weight += sample->amount.weight;
		sum->estimate += sample->estimate;
		return true;
	}
}

static struct op_error *sample_of(struct collector *collector, const struct op_group *group,
				  struct op_sample *ret)
{
	const struct op_view_input *input = collector->input;
	*ret = (struct op_sample){ .task = group->key.task,
				   .step = group->key.time,
				   .event = group->key.event,
				   .state = group->key.state,
				   .amount = group->amount,
				   .estimate = group->estimate };
	OP_TRY(node_for(collector, group->key.stack, &ret->node));
	OP_TRY_ALLOC(op_owner_of(input->owners, group,
				 op_profile_build(input->profile, group->key.application),
				 &ret->owner));
	return NULL;
}

static bool start_collector(struct collector *collector)
{
	return op_u32s_extend(&collector->node_ids,
			      OP_CUT_ROOTS + collector->input->profile->stacks.nodes.count) &&
	       op_nodes_push(&collector->set->nodes, (struct op_node){ 0 });
}

// As in folded output, the threshold is for all samples whose stacks read the same.
static struct op_error *find_rare_groups(const struct op_view_input *input, double threshold,
					 struct op_u32s *is_rare)
{
	const struct op_profile *profile = input->profile;
	OP_SCOPED(op_sample_set) named = { 0 };
	OP_SCOPED(collector) collector = { input, { .detail = OP_DETAIL_NAMES }, .set = &named };
	OP_SCOPED(op_u64s) keys = { 0 }; // By group.
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_SCOPED(op_u64_map) sums = { 0 };
	OP_TRY_ALLOC(start_collector(&collector) && op_u64s_extend(&totals, profile->events.count));
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		struct op_sample sample;
		OP_TRY(sample_of(&collector, group, &sample));
		uint64_t key =
			op_hash_pair(op_pack(sample.node, sample.event),
				     op_hash_string(input->owners->list.items[sample.owner].name));
		uint64_t *sum = op_u64_map_insert(&sums, key),
			 amount = op_amount_of(profile, &sample);
		OP_TRY_ALLOC(sum && op_u64s_push(&keys, key));
		*sum += amount;
		totals.items[sample.event] += amount;
	}
	for (size_t i = 0; i < keys.count; i++) {
		const uint64_t *sum = op_u64_map_find(&sums, keys.items[i]);
		uint64_t total = totals.items[profile->groups.items[i].key.event];
		is_rare->items[i] = sum && op_percent(*sum, total) < threshold;
	}
	return NULL;
}

static int compare_samples(const void *left, const void *right, void *context)
{
	const struct op_clock_step *steps = context;
	const struct op_sample *a = left, *b = right;
	const uint64_t keys[][2] = { { steps[a->step].start, steps[b->step].start },
				     { steps[a->step].length, steps[b->step].length },
				     { a->task, b->task },
				     { a->event, b->event },
				     { a->state, b->state },
				     { a->node, b->node } };
	for (size_t i = 0; i < OP_COUNT(keys); i++)
		if (keys[i][0] != keys[i][1])
			return OP_COMPARE(keys[i][0], keys[i][1]);
	return 0;
}

// The resolver learns more of a function as it meets its copies.
static struct op_error *finish_functions(const struct collector *collector)
{
	struct op_resolver *resolver = collector->input->resolver;
	OP_VECTOR_FOR_EACH(function, &collector->set->functions) {
		if (!function->whole.build)
			continue;
		if (collector->request.has_lines)
			OP_TRY(op_locate_function(resolver, function->id));
		function->whole = *op_function_at(resolver, function->id);
	}
	return NULL;
}

static struct op_error *find_code(const struct op_view_input *input, struct op_sample_set *set)
{
	OP_TRY_ALLOC(op_code_starts_extend(&set->code_starts, input->profile->builds.count));
	OP_VECTOR_FOR_EACH(function, &set->functions) {
		struct op_image_symbols *symbols;
		if (!function->whole.build)
			continue;
		OP_TRY(op_resolve_image(input->resolver, function->whole.image, &symbols));
		if (symbols->has_file_offsets && symbols->files.code)
			set->code_starts
				.items[op_profile_build(input->profile, function->whole.image)] =
				op_binary_code_start(symbols->files.code);
	}
	return NULL;
}

struct op_error *op_collect_samples(const struct op_view_input *input,
				    struct op_sample_request request, double threshold,
				    struct op_sample_set *set)
{
	const struct op_profile *profile = input->profile;
	if (profile->circumstances.original_files)
		return op_error_advise(
			op_error_new(ENODATA, "the original OProfile's sessions hold no stacks or "
					      "times, only pairs of caller and callee"),
			"Use opreport -l or -c, also with --format=json; or record again with "
			"operf.");
	OP_SCOPED(collector) collector = { input, request, .set = set };
	OP_SCOPED(op_u32s) is_rare = { 0 };
	OP_TRY_ALLOC(start_collector(&collector) &&
		     op_u32s_extend(&is_rare, profile->groups.count));
	if (threshold)
		OP_TRY(find_rare_groups(input, threshold, &is_rare));
	OP_COUNTING_ACTIVITY(counting, input);
	for (size_t i = 0; i < profile->groups.count; i++) {
		struct op_sample sample;
		op_activity_step(&counting);
		if (is_rare.items[i])
			continue;
		OP_TRY(sample_of(&collector, &profile->groups.items[i], &sample));
		OP_TRY_ALLOC(add_sample(&collector, &sample));
	}
	if (request.step)
		OP_SORT_WITH(&set->list, compare_samples, profile->clock_steps.list.items);
	if (request.detail == OP_DETAIL_ADDRESSES)
		OP_TRY(find_code(input, set));
	return finish_functions(&collector);
}
