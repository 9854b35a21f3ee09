#include "pp/symbols/resolver.h"

#include "pp/symbols/symbol_loader.h"

#define TRACING_ROOM 12

struct function_key {
	const struct op_build *build;
	uint64_t place; // Its address; or a hash of where it is declared, which its inlined copies
			// share.
	const char *name;
};

static uint64_t hash_key(struct function_key key)
{
	return op_hash_pair((uintptr_t)key.build, key.place);
}

static bool equal_keys(struct function_key a, struct function_key b)
{
	return a.build == b.build && a.place == b.place && strcmp(a.name, b.name) == 0;
}

OP_DEFINE_MAP(function_map, struct function_key, uint32_t, hash_key, equal_keys)
OP_DEFINE_VECTOR(functions, struct op_function)
OP_DEFINE_VECTOR(places, struct op_place)
OP_DEFINE_VECTOR(image_symbols, struct op_image_symbols)

struct op_resolver {
	const struct op_profile *profile;
	const struct op_search *search;
	struct op_naming naming;
	struct image_symbols images;
	struct op_u32s by_frame; // The innermost place, plus one.
	struct places places;
	struct function_map function_ids;
	struct functions functions;
	struct op_scopes scopes;
	struct op_strings strings;
};

struct op_error *op_resolver_new(const struct op_profile *profile, const struct op_search *search,
				 struct op_naming naming, struct op_resolver **ret)
{
	OP_AUTO(op_resolver) *resolver = malloc(sizeof(*resolver));
	OP_TRY_ALLOC(resolver);
	*resolver = (struct op_resolver){ .profile = profile, .search = search, .naming = naming };
	OP_TRY_ALLOC(image_symbols_extend(&resolver->images, profile->images.count) &&
		     op_u32s_extend(&resolver->by_frame, profile->stacks.frames.count));
	*ret = OP_TAKE(resolver);
	return NULL;
}

void op_resolver_free(struct op_resolver *resolver)
{
	if (!resolver)
		return;
	OP_VECTOR_FOR_EACH(symbols, &resolver->images)
		op_image_symbols_release(symbols);
	image_symbols_release(&resolver->images);
	op_u32s_release(&resolver->by_frame);
	places_release(&resolver->places);
	function_map_release(&resolver->function_ids);
	functions_release(&resolver->functions);
	op_scopes_release(&resolver->scopes);
	op_strings_release(&resolver->strings);
	free(resolver);
}

struct op_error *op_resolve_image(struct op_resolver *resolver, uint32_t image,
				  struct op_image_symbols **ret)
{
	*ret = &resolver->images.items[image];
	if ((*ret)->is_loaded)
		return NULL;
	OP_TRY(op_image_symbols_load(*ret, resolver->search, resolver->profile, image));
	const struct op_binary *file = op_richest_file(&(*ret)->files);
	if (resolver->search->is_verbose && file)
		op_notify(resolver->search->notices, "Reading the %zu symbols of %s from %s",
			  (*ret)->symbols.count, resolver->profile->images.items[image].info.path,
			  file->path);
	return NULL;
}

static const char *printed_name(struct op_resolver *resolver, const struct op_function *function)
{
	if (function->gap)
		return function->build->path;
	if (resolver->profile->images.items[function->image].origin == OP_FROM_FOLDED)
		return function->symbol;
	OP_AUTO_FREE char *symbol = resolver->naming.joins_clones ?
					    op_symbol_without_clones(function->symbol) :
					    strdup(function->symbol);
	OP_AUTO_FREE char *name = symbol ? op_demangle(symbol, resolver->naming.demangling) : NULL;
	return name ? op_strings_keep(&resolver->strings, name) : NULL;
}

static struct op_error *add_place(struct op_resolver *resolver, struct op_function function,
				  uint64_t identity, struct op_place place)
{
	struct function_key key = { function.build, identity, function.symbol };
	if (resolver->naming.joins_clones && !function.gap) {
		OP_AUTO_FREE char *name = op_pairing_name(function.symbol);
		OP_TRY_ALLOC(name);
		key = (struct function_key){ function.build, op_hash_string(name), "" };
	}
	uint32_t *known = function_map_insert(&resolver->function_ids, key);
	OP_TRY_ALLOC(known);
	if (!*known) {
		OP_TRY_ALLOC((function.name = printed_name(resolver, &function)) &&
			     functions_push(&resolver->functions, function));
		*known = resolver->functions.count;
	}
	struct op_function *first = &resolver->functions.items[*known - 1];
	if (function.size && !first->size) {
		function.name = first->name;
		*first = function;
	}
	place.function = *known - 1;
	OP_TRY_ALLOC(places_push(&resolver->places, place));
	return NULL;
}

