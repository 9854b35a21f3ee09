#include "pp/profile/graph.h"

#include "libop/settings.h"
#include "pp/profile/selection.h"

#define NONE UINT32_MAX

struct op_graph op_graph_for(const struct op_view_input *input, size_t columns)
{
	return (struct op_graph){ .input = input,
				  .columns = columns,
				  .own.columns = columns,
				  .arcs.counter.columns = columns,
				  .details.counter.columns = columns };
}

static void release_links(struct op_links *links)
{
	op_link_list_release(&links->list);
	op_counter_release(&links->counter);
}

void op_graph_release(struct op_graph *graph)
{
	op_graph_symbols_release(&graph->symbols);
	op_counter_release(&graph->own);
	op_u64s_release(&graph->inclusive);
	release_links(&graph->arcs);
	release_links(&graph->details);
	op_u64s_release(&graph->totals);
}

bool op_graph_intern(struct op_graph *graph, uint64_t key, struct op_graph_symbol symbol,
		     uint32_t *ret)
{
	return op_counter_add(&graph->own, key, 0, 0, ret) &&
	       (*ret < graph->symbols.count ||
		(op_graph_symbols_push(&graph->symbols, symbol) &&
		 op_u64s_extend(&graph->inclusive, graph->own.counts.count)));
}

struct op_error *op_graph_symbol_for(struct op_graph *graph, uint32_t owner, uint32_t function,
				     uint32_t *ret)
{
	const struct op_view_input *input = graph->input;
	struct op_graph_symbol symbol = { .input = input,
					  .function = function,
					  .owner = owner,
					  .name = op_function_at(input->resolver, function)->name };
	OP_TRY(op_judge_function(input->names, function, &symbol.verdict));
	OP_TRY_ALLOC(op_graph_intern(graph, op_pack(owner, function), symbol, ret));
	return NULL;
}

bool op_links_intern(struct op_links *links, struct op_link link, uint64_t site, uint32_t *ret)
{
	return op_counter_add(&links->counter, op_pack(link.from, link.to) ^ site, 0, 0, ret) &&
	       (*ret < links->list.count || op_link_list_push(&links->list, link));
}

const struct op_build *op_symbol_build(const struct op_graph_symbol *symbol)
{
	const struct op_function *function = op_symbol_function(symbol);
	const struct op_build *application = op_symbol_owner(symbol)->build;
	return application && symbol->input->profile->images.items[function->image].origin ==
				       OP_FROM_FOLDED ?
		       application :
		       function->build;
}

struct op_error *op_graph_describe(struct op_graph *graph, uint32_t index)
{
	const struct op_view_options *options = graph->input->options;
	struct op_graph_symbol *symbol = &graph->symbols.items[index];
	if (options->locations || op_sorts_by(options, OP_SORT_SOURCE)) {
		OP_TRY(op_locate_function(symbol->input->resolver, symbol->function));
		symbol->start = op_symbol_function(symbol)->start;
	}
	if (options->addresses || op_sorts_by(options, OP_SORT_VMA))
		OP_TRY(op_function_vma(symbol->input->resolver, symbol->function, &symbol->vma));
	return NULL;
}

// A place's symbol, as last found: most places come again and again, under one owner.
struct finding {
	const struct op_group_key *key;
	uint32_t symbol;
};
OP_DEFINE_VECTOR(findings, struct finding)

// One group's way through the graph.
struct sample {
	struct op_graph *graph;
	const struct op_group *group;
	uint32_t number; // From 1.
	struct findings *by_place;
};

static void add_sample(const struct sample *sample, uint64_t *row)
{
	op_add_group(sample->graph->input->profile, row, sample->group);
}

// A place on its stack.
struct step {
	uint32_t place;
	bool is_selected;
	uint32_t symbol; // NONE until it is needed.
};

static struct step step_at(const struct sample *sample, uint32_t place)
{
	const struct op_profile *profile = sample->graph->input->profile;
	uint32_t image = op_place_at(sample->graph->input->resolver, place)->frame.image;
	return (struct step){ place,
			      op_profile_shows(profile, sample->group->key.application, image),
			      NONE };
}

static bool have_one_owner(const struct op_group_key *a, const struct op_group_key *b)
{
	return a->application == b->application && a->task == b->task && a->tgid == b->tgid &&
	       a->tid == b->tid;
}

static struct op_error *find_symbol(const struct sample *sample, struct step *step)
{
	const struct op_view_input *input = sample->graph->input;
	const struct op_profile *profile = input->profile;
	if (step->symbol != NONE)
		return NULL;
	OP_TRY_ALLOC(findings_extend(sample->by_place, step->place + 1));
	struct finding *last = &sample->by_place->items[step->place];
	if (last->key && have_one_owner(last->key, &sample->group->key)) {
		step->symbol = last->symbol;
		return NULL;
	}
	const struct op_place *place = op_place_at(input->resolver, step->place);
	uint32_t owner, application = op_application_of(profile, sample->group, place->frame.image);
	// One program's table has no column of applications, and scripts count on that. An
	// interrupt that happens to be sampled must not add one.
	if (profile->sole_application && (profile->separation & OP_SEPARATE_KERNEL) &&
	    !(profile->query.merge & OP_MERGE_LIB) && profile->query.split != OP_SPLIT_CLASSES)
		application = profile->sole_application - 1;
	OP_TRY_ALLOC(op_owner_of(input->owners, sample->group, application, &owner));
	OP_TRY(op_graph_symbol_for(sample->graph, owner, place->function, &step->symbol));
	sample->graph->symbols.items[step->symbol].is_selected |= step->is_selected;
	*last = (struct finding){ &sample->group->key, step->symbol };
	return NULL;
}

