#include "pp/profile/grouper.h"

#include "pp/profile/images.h"
#include "pp/profile/jit_frames.h"
#include "pp/profile/selection.h"
#include "pp/profile/waits.h"

// One segment's numbers, translated into the profile's as they come up. Those in vectors are
// stored plus one.
struct pass {
	struct op_grouper *grouper;
	struct op_profile *profile;
	const struct op_segment *segment;
	struct op_stretch *stretch;
	const char *store;
	uint32_t events[OP_MAX_EVENTS];
	uint32_t host;
	struct op_u32s images, tasks, nodes, roots;
	struct op_u32s path;
	uint64_t first_event_weight;

	// The names of generated code depend on the time.
	struct op_u32s tenths; // By node: of the step, as the stack tells it; or 0.
	uint64_t time;	       // Of the present entry.
	bool is_timeless;      // Nothing of its stack has depended on that so far.
	bool is_uncertain;     // Of the frame translated last.
};

static void pass_release(struct pass *pass)
{
	op_u32s_release(&pass->images);
	op_u32s_release(&pass->tasks);
	op_u32s_release(&pass->nodes);
	op_u32s_release(&pass->roots);
	op_u32s_release(&pass->path);
	op_u32s_release(&pass->tenths);
}

void op_grouper_release(struct op_grouper *grouper)
{
	op_id_map_release(&grouper->groups);
	op_id_map_release(&grouper->arcs);
	op_id_map_release(&grouper->tasks);
	op_id_map_release(&grouper->hosts);
}

static struct op_error *translate_image(struct pass *pass, uint32_t image, uint32_t *ret)
{
	if (!pass->images.items[image]) {
		const struct op_recording *recording = &pass->segment->header.recording;
		struct op_profile_image added = {
			.info = pass->segment->images.items[image],
			.origin = strcmp(recording->source, OP_FOLDED_SOURCE) == 0 ?
					  OP_FROM_FOLDED :
					  OP_FROM_SEGMENT,
			.store = pass->store,
			.kernel_release = recording->host.kernel_release,
			.seen_at = pass->segment->span.wall_at_end,
		};
		OP_TRY(op_profile_add_image(pass->profile, added, ret));
		pass->images.items[image] = *ret + 1;
	}
	*ret = pass->images.items[image] - 1;
	return NULL;
}

static struct op_error *translate_frame(struct pass *pass, uint32_t node, struct op_frame *ret)
{
	*ret = pass->segment->frames.items[op_node_at(&pass->segment->nodes, node).frame];
	OP_TRY(translate_image(pass, ret->image, &ret->image));
	struct op_jit_match match = { .is_timeless = true };
	if (op_image_has_jit_log(&pass->profile->images.items[ret->image].info))
		OP_TRY(op_name_jit_frame(pass->profile, pass->time, ret, &match));
	pass->is_timeless &= match.is_timeless;
	pass->is_uncertain = match.is_uncertain;
	return NULL;
}

static uint32_t tenth_of(const struct pass *pass, uint32_t node)
{
	return op_is_root(node) ? 0 : pass->tenths.items[node - OP_CUT_ROOTS];
}

static uint32_t find_tenth(const struct pass *pass, struct op_node node)
{
	const struct op_segment *segment = pass->segment;
	if (node.frame >= segment->frames.count) // Lost to damage.
		return 0;
	struct op_frame frame = segment->frames.items[node.frame];
	return op_image_has_jit_log(&segment->images.items[frame.image]) ?
		       frame.offset >> OP_JIT_TENTH_SHIFT :
		       tenth_of(pass, node.parent);
}

// The end of the tenth: new code is hot at once, and what it replaces has been cold for a while.
static uint64_t time_of(const struct pass *pass, const struct op_entry *entry)
{
	uint64_t length = pass->segment->header.step_length,
		 tenth = tenth_of(pass, entry->key.stack);
	return entry->key.step * length + (tenth ? tenth * length / 10 : length);
}

