// The counts behind every table of symbols: each function's own, and those of its calls.
#pragma once

#include "pp/profile/counter.h"
#include "pp/profile/views.h"

/** A function, as it ran for one owner. */
struct op_graph_symbol {
	const struct op_view_input *input; // Whose function and owner these are.
	uint32_t function, owner;
	const char *name;
	enum op_verdict verdict;
	bool is_selected; // Otherwise it only calls, or is called by, code that the spec selects.
	uint32_t last_sample;

	// By op_graph_describe().
	struct op_source_line start;
	uint64_t vma;
};
OP_DEFINE_VECTOR(op_graph_symbols, struct op_graph_symbol)

/** A call from one symbol to another, or a sampled address in one. */
struct op_link {
	uint32_t from, to;
	uint32_t place; // In `from`, plus one; 0 unless details were asked for.
	uint32_t last_sample;
};
OP_DEFINE_VECTOR(op_link_list, struct op_link)

struct op_links {
	struct op_link_list list;
	struct op_counter counter; // In the same order.
};

/** In a comparison, each row of counts is the second profile's, and then the first's. */
struct op_graph {
	const struct op_view_input *input;
	size_t columns;
	struct op_graph_symbols symbols;
	struct op_counter own;	  // In the same order.
	struct op_u64s inclusive; // Likewise. Only if asked for.
	struct op_links arcs, details;
	struct op_u64s totals;
	bool totals_ignore_names; // They count the symbols that -i and -e hide too.
};

struct op_graph op_graph_for(const struct op_view_input *input, size_t columns);
void op_graph_release(struct op_graph *graph);

/** The index of the symbol with that key. `symbol` is added if there is none. */
OP_MUST_CHECK bool op_graph_intern(struct op_graph *graph, uint64_t key,
				   struct op_graph_symbol symbol, uint32_t *ret);
/** The same for one of the graph's own functions. */
struct op_error *op_graph_symbol_for(struct op_graph *graph, uint32_t owner, uint32_t function,
				     uint32_t *ret);
/** Links between the same two symbols are one if they have the same `site`. */
OP_MUST_CHECK bool op_links_intern(struct op_links *links, struct op_link link, uint64_t site,
				   uint32_t *ret);
/** Count all of the input's profile. */
struct op_error *op_graph_count(struct op_graph *graph);
/** Find a symbol's address and line, as far as the options need them. */
struct op_error *op_graph_describe(struct op_graph *graph, uint32_t index);

/** In a comparison: the first profile's part of a row of counts. */
static inline const uint64_t *op_first_counts(const struct op_graph *graph, const uint64_t *counts)
{
	return counts + op_row_width(graph->input->profile);
}

/** Whether the symbol gets a row of its own, threshold aside. */
static inline bool op_graph_lists(const struct op_graph *graph, uint32_t index)
{
	const struct op_graph_symbol *symbol = &graph->symbols.items[index];
	// Of code that is not selected, only a part of the total has been seen.
	return symbol->verdict == OP_KEPT &&
	       (symbol->is_selected || !graph->input->options->inclusive);
}

/** What a symbol is ranked by. */
static inline uint64_t *op_graph_counts(const struct op_graph *graph, uint32_t symbol)
{
	return graph->input->options->inclusive ? graph->inclusive.items + symbol * graph->columns :
						  op_counter_row(&graph->own, symbol);
}

static inline const struct op_function *op_symbol_function(const struct op_graph_symbol *symbol)
{
	return op_function_at(symbol->input->resolver, symbol->function);
}

static inline const struct op_owner *op_symbol_owner(const struct op_graph_symbol *symbol)
{
	return &symbol->input->owners->list.items[symbol->owner];
}

/** The build that it is shown as being in. */
const struct op_build *op_symbol_build(const struct op_graph_symbol *symbol);
