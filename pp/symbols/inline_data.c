#include "pp/symbols/inline_data.h"

#include "config.h" // bfd.h insists on it.

#include <bfd.h>

// At one place, code sorts last and so wins.
static int compare_symbols(const void *a, const void *b)
{
	const struct op_mapping_symbol *first = a, *second = b;
	if (first->section != second->section)
		return OP_COMPARE(first->section, second->section);
	if (first->offset != second->offset)
		return OP_COMPARE(first->offset, second->offset);
	return second->is_data - first->is_data;
}

bool op_inline_data_read(const struct op_binary *binary, struct op_inline_data *data)
{
	for (asymbol **each = binary->symbols; each && *each; each++) {
		const asymbol *symbol = *each;
		const char *name = symbol->name;
		if (!name || name[0] != '$' || (name[1] != 'd' && name[1] != 'x') ||
		    (name[2] && name[2] != '.') || !(bfd_section_flags(symbol->section) & SEC_CODE))
			continue;
		struct op_mapping_symbol found = { symbol->section->index, symbol->value,
						   name[1] == 'd' };
		if (!op_inline_data_push(data, found))
			return false;
	}
	op_inline_data_sort(data, compare_symbols);
	return true;
}

bool op_inline_data_holds(const struct op_inline_data *data, const struct bfd_section *section,
			  uint64_t offset)
{
	const struct op_mapping_symbol wanted = { section->index, offset, false };
	size_t after = 0;
	for (size_t high = data->count; after < high;) {
		size_t middle = after + (high - after) / 2;
		if (compare_symbols(&data->items[middle], &wanted) <= 0)
			after = middle + 1;
		else
			high = middle;
	}
	return after && data->items[after - 1].section == wanted.section &&
	       data->items[after - 1].is_data;
}