static uint32_t root_of(const struct pass *pass, uint32_t node)
{
	return op_is_root(node) ? node : pass->roots.items[node - OP_CUT_ROOTS];
}

// The nodes are read only just before the first entry.
static struct op_error *index_nodes(struct pass *pass)
{
	const struct op_nodes *nodes = &pass->segment->nodes;
	OP_TRY_ALLOC(op_u32s_extend(&pass->nodes, nodes->count) &&
		     op_u32s_extend(&pass->roots, nodes->count) &&
		     op_u32s_extend(&pass->tenths, nodes->count));
	for (size_t i = 0; i < nodes->count; i++) {
		pass->roots.items[i] = root_of(pass, nodes->items[i].parent);
		pass->tenths.items[i] = find_tenth(pass, nodes->items[i]);
	}
	return NULL;
}

static bool is_doubt(const struct pass *pass, struct op_frame frame)
{
	const struct op_image_info *image = &pass->profile->images.items[frame.image].info;
	return frame.offset && image->kind == OP_IMAGE_NAME &&
	       strcmp(image->path, OP_SKIPPED_IMAGE) == 0;
}

// Its callee is next on the path.
static struct op_error *add_doubt(struct pass *pass, struct op_frame doubt, uint32_t *stack)
{
	struct op_frame callee;
	bool is_void;
	OP_TRY(translate_frame(pass, pass->path.items[pass->path.count - 1], &callee));
	OP_TRY(op_settle_jit_doubt(pass->profile, pass->time, callee, &doubt, &is_void));
	pass->is_timeless &= !doubt.is_return;
	OP_TRY_ALLOC(is_void || op_stack_table_child(&pass->profile->stacks, *stack, doubt, stack));
	return NULL;
}

static struct op_error *translate_stack(struct pass *pass, uint32_t node, uint32_t *ret)
{
	bool with_callers = pass->profile->query.grouping & OP_BY_CALLERS;
	pass->path.count = 0;
	pass->is_timeless = true;
	pass->is_uncertain = false;
	while (!op_is_root(node) && !pass->nodes.items[node - OP_CUT_ROOTS]) {
		OP_TRY_ALLOC(op_u32s_push(&pass->path, node));
		node = with_callers ? op_node_at(&pass->segment->nodes, node).parent :
				      root_of(pass, node);
	}
	*ret = op_is_root(node) ? node : pass->nodes.items[node - OP_CUT_ROOTS] - 1;
	while (pass->path.count) {
		struct op_frame frame;
		node = pass->path.items[--pass->path.count];
		OP_TRY(translate_frame(pass, node, &frame));
		if (pass->path.count && is_doubt(pass, frame)) {
			OP_TRY(add_doubt(pass, frame, ret));
			continue;
		}
		frame.offset = pass->profile->query.omits_code && !with_callers ? 0 : frame.offset;
		OP_TRY_ALLOC(op_stack_table_child(&pass->profile->stacks, *ret, frame, ret));
		pass->nodes.items[node - OP_CUT_ROOTS] = pass->is_timeless ? *ret + 1 : 0;
	}
	return NULL;
}

static struct op_error *translate_host(struct pass *pass)
{
	const struct op_host *host = &pass->segment->header.recording.host;
	struct op_hosts *hosts = &pass->profile->hosts;
	uint32_t *known = op_id_map_insert(
		&pass->grouper->hosts,
		op_hash_pair(op_hash_string(host->name), op_hash_string(host->boot_id)));
	OP_TRY_ALLOC(known && (*known || op_hosts_push(hosts, *host)));
	*known = *known ? *known : hosts->count;
	pass->host = *known - 1;
	return NULL;
}