// Calls from one line are one, unless their addresses are shown.
static struct op_error *find_site(const struct op_view_input *input, uint32_t index, uint64_t *ret)
{
	const struct op_place *place = op_place_at(input->resolver, index);
	*ret = op_hash_pair(place->frame.offset, 1);
	if (input->options->addresses)
		return NULL;
	OP_TRY(op_locate_place(input->resolver, index));
	*ret = place->line.file ? op_hash_pair(op_hash_string(place->line.file), place->line.line) :
				  0;
	return NULL;
}

static struct op_error *count_link(const struct sample *sample, struct op_links *links,
				   const struct step *from, uint32_t to)
{
	const struct op_view_input *input = sample->graph->input;
	struct op_link link = { .from = from->symbol, .to = to };
	uint64_t site = 0;
	uint32_t index;
	if (input->options->details) {
		link.place = from->place + 1;
		OP_TRY(find_site(input, from->place, &site));
	}
	OP_TRY_ALLOC(op_links_intern(links, link, site, &index));
	if (!input->options->inclusive || links->list.items[index].last_sample != sample->number)
		add_sample(sample, op_counter_row(&links->counter, index));
	links->list.items[index].last_sample = sample->number;
	return NULL;
}

static struct op_error *count_own(const struct sample *sample, struct step *leaf)
{
	struct op_graph *graph = sample->graph;
	const struct op_view_options *options = graph->input->options;
	OP_TRY(find_symbol(sample, leaf));
	add_sample(sample, op_counter_row(&graph->own, leaf->symbol));
	if (!options->inclusive &&
	    (graph->totals_ignore_names || graph->symbols.items[leaf->symbol].verdict == OP_KEPT))
		add_sample(sample, graph->totals.items);
	return options->details && !options->arcs ?
		       count_link(sample, &graph->details, leaf, leaf->symbol) :
		       NULL;
}

static struct op_error *count_inclusive(const struct sample *sample, struct step *step)
{
	OP_TRY(find_symbol(sample, step));
	struct op_graph_symbol *symbol = &sample->graph->symbols.items[step->symbol];
	if (symbol->last_sample != sample->number)
		add_sample(sample, op_graph_counts(sample->graph, step->symbol));
	symbol->last_sample = sample->number;
	return NULL;
}

// Arcs into and out of a chosen image tell who uses it, and what it uses.
static struct op_error *count_arc(const struct sample *sample, struct step *caller,
				  struct step *callee)
{
	if (sample->graph->input->profile->query.exclude_dependent ?
		    !caller->is_selected || !callee->is_selected :
		    !caller->is_selected && !callee->is_selected)
		return NULL;
	OP_TRY(find_symbol(sample, callee));
	OP_TRY(find_symbol(sample, caller));
	return count_link(sample, &sample->graph->arcs, caller, callee->symbol);
}

static struct op_error *count_stack(const struct sample *sample, const struct op_u32s *places)
{
	const struct op_view_options *options = sample->graph->input->options;
	struct step callee = { 0 };
	if (options->inclusive)
		add_sample(sample, sample->graph->totals.items);
	for (size_t i = 0; i < places->count; i++) {
		struct step step = step_at(sample, places->items[i]);
		if (!i && step.is_selected)
			OP_TRY(count_own(sample, &step));
		if (options->inclusive && step.is_selected)
			OP_TRY(count_inclusive(sample, &step));
		if (i && options->arcs)
			OP_TRY(count_arc(sample, &step, &callee));
		callee = step;
	}
	return NULL;
}

static struct op_error *count_original_arc(const struct sample *sample,
					   const struct op_u32s *places)
{
	if (places->count != 2 ||
	    op_function_of(sample->graph->input->resolver, places->items[1])->gap == OP_GAP_NO_FILE)
		return NULL;
	struct step callee = step_at(sample, places->items[0]),
		    caller = step_at(sample, places->items[1]);
	return count_arc(sample, &caller, &callee);
}

struct op_error *op_graph_count(struct op_graph *graph)
{
	const struct op_view_input *input = graph->input;
	OP_SCOPED(op_u32s) places = { 0 };
	OP_SCOPED(findings) by_place = { 0 };
	struct sample sample = { .graph = graph };
	OP_TRY_ALLOC(op_u64s_extend(&graph->totals, graph->columns) && op_u32s_extend(&places, 1));
	OP_COUNTING_ACTIVITY(counting, input);
	OP_VECTOR_FOR_EACH(group, &input->profile->groups) {
		op_activity_step(&counting);
		sample = (struct sample){ graph, group, sample.number + 1, &by_place };
		if (input->options->arcs || input->options->inclusive)
			OP_TRY(op_resolve_stack(input->resolver, group->key.stack, &places));
		else
			OP_TRY(op_resolve(input->resolver, group->key.stack, places.items));
		OP_TRY(count_stack(&sample, &places));
	}
	OP_VECTOR_FOR_EACH(arc, &input->profile->arcs) {
		sample = (struct sample){ graph, arc, sample.number + 1, &by_place };
		OP_TRY(op_resolve_stack(input->resolver, arc->key.stack, &places));
		OP_TRY(count_original_arc(&sample, &places));
	}
	return NULL;
}