// Units spell a header's directory in different ways.
static uint64_t hash_declaration(const struct op_scope_at *scope)
{
	const char *file = scope->declared.file ? op_base_name(scope->declared.file) : "";
	return op_hash_pair(op_hash_string(file), scope->declared.line) ^
	       op_hash_string(scope->name);
}

// Adds the frame's places, the innermost last.
static struct op_error *add_places(struct op_resolver *resolver, struct op_frame frame)
{
	const struct op_profile *profile = resolver->profile;
	struct op_image_symbols *symbols;
	OP_TRY(op_resolve_image(resolver, frame.image, &symbols));
	uint64_t address;
	const struct op_symbol *symbol = op_image_symbols_address(symbols, frame, &address) ?
						 op_symbols_find(&symbols->symbols, address) :
						 NULL;
	struct op_function function = {
		.symbol = symbol ? symbol->name : "",
		.gap = symbol ? OP_NAMED : symbols->gap,
		.build = &profile->builds.items[op_profile_build(profile, frame.image)],
		.image = frame.image,
		.address = symbol ? symbol->address : 0,
		.size = symbol ? symbol->end - symbol->address : 0,
	};
	uint64_t identity = symbol ? symbol->address - symbols->text_start : 0;
	if (symbols->jit)
		identity = resolver->naming.splits_compilations ? frame.image :
								  op_hash_string(function.symbol);
	struct op_scopes *scopes = &resolver->scopes;
	scopes->count = 0;
	if (symbol && resolver->naming.inlining == OP_INLINED_AS_FRAMES)
		OP_TRY(op_image_symbols_scopes(symbols, address, scopes));
	size_t left = scopes->count;
	if (left && scopes->items[--left].name &&
	    strcmp(scopes->items[left].name, function.symbol) == 0)
		identity = hash_declaration(&scopes->items[left]);

	for (struct op_place place = { .frame = frame };; place.outer = resolver->places.count) {
		while (left && !scopes->items[left - 1].name)
			left--;
		const struct op_scope_at *inner = left ? &scopes->items[--left] : NULL;
		place.is_located = inner;
		place.line = inner ? inner->called_from : (struct op_source_line){ 0 };
		OP_TRY(add_place(resolver, function, identity, place));
		if (!inner)
			return NULL;
		function = (struct op_function){ .symbol = inner->name,
						 .build = function.build,
						 .image = frame.image,
						 .is_located = true,
						 .start = inner->declared };
		identity = hash_declaration(inner);
	}
}

struct op_error *op_resolve(struct op_resolver *resolver, uint32_t node, uint32_t *ret)
{
	const struct op_stack_table *stacks = &resolver->profile->stacks;
	uint32_t frame = op_node_at(&stacks->nodes, node).frame;
	if (!resolver->by_frame.items[frame]) {
		OP_TRY(add_places(resolver, stacks->frames.items[frame]));
		resolver->by_frame.items[frame] = resolver->places.count;
	}
	*ret = resolver->by_frame.items[frame] - 1;
	return NULL;
}

// An exact kernel address among the callers is arm64's link register. In the function itself, it
// is left over from an earlier call.
static bool is_stale_link(const struct op_resolver *resolver, struct op_frame frame,
			  struct op_frame callee)
{
	if (frame.is_return ||
	    !op_image_is_kernel(resolver->profile->images.items[frame.image].info.kind))
		return false;
	const struct op_symbol *symbol =
		op_image_symbols_find(&resolver->images.items[frame.image], frame);
	return !symbol ||
	       symbol == op_image_symbols_find(&resolver->images.items[callee.image], callee);
}