// Serial numbers start afresh in each recording, so a task is known by all that is told of it.
static struct op_error *translate_task(struct pass *pass, uint32_t index, uint32_t application,
				       uint32_t *ret)
{
	struct op_profile *profile = pass->profile;
	if (pass->tasks.items[index]) {
		*ret = pass->tasks.items[index] - 1;
		return NULL;
	}
	struct op_task_info task = pass->segment->tasks.items[index];
	uint64_t identity[] = { application,
				task.uid,
				op_hash_string(task.cgroup),
				pass->host,
				op_pack(task.pid, task.tid),
				op_hash_string(task.name),
				task.start_time };
	size_t size = profile->query.omits_threads ? 3 * sizeof(*identity) : sizeof(identity);
	uint32_t *known = op_id_map_insert(&pass->grouper->tasks, op_hash_bytes(identity, size));
	OP_TRY_ALLOC(known);
	if (!*known) {
		task.executable = application;
		task.name = op_strings_keep(&profile->strings, task.name);
		task.cgroup = op_strings_keep(&profile->strings, task.cgroup);
		OP_TRY_ALLOC(task.name && task.cgroup &&
			     op_profile_tasks_push(&profile->tasks, task) &&
			     op_u32s_push(&profile->task_hosts, pass->host));
		*known = profile->tasks.count;
	}
	pass->tasks.items[index] = *known;
	*ret = *known - 1;
	return NULL;
}

static struct op_error *select_by_images(struct pass *pass, uint32_t application, uint32_t node,
					 bool *ret)
{
	enum op_image_rule rule = pass->profile->query.image_rule;
	if (rule == OP_MATCH_APPLICATION) {
		*ret = op_profile_shows(pass->profile, application, application);
		return NULL;
	}
	do {
		struct op_frame frame;
		OP_TRY(translate_frame(pass, node, &frame));
		*ret = op_profile_shows(pass->profile, application, frame.image);
		node = op_node_at(&pass->segment->nodes, node).parent;
	} while (!*ret && rule == OP_MATCH_ANY_FRAME && !op_is_root(node));
	return NULL;
}

// The tasks of folded stacks are stored with ids of 0, but have none.
static bool match_task(const struct pass *pass, const struct op_task_info *task,
		       const struct op_group_key *key)
{
	const struct op_profile *profile = pass->profile;
	if (profile->images.items[key->application].origin != OP_FROM_FOLDED)
		return op_match_task(profile->query.spec, task, key->cpu);
	struct op_task_info unknown = *task;
	unknown.pid = unknown.tid = OP_ALL;
	return op_match_task(profile->query.spec, &unknown, key->cpu);
}

static uint32_t *place_of(struct op_id_map *indexes, const struct op_groups *groups,
			  struct op_group_key key)
{
	for (uint64_t hash = op_group_key_hash(key);; hash++) {
		uint32_t *known = op_id_map_insert(indexes, hash);
		if (!known || !*known || op_group_key_equal(groups->items[*known - 1].key, key))
			return known;
	}
}

struct op_error *op_grouper_reindex(struct op_grouper *grouper)
{
	const struct op_groups *groups = &grouper->profile->groups;
	for (size_t i = 0; i < groups->count; i++) {
		uint32_t *known = place_of(&grouper->groups, groups, groups->items[i].key);
		OP_TRY_ALLOC(known);
		*known = i + 1;
	}
	return NULL;
}

struct op_error *op_grouper_count(struct op_grouper *grouper, struct op_group_key key,
				  struct op_amount amount, bool is_arc)
{
	unsigned int grouping = grouper->profile->query.grouping;
	key.event = grouping & OP_BY_EVENT ? key.event : 0;
	key.tgid = grouping & OP_BY_TGID ? key.tgid : OP_ALL;
	key.tid = grouping & OP_BY_TID ? key.tid : OP_ALL;
	key.cpu = grouping & OP_BY_CPU ? key.cpu : OP_ALL;
	key.run = grouping & OP_BY_RUN ? key.run : 0;
	key.state = grouping & OP_BY_STATE ? key.state : 0;
	key.time = grouping & OP_BY_STEP ? key.time : 0;

	struct op_groups *groups = is_arc ? &grouper->profile->arcs : &grouper->profile->groups;
	uint32_t *known = place_of(is_arc ? &grouper->arcs : &grouper->groups, groups, key);
	OP_TRY_ALLOC(known && (*known || op_groups_push(groups, (struct op_group){ .key = key })));
	*known = *known ? *known : groups->count;
	groups->items[*known - 1].amount.count += amount.count;
	groups->items[*known - 1].amount.weight += amount.weight;
	return NULL;
}

