// The layouts are those of _func and inlinedCall in Go's runtime.
#include "pp/symbols/go_table.h"

#define INLINE_INDEX_RUNS 2 // PCDATA_InlTreeIndex
#define INLINE_TREE_DATA 3  // FUNCDATA_InlTree
#define MOST_NESTING 512

struct function {
	uint64_t entry, end;
	const char *name;
	uint32_t unit, start_line;
	uint32_t frame_runs, file_runs, line_runs, inline_runs;
	struct op_cursor inline_tree;
};

struct inlined_call {
	const char *name;
	uint32_t call_offset; // Of an instruction that has the line of the call.
	uint32_t start_line;
};

static uint32_t u32_at(struct op_cursor table, uint64_t index)
{
	table = op_cursor_from(table, 4 * index);
	return op_cursor_le32(&table);
}

// NULL unless one starts there.
static const char *string_at(struct op_cursor table, uint32_t offset)
{
	struct op_cursor in = op_cursor_from(table, offset);
	const char *text = op_cursor_string(&in);
	return *text && (!offset || !text[-1]) ? text : NULL;
}

static uint64_t entry_of(const struct op_go_module *module, uint64_t index)
{
	return module->text + u32_at(module->functions, 2 * index);
}

static struct function function_at(const struct op_go_module *module, uint64_t index)
{
	struct op_cursor in =
		op_cursor_from(module->functions, u32_at(module->functions, 2 * index + 1));
	struct function function = { .entry = entry_of(module, index),
				     .end = entry_of(module, index + 1) };
	bool is_sound = module->text + op_cursor_le32(&in) == function.entry;
	function.name = string_at(module->names, op_cursor_le32(&in));
	op_cursor_take(&in, 8);
	function.frame_runs = op_cursor_le32(&in);
	function.file_runs = op_cursor_le32(&in);
	function.line_runs = op_cursor_le32(&in);
	uint32_t run_count = op_cursor_le32(&in);
	function.unit = op_cursor_le32(&in);
	function.start_line = module->has_start_lines ? op_cursor_le32(&in) : 0;
	op_cursor_take(&in, 3);
	uint8_t data_count = op_cursor_u8(&in);
	if (run_count > INLINE_INDEX_RUNS && data_count > INLINE_TREE_DATA) {
		function.inline_runs = u32_at(in, INLINE_INDEX_RUNS);
		function.inline_tree = op_cursor_from(
			module->function_data, u32_at(in, (uint64_t)run_count + INLINE_TREE_DATA));
	}
	function.name = is_sound && !in.overrun ? function.name : NULL;
	return function;
}

static bool find_function(const struct op_go_module *module, uint64_t address, struct function *ret)
{
	uint64_t low = 0, high = module->function_count;
	while (low < high) {
		uint64_t middle = (low + high) / 2;
		if (entry_of(module, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		*ret = function_at(module, low - 1);
	return low && ret->name && address < ret->end;
}

// Runs are pairs of a change in the value and the length of code that it holds for. Gives the
// value at `offset` in the function, or -1; and in *end, where the last run that was read ends.
static int32_t walk_runs(const struct op_go_module *module, uint32_t runs, uint64_t offset,
			 uint64_t *end)
{
	struct op_cursor in = op_cursor_from(module->runs, runs);
	uint32_t value = -1;
	for (*end = 0; runs;) {
		uint32_t change = op_cursor_delta(&in);
		uint64_t length = op_cursor_varint(&in);
		if (in.overrun || (!change && *end) || !length)
			break;
		value += change;
		*end += length * module->quantum;
		if (offset < *end)
			return (int32_t)value;
	}
	return -1;
}

static int32_t value_at(const struct op_go_module *module, uint32_t runs, uint64_t offset)
{
	uint64_t end;
	return walk_runs(module, runs, offset, &end);
}

struct op_error *op_go_add_symbols(const struct op_go_module *module, struct op_symbols *symbols)
{
	for (uint64_t i = 0; i < module->function_count; i++) {
		struct function function = function_at(module, i);
		if (!function.name || function.end <= function.entry)
			continue;
		// C code that is not in the table may lie before the next function.
		uint64_t size;
		walk_runs(module, function.frame_runs, function.end - function.entry - 1, &size);
		struct op_symbol symbol = {
			.address = function.entry,
			.end = size ? OP_MIN(function.entry + size, function.end) : function.end,
			.name = function.name,
			.is_sized = size,
		};
		OP_TRY_ALLOC(op_symbols_push(symbols, symbol));
	}
	return NULL;
}

static struct op_source_line line_at(const struct op_go_module *module,
				     const struct function *function, uint64_t offset)
{
	int32_t file = value_at(module, function->file_runs, offset);
	int32_t line = value_at(module, function->line_runs, offset);
	if (file < 0 || line < 0)
		return (struct op_source_line){ 0 };
	uint32_t name = u32_at(module->units, (uint64_t)function->unit + file);
	return (struct op_source_line){ string_at(module->files, name), line };
}

struct op_source_line op_go_line(const struct op_go_module *module, uint64_t address)
{
	struct function function;
	return find_function(module, address, &function) ?
		       line_at(module, &function, address - function.entry) :
		       (struct op_source_line){ 0 };
}

static struct inlined_call call_at(const struct op_go_module *module,
				   const struct function *function, uint64_t index)
{
	struct op_cursor tree = function->inline_tree;
	uint64_t name = module->has_start_lines ? 4 * index + 1 : 5 * index + 3;
	return (struct inlined_call){
		.name = 4 * (name + 2) <= tree.size ? string_at(module->names, u32_at(tree, name)) :
						      NULL,
		.call_offset = u32_at(tree, name + 1),
		.start_line = module->has_start_lines ? u32_at(tree, name + 2) : 0,
	};
}

struct op_error *op_go_scopes(const struct op_go_module *module, uint64_t address,
			      struct op_scopes *scopes)
{
	struct function function;
	scopes->count = 0;
	if (!find_function(module, address, &function))
		return NULL;
	for (uint64_t offset = address - function.entry; scopes->count < MOST_NESTING;) {
		int32_t index = value_at(module, function.inline_runs, offset);
		struct inlined_call call =
			index < 0 ? (struct inlined_call){ function.name, 0, function.start_line } :
				    call_at(module, &function, index);
		if (!call.name || call.call_offset >= function.end - function.entry)
			break;
		struct op_scope_at scope = { .name = call.name };
		if (call.start_line)
			scope.declared =
				(struct op_source_line){ line_at(module, &function, offset).file,
							 call.start_line };
		offset = call.call_offset;
		if (index >= 0)
			scope.called_from = line_at(module, &function, offset);
		OP_TRY_ALLOC(op_scopes_push(scopes, scope));
		if (index < 0)
			return NULL;
	}
	scopes->count = 0;
	return NULL;
}
