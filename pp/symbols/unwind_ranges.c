#include "pp/symbols/unwind_ranges.h"

#include "libop/unwind_entries.h"

struct op_error *op_read_unwind_ranges(const struct op_binary *binary, struct op_symbols *ranges)
{
	OP_SCOPED(op_unwind_entries) entries = { 0 };
	OP_TRY_ALLOC(op_read_unwind_entries(&binary->elf, &entries));
	OP_VECTOR_FOR_EACH(entry, &entries) {
		struct op_symbol range = { entry->address, entry->address + entry->size, "",
					   .is_sized = true };
		OP_TRY_ALLOC(op_symbols_push(ranges, range));
	}
	op_symbols_finish(ranges);
	return NULL;
}