static void count_in_stretch(const struct pass *pass, const struct op_entry *entry)
{
	struct op_stretch *stretch = pass->stretch;
	stretch->is_run |= pass->segment->tasks.items[entry->key.task].run != 0;
	if (!op_recording_is_of_waits(&pass->segment->header.recording))
		stretch->samples += entry->amount.count;
	if (pass->events[entry->key.event] == OP_UNSELECTED)
		return;
	struct op_amount *sum = &stretch->yields.items[pass->events[entry->key.event]].recorded;
	sum->count += entry->amount.count;
	sum->weight += entry->amount.weight;
}

// A timeline has many steps and shows no code, so unless stacks decide, the application is its own.
static struct op_error *place_in_timeline(struct pass *pass, uint32_t node,
					  struct op_group_key *key)
{
	struct op_profile *profile = pass->profile;
	struct op_moment middle = { pass->grouper->lap,
				    key->time + op_cell_length(op_grid_of(pass->segment)) / 2 };
	uint32_t step;
	OP_TRY_ALLOC(op_step_at(&profile->timeline.steps, middle, &step));
	key->time = step;
	if (profile->query.grouping & OP_BY_CALLERS)
		return translate_stack(pass, node, &key->stack);
	key->cut = OP_CUT_NOT_RECORDED;
	OP_TRY_ALLOC(op_stack_table_child(&profile->stacks, key->cut,
					  (struct op_frame){ .image = key->application },
					  &key->stack));
	return NULL;
}

static struct op_error *place_in_step(struct pass *pass, struct op_group_key *key)
{
	bool has_times = pass->profile->images.items[key->application].origin != OP_FROM_FOLDED;
	uint32_t step;
	OP_TRY_ALLOC(op_clock_step_of(&pass->profile->clock_steps, key->time,
				      has_times ? op_cell_length(op_grid_of(pass->segment)) : 0,
				      &step));
	key->time = step;
	return NULL;
}

static struct op_error *take_entry(void *context, const struct op_entry *entry)
{
	struct pass *pass = context;
	struct op_profile *profile = pass->profile;
	const struct op_task_info *task = &pass->segment->tasks.items[entry->key.task];
	if (pass->segment->header.recording.events.items[entry->key.event].kind ==
		    OP_EVENT_ON_CPU &&
	    profile->query.waits < OP_WAITS_FOR_WALL)
		return NULL;
	if (!pass->nodes.count)
		OP_TRY(index_nodes(pass));
	pass->time = time_of(pass, entry);
	count_in_stretch(pass, entry);
	profile->circumstances.recorded += entry->amount.count;
	profile->circumstances.lacks_cpus |= entry->key.cpu == OP_UNKNOWN_CPU;
	pass->first_event_weight += entry->key.event ? 0 : entry->amount.weight;
	if (pass->events[entry->key.event] != OP_UNSELECTED) {
		struct op_amount *sum =
			&profile->events.items[pass->events[entry->key.event]].recorded;
		sum->count += entry->amount.count;
		sum->weight += entry->amount.weight;
	}

	// Every term is tried, so that one which matches nothing can be told from the others.
	struct op_group_key key = {
		.time = op_cell_start(op_grid_of(pass->segment), entry->key.step),
		.event = pass->events[entry->key.event],
		.tgid = task->pid,
		.tid = task->tid,
		.cpu = entry->key.cpu,
		.run = op_piece_at(&profile->recordings, pass->stretch,
				   entry->key.step * pass->segment->header.step_length),
		.state = entry->key.state,
		.cut = root_of(pass, entry->key.stack)
	};
	bool is_selected;
	OP_TRY(translate_image(pass, task->executable, &key.application));
	OP_TRY(select_by_images(pass, key.application, entry->key.stack, &is_selected));
	is_selected &= match_task(pass, task, &key);
	is_selected &= op_match_state(profile->query.spec, key.state);
	if (!is_selected || key.event == OP_UNSELECTED)
		return NULL;

