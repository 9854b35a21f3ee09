#include "pp/symbols/symbol_table.h"

// How far back to look for a function that holds smaller ones.
#define MOST_NESTED 16
#define DIGIT_BITS 9
#define DIGITS (1 << DIGIT_BITS)

static int compare_symbols(const void *left, const void *right)
{
	const struct op_symbol *a = left, *b = right;
	if (a->address != b->address || !a->name || !b->name)
		return a->address != b->address ? OP_COMPARE(a->address, b->address) :
						  OP_COMPARE(!b->name, !a->name);
	// Of aliases, the one that a programmer would have written comes first.
	int order = OP_COMPARE(a->is_local, b->is_local);
	order = order ? order : OP_COMPARE(a->name[0] == '_', b->name[0] == '_');
	order = order ? order : OP_COMPARE(a->is_weak, b->is_weak);
	order = order ? order : OP_COMPARE(strlen(a->name), strlen(b->name));
	return order ? order : strcmp(a->name, b->name);
}

// A radix sort: qsort() was a third of a flat report's time. False when out of memory.
static bool sort_by_address(struct op_symbols *symbols)
{
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < symbols->count; i++) {
		varying |= symbols->items[i].address ^ symbols->items[i - 1].address;
		is_sorted &= symbols->items[i].address >= symbols->items[i - 1].address;
	}
	OP_SCOPED(op_symbols) spare = { 0 };
	if (is_sorted || !op_symbols_reserve(&spare, symbols->count))
		return is_sorted;
	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		size_t places[DIGITS + 1] = { 0 };
		OP_VECTOR_FOR_EACH(symbol, symbols)
			places[(symbol->address >> shift) % DIGITS + 1]++;
		for (size_t i = 1; i < DIGITS; i++)
			places[i] += places[i - 1];
		OP_VECTOR_FOR_EACH(symbol, symbols)
			spare.items[places[(symbol->address >> shift) % DIGITS]++] = *symbol;
		struct op_symbols sorted = { spare.items, symbols->count, spare.capacity };
		spare = *symbols;
		*symbols = sorted;
	}
	return true;
}

static void sort(struct op_symbols *symbols)
{
	if (!sort_by_address(symbols))
		op_symbols_sort(symbols, compare_symbols);
	struct op_symbol *items = symbols->items;
	for (size_t first = 0, end = 0; first < symbols->count; first = end) {
		while (end < symbols->count && items[end].address == items[first].address)
			end++;
		op_symbols_sort(&(struct op_symbols){ items + first, end - first, 0 },
				compare_symbols);
	}
}

void op_symbols_finish(struct op_symbols *symbols)
{
	sort(symbols);
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(symbol, symbols) {
		struct op_symbol *last = kept ? &symbols->items[kept - 1] : NULL;
		if (last && last->address == symbol->address) {
			if (symbol->is_sized && (!last->is_sized || symbol->end > last->end))
				last->end = symbol->end;
			last->is_sized |= symbol->is_sized;
			continue;
		}
		if (last && !last->is_sized)
			last->end = OP_MIN(last->end, symbol->address);
		symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
}

const struct op_symbol *op_symbols_find(const struct op_symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (symbols->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= OP_MIN(low, MOST_NESTED); back++) {
		const struct op_symbol *symbol = &symbols->items[low - back];
		if (symbol->name && address < symbol->end)
			return symbol;
	}
	return NULL;
}