struct op_error *op_resolve_caller(struct op_resolver *resolver, uint32_t node, uint32_t *ret)
{
	const struct op_profile *profile = resolver->profile;
	for (*ret = node;;) {
		uint32_t place;
		*ret = op_node_at(&profile->stacks.nodes, *ret).parent;
		if (op_is_root(*ret))
			return NULL;
		OP_TRY(op_resolve(resolver, *ret, &place));
		if (!is_stale_link(resolver, resolver->places.items[place].frame,
				   op_profile_frame(profile, node)))
			return NULL;
	}
}

struct op_error *op_resolve_stack(struct op_resolver *resolver, uint32_t node,
				  struct op_u32s *places)
{
	const struct op_nodes *nodes = &resolver->profile->stacks.nodes;
	places->count = 0;
	for (; !op_is_root(node); node = op_node_at(nodes, node).parent) {
		uint32_t place;
		OP_TRY(op_resolve(resolver, node, &place));
		const struct op_place *all = resolver->places.items;
		if (places->count && is_stale_link(resolver, all[place].frame,
						   all[places->items[places->count - 1]].frame))
			continue;
		for (place++; place; place = all[place - 1].outer)
			OP_TRY_ALLOC(op_u32s_push(places, place - 1));
	}
	return NULL;
}

const struct op_place *op_place_at(const struct op_resolver *resolver, uint32_t place)
{
	return &resolver->places.items[place];
}

const struct op_function *op_function_at(const struct op_resolver *resolver, uint32_t function)
{
	return &resolver->functions.items[function];
}

size_t op_function_count(const struct op_resolver *resolver)
{
	return resolver->functions.count;
}

static struct op_error *locate(struct op_resolver *resolver, struct op_image_symbols *symbols,
			       uint64_t address, bool is_at_call, struct op_source_line *ret)
{
	struct op_scopes *scopes = &resolver->scopes;
	if (is_at_call)
		OP_TRY(op_image_symbols_scopes(symbols, address, scopes));
	if (!is_at_call || scopes->count < 2)
		return op_image_symbols_line(symbols, address, ret);
	*ret = scopes->items[scopes->count - 2].called_from;
	return NULL;
}

struct op_error *op_locate_address(struct op_resolver *resolver, uint32_t image, uint64_t address,
				   struct op_source_line *ret)
{
	return locate(resolver, &resolver->images.items[image], address,
		      resolver->naming.inlining == OP_INLINED_AT_CALL, ret);
}

struct op_error *op_locate_function(struct op_resolver *resolver, uint32_t function)
{
	struct op_function *found = &resolver->functions.items[function];
	struct op_image_symbols *symbols = &resolver->images.items[found->image];
	// An arm64 kernel's functions begin with room for tracing, which has no line.
	for (uint64_t at = 0; !found->is_located && !found->start.file &&
			      at <= (symbols->is_kernel ? TRACING_ROOM : 0) && at < found->size;
	     at += 4)
		OP_TRY(locate(resolver, symbols, found->address + at,
			      resolver->naming.inlining != OP_INLINED_IN_PLACE, &found->start));
	found->is_located = true;
	return NULL;
}

struct op_error *op_locate_place(struct op_resolver *resolver, uint32_t place)
{
	struct op_place *found = &resolver->places.items[place];
	uint64_t address;
	if (!found->is_located &&
	    op_image_symbols_address(&resolver->images.items[found->frame.image], found->frame,
				     &address))
		OP_TRY(op_locate_address(resolver, found->frame.image, address, &found->line));
	found->is_located = true;
	return NULL;
}

struct op_error *op_frame_vma(struct op_resolver *resolver, struct op_frame frame, uint64_t *ret)
{
	struct op_image_symbols *symbols = &resolver->images.items[frame.image];
	OP_TRY(op_image_symbols_seek_file(symbols));
	frame.is_return = false;
	*ret = op_image_symbols_address(symbols, frame, ret) ? op_image_symbols_vma(symbols, *ret) :
							       frame.offset;
	return NULL;
}

struct op_error *op_function_vma(struct op_resolver *resolver, uint32_t function, uint64_t *ret)
{
	const struct op_function *found = op_function_at(resolver, function);
	struct op_image_symbols *symbols = &resolver->images.items[found->image];
	OP_TRY(op_image_symbols_seek_file(symbols));
	*ret = found->size ? op_image_symbols_vma(symbols, found->address) : 0;
	return NULL;
}