	if (profile->query.grouping & OP_BY_TASK)
		OP_TRY(translate_task(pass, entry->key.task, key.application, &key.task));
	if (profile->query.clock_step)
		OP_TRY(place_in_step(pass, &key));
	OP_TRY(profile->query.timeline_step ? place_in_timeline(pass, entry->key.stack, &key) :
					      translate_stack(pass, entry->key.stack, &key.stack));
	profile->jit.uncertain += pass->is_uncertain ? entry->amount.count : 0;
	if (pass->grouper->divert)
		return pass->grouper->divert(pass->grouper->context, entry, &key);
	return op_grouper_count(pass->grouper, key, entry->amount, false);
}

uint32_t op_grouper_event(const struct op_grouper *grouper, struct op_event event)
{
	const struct op_profile *profile = grouper->profile;
	for (uint32_t i = 0; i < profile->events.count; i++) {
		if (!op_event_same(&profile->events.items[i].event, &event))
			continue;
		event.count = profile->events.items[i].event.count;
		return op_query_takes_event(&profile->query, &event) ? i : OP_UNSELECTED;
	}
	return OP_UNSELECTED;
}

static void add_accounts_to_stretch(const struct pass *pass)
{
	const struct op_segment *segment = pass->segment;
	struct op_stretch *stretch = pass->stretch;
	op_stretch_add(&pass->profile->recordings, stretch, segment);
	for (size_t i = 0; i < segment->header.recording.events.count; i++)
		if (pass->events[i] != OP_UNSELECTED)
			op_event_time_add(&stretch->yields.items[pass->events[i]].time,
					  &segment->accounts.times[i]);
}

static void add_accounts(const struct pass *pass)
{
	const struct op_segment *segment = pass->segment;
	struct op_circumstances *circumstances = &pass->profile->circumstances;
	for (size_t i = 0; i < OP_TALLIES; i++)
		circumstances->tallies[i] += segment->accounts.tallies[i];
	for (size_t i = 0; i < segment->header.recording.events.count; i++)
		if (pass->events[i] != OP_UNSELECTED)
			op_event_time_add(&pass->profile->events.items[pass->events[i]].time,
					  &segment->accounts.times[i]);

	// The CPU time is told at the end of a run, which may have had several segments.
	struct op_coverage coverage = op_coverage_of(&segment->header.recording, segment->cpu_use,
						     pass->first_event_weight,
						     op_lost_samples(segment->accounts.tallies));
	circumstances->coverage.used += coverage.used;
	circumstances->coverage.uncertainty += coverage.uncertainty;
	if (segment->header.recording.scope != OP_SCOPE_SYSTEM &&
	    !op_recording_is_of_waits(&segment->header.recording))
		circumstances->coverage.sampled +=
			coverage.used ? coverage.sampled : pass->first_event_weight;
}

struct op_error *op_grouper_add(struct op_grouper *grouper, struct op_segment *segment,
				const char *store)
{
	OP_SCOPED(pass) pass = {
		.grouper = grouper, .profile = grouper->profile, .segment = segment, .store = store
	};
	// One that its recorder began after the survey is left for the next report.
	if (!(pass.stretch = op_stretch_of(&grouper->profile->recordings, segment)))
		return NULL;
	const struct op_events *events = &segment->header.recording.events;
	for (size_t i = 0; i < events->count; i++)
		pass.events[i] = op_grouper_event(grouper, events->items[i]);
	OP_TRY(op_segment_read_names(segment));
	OP_TRY_ALLOC(op_u32s_extend(&pass.images, segment->images.count) &&
		     op_u32s_extend(&pass.tasks, segment->tasks.count));
	OP_TRY(translate_host(&pass));
	OP_TRY(op_segment_read_entries(segment, take_entry, &pass));
	add_accounts(&pass);
	add_accounts_to_stretch(&pass);
	return NULL;
}
