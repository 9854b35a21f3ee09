// The listings of the hot functions. They hold no counts: the page sums frames, which say what line
// and instruction they are at. So a call has the samples of its callees, in any selection.
#include "libutil/progress.h"
#include "pp/annotate/listing.h"
#include "pp/page/heat.h"
#include "pp/page/source_lines.h"

#define ENOUGH_INSTRUCTIONS 12000 // Of code with no symbol: no more stretches after these.

struct lister {
	struct op_page *page;
	struct op_page_side *side;
	struct op_heat heat;
	struct op_annotation annotation;
	struct op_by_assembly assembly;
	struct op_sources sources;
	struct op_scopes scopes;

	// Of the listing that is being made.
	struct op_wanted_lines wanted; // Of its instructions, and then of its frames.
	struct op_id_map instructions; // By a frame's address; optional.
};

static void lister_release(struct lister *lister)
{
	op_heat_release(&lister->heat);
	op_by_assembly_release(&lister->assembly);
	op_annotation_release(&lister->annotation);
	op_sources_release(&lister->sources);
	op_scopes_release(&lister->scopes);
	op_wanted_lines_release(&lister->wanted);
	op_id_map_release(&lister->instructions);
}

static struct op_error *find_routines(struct lister *lister)
{
	const struct op_view_input *input = lister->side->input;
	const struct op_sample_set *set = &lister->side->set;
	OP_TRY(op_annotation_start(&lister->annotation, input->profile, input->resolver,
				   input->notices));
	OP_VECTOR_FOR_EACH(hot, &lister->heat.frames) {
		const struct op_sample_frame *frame = &set->frames.items[hot->frame];
		struct op_place place = { set->functions.items[frame->function].id,
					  .frame = frame->at };
		OP_TRY(op_annotation_add(&lister->annotation, hot->frame, &place,
					 &(struct op_group){ .amount.count = hot->heat }));
	}
	OP_TRY(op_annotation_finish(&lister->annotation));
	return op_annotate_assembly(&lister->assembly, &lister->annotation,
				    &(struct op_disassembly_style){ .demangles = true }, 0);
}

static struct op_error *add_instruction(struct lister *lister, struct op_page_listing *listing,
					struct op_page_instruction added, struct op_source_line at)
{
	added.text = op_strings_keep(&lister->page->strings, added.text);
	OP_TRY_ALLOC(added.text && op_page_instructions_push(&listing->instructions, added) &&
		     op_wanted_lines_push(&lister->wanted, (struct op_wanted_line){ .at = at }));
	return NULL;
}

static struct op_error *add_routine(struct lister *lister, struct op_page_listing *listing,
				    const struct op_routine *routine)
{
	const struct op_view_input *input = lister->side->input;
	OP_SCOPED(op_code_listing) code = { 0 };
	OP_TRY(op_list_routine(&code, &lister->annotation, routine,
			       &(struct op_listing_options){ NULL, input->options->demangling }));
	struct op_source_line at = { 0 };
	if (routine->within->function->gap)
		OP_TRY(add_instruction(
			lister, listing,
			(struct op_page_instruction){ .text = routine->name, .is_label = true },
			at));
	const struct op_spot *spot = routine->spots, *end = spot + routine->spot_count;
	for (size_t i = 0; i < code.rows.count; i++) {
		const struct op_code_row *row = &code.rows.items[i];
		uint64_t next = i + 1 < code.rows.count ? row[1].address : routine->range.end;
		OP_TRY(op_locate_address(input->resolver, routine->spots->image,
					 row->address + routine->bias, &at));
		OP_TRY(add_instruction(
			lister, listing,
			(struct op_page_instruction){
				row->address, .text = op_listing_text(&code, row->text_at) },
			at));
		// A comparison joins a function with its clones, which lie elsewhere.
		for (; spot < end && spot->address < next + routine->bias; spot++)
			OP_TRY_ALLOC(spot->address < row->address + routine->bias ||
				     op_id_map_put(&lister->instructions, spot->address,
						   listing->instructions.count));
	}
	return NULL;
}

// Adds the line that it wants. `*instruction` is optional.
static struct op_error *locate_frame(struct lister *lister, const struct op_sample_frame *frame,
				     uint32_t *instruction)
{
	struct op_resolver *resolver = lister->side->input->resolver;
	struct op_wanted_line line = { frame->line, .has_samples = true };
	struct op_image_symbols *symbols;
	uint64_t address;
	const uint32_t *known = NULL;
	OP_TRY(op_resolve_image(resolver, frame->at.image, &symbols));
	if (op_image_symbols_address(symbols, frame->at, &address)) {
		known = op_id_map_find(&lister->instructions, address);
		if (!line.at.file) // Otherwise it is that of a call that was inlined.
			OP_TRY(op_locate_address(resolver, frame->at.image, address, &line.at));
	}
	*instruction = known ? *known : 0;
	OP_TRY_ALLOC(op_wanted_lines_push(&lister->wanted, line));
	return NULL;
}

