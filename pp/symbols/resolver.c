#include "pp/symbols/resolver.h"

#include <libiberty/demangle.h>

#define TRACING_ROOM 12

struct function_key {
	const struct op_build *build;
	uint64_t address;
	const char *name;
};

static uint64_t hash_key(struct function_key key)
{
	return op_hash_pair((uintptr_t)key.build, key.address);
}

static bool equal_keys(struct function_key a, struct function_key b)
{
	return a.build == b.build && a.address == b.address && strcmp(a.name, b.name) == 0;
}

OP_DEFINE_MAP(function_map, struct function_key, uint32_t, hash_key, equal_keys)
OP_DEFINE_VECTOR(functions, struct op_function)
OP_DEFINE_VECTOR(image_symbols, struct op_image_symbols)

struct op_resolver {
	const struct op_profile *profile;
	const struct op_search *search;
	bool demangle;
	struct image_symbols images;
	struct op_u32s by_frame; // The function, plus one.
	struct function_map function_ids;
	struct functions functions;
	struct op_strings strings;
};

struct op_error *op_resolver_new(const struct op_profile *profile, const struct op_search *search,
				 bool demangle, struct op_resolver **ret)
{
	OP_AUTO(op_resolver) *resolver = malloc(sizeof(*resolver));
	OP_TRY_ALLOC(resolver);
	*resolver =
		(struct op_resolver){ .profile = profile, .search = search, .demangle = demangle };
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
	function_map_release(&resolver->function_ids);
	functions_release(&resolver->functions);
	op_strings_release(&resolver->strings);
	free(resolver);
}

// As c++filt prints it, without a symbol version, but with the mark of a PLT stub.
static const char *printed_name(struct op_resolver *resolver, const char *symbol)
{
	size_t length = 1 + strcspn(symbol + !!*symbol, "@");
	OP_AUTO_FREE char *bare = strndup(symbol, length);
	OP_AUTO_FREE char *plain =
		bare && resolver->demangle ?
			cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE) :
			NULL;
	OP_AUTO_FREE char *name = bare ? op_format("%s%s", plain ? plain : bare,
						   op_ends_with(symbol, "@plt") ? "@plt" : "") :
					 NULL;
	return name ? op_strings_keep(&resolver->strings, name) : NULL;
}

static struct op_error *find_function(struct op_resolver *resolver, struct op_frame frame,
				      uint32_t *ret)
{
	const struct op_profile *profile = resolver->profile;
	struct op_image_symbols *symbols = &resolver->images.items[frame.image];
	if (!symbols->is_loaded)
		OP_TRY(op_image_symbols_load(symbols, resolver->search,
					     &profile->images.items[frame.image]));
	const struct op_symbol *symbol = op_image_symbols_find(symbols, frame);
	struct op_function function = {
		.gap = symbol ? OP_NAMED : symbols->gap,
		.build = &profile->builds.items[op_profile_build(profile, frame.image)],
		.image = frame.image,
		.address = symbol ? symbol->address : 0,
		.size = symbol ? symbol->end - symbol->address : 0,
	};
	struct function_key key = { function.build,
				    symbol ? symbol->address - symbols->text_start : 0,
				    symbol ? symbol->name : "" };
	uint32_t *known = function_map_insert(&resolver->function_ids, key);
	OP_TRY_ALLOC(known);
	if (!*known) {
		function.name =
			symbol ? printed_name(resolver, symbol->name) : function.build->path;
		OP_TRY_ALLOC(function.name && functions_push(&resolver->functions, function));
		*known = resolver->functions.count;
	}
	*ret = *known - 1;
	return NULL;
}

struct op_error *op_resolve(struct op_resolver *resolver, uint32_t node, uint32_t *ret)
{
	const struct op_stack_table *stacks = &resolver->profile->stacks;
	uint32_t frame = op_node_at(&stacks->nodes, node).frame;
	if (!resolver->by_frame.items[frame]) {
		OP_TRY(find_function(resolver, stacks->frames.items[frame], ret));
		resolver->by_frame.items[frame] = *ret + 1;
	}
	*ret = resolver->by_frame.items[frame] - 1;
	return NULL;
}

// An exact kernel address among the callers is arm64's link register. In the function itself, it
// is left over from an earlier call.
struct op_error *op_resolve_caller(struct op_resolver *resolver, uint32_t node, uint32_t *ret)
{
	const struct op_profile *profile = resolver->profile;
	*ret = op_node_at(&profile->stacks.nodes, node).parent;
	if (op_is_root(*ret))
		return NULL;
	struct op_frame frame = op_profile_frame(profile, *ret);
	if (frame.is_return || !op_image_is_kernel(profile->images.items[frame.image].info.kind))
		return NULL;
	uint32_t callee, caller;
	OP_TRY(op_resolve(resolver, node, &callee));
	OP_TRY(op_resolve(resolver, *ret, &caller));
	if (caller == callee || op_function_at(resolver, caller)->gap)
		*ret = op_node_at(&profile->stacks.nodes, *ret).parent;
	return NULL;
}

const struct op_function *op_function_at(const struct op_resolver *resolver, uint32_t function)
{
	return &resolver->functions.items[function];
}

struct op_error *op_locate_function(struct op_resolver *resolver, uint32_t function)
{
	struct op_function *found = &resolver->functions.items[function];
	const char *file = NULL;
	struct op_image_symbols *symbols = &resolver->images.items[found->image];
	// An arm64 kernel's functions begin with room for tracing, which has no line.
	for (uint64_t at = 0; !found->is_located && !found->gap && !file &&
			      at <= (symbols->is_kernel ? TRACING_ROOM : 0) && at < found->size;
	     at += 4)
		OP_TRY(op_image_symbols_line(symbols, found->address + at, &file, &found->line));
	if (file)
		OP_TRY_ALLOC(found->file = op_strings_keep(&resolver->strings, file));
	found->is_located = true;
	return NULL;
}