static void explain_lacks(struct lister *lister, struct op_page_listing *listing,
			  const struct op_function *function, struct op_image_symbols *symbols)
{
	static const char *const lacks[OP_FLAWS] = {
		[OP_FLAW_NO_BINARY] = "The binary was not found. Give opreport --image-path a "
				      "directory with the build that ran.",
		[OP_FLAW_NO_VMLINUX] = "The kernel's code needs its vmlinux. Give opreport "
				       "--image-path a directory with that of the debug package.",
		[OP_FLAW_NO_MODULE_FILE] = "The module's file was not found. Give opreport "
					   "--image-path a directory with the .ko that was loaded.",
		[OP_FLAW_NO_FILE_AT_ALL] = "No file holds this code.",
	};
	const struct op_profile *profile = lister->side->input->profile;
	if (!symbols->files.code && !symbols->jit) {
		listing->lack_of_assembly =
			lacks[op_flaw_without_file(&profile->images.items[function->image])];
		return;
	}
	if (!listing->instructions.count)
		listing->lack_of_assembly =
			function->gap || function->size ?
				"Its code cannot be disassembled." :
				"It was inlined, so its instructions are among its callers'.";
	if (!listing->lines.count)
		listing->lack_of_source =
			symbols->jit ?
				"The runtime gave no source lines for this code." :
				"There is no debug data for this code. For its source, build "
				"with -g or install the debug package.";
}

static struct op_error *make_listing(struct lister *lister, size_t index)
{
	struct op_page *page = lister->page;
	struct op_page_side *side = lister->side;
	struct op_page_listing *listing = &page->listings.items[index];
	uint32_t id = side->set.functions.items[lister->heat.functions.items[index]].id;
	const struct op_function *function = op_function_at(side->input->resolver, id);
	lister->wanted.count = 0;
	op_id_map_release(&lister->instructions);
	OP_VECTOR_FOR_EACH(routine, &lister->assembly.routines)
		if (routine->within->function == function &&
		    listing->instructions.count < ENOUGH_INSTRUCTIONS)
			OP_TRY(add_routine(lister, listing, routine));

	size_t first_frame = page->frames.count;
	for (size_t i = lister->heat.starts.items[index]; i < lister->heat.starts.items[index + 1];
	     i++) {
		uint32_t frame = lister->heat.frames.items[i].frame;
		struct op_page_frame added = { .function = listing->function };
		OP_TRY(locate_frame(lister, &side->set.frames.items[frame], &added.instruction));
		// With no code to show, more frames would only make the tree larger.
		if (!added.instruction && !lister->wanted.items[lister->wanted.count - 1].at.file) {
			lister->wanted.count--;
			continue;
		}
		side->frames.items[frame] = page->frames.count;
		OP_TRY_ALLOC(op_page_frames_push(&page->frames, added));
	}

	struct op_spot entry = { .function = id, .image = function->image };
	struct op_hot_function hot = { .function = function, .spots = &entry };
	struct op_source_line start = { 0 };
	OP_TRY(op_resolve_image(side->input->resolver, function->image, &hot.symbols));
	if (lister->wanted.count) {
		OP_TRY(op_find_start(&lister->annotation, &hot, &lister->scopes, &start));
		OP_TRY(op_page_add_lines(page, listing, &lister->sources, start,
					 op_build_time(&lister->annotation, &hot),
					 &lister->wanted));
	}
	const struct op_wanted_line *line = lister->wanted.items;
	for (size_t i = 0; i < listing->instructions.count; i++)
		listing->instructions.items[i].line = line++->found;
	for (size_t i = first_frame; i < page->frames.count; i++) {
		struct op_page_frame *frame = &page->frames.items[i];
		frame->line = line++->found;
		if (frame->instruction)
			listing->instructions.items[frame->instruction - 1].line = frame->line;
	}
	explain_lacks(lister, listing, function, hot.symbols);
	return NULL;
}

struct op_error *op_page_add_code(struct op_page *page, struct op_page_side *side)
{
	const struct op_view_input *input = side->input;
	OP_SCOPED(lister) lister = { page, side,
				     .sources = { .places = input->options->source_places,
						  .root = input->profile->query.root,
						  .notices = input->notices } };
	op_check_source_places(lister.sources.places, input->notices);
	OP_TRY(op_find_heat(&lister.heat, page, side));
	OP_TRY(find_routines(&lister));
	OP_ACTIVITY(listing, input->notices, .what = "Listing the hot functions");
	for (size_t i = 0; i < page->listings.count; i++) {
		op_activity_reach(&listing, i, page->listings.count);
		OP_TRY(make_listing(&lister, i));
	}
	return NULL;
}
