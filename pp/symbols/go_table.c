// The layout is that of inlinedCall in Go's runtime.
#include "pp/symbols/go_table.h"

#define MOST_NESTING 512

struct inlined_call {
	const char *name;
	uint32_t call_offset; // Of an instruction that has the line of the call.
	uint32_t start_line;
};

// NULL unless one starts there.
static const char *string_at(struct op_cursor table, uint32_t offset)
{
	struct op_cursor in = op_cursor_from(table, offset);
	const char *text = op_cursor_string(&in);
	return *text && (!offset || !text[-1]) ? text : NULL;
}

struct op_error *op_go_add_symbols(const struct op_go_module *module, struct op_symbols *symbols)
{
	for (uint64_t i = 0; i < module->function_count; i++) {
		struct op_go_function function;
		if (!op_go_function_at(module, i, &function))
			continue;
		// C code that is not in the table may lie before the next function.
		uint64_t size =
			op_go_run_at(module, function.frame_runs, function.end - function.entry - 1)
				.end;
		struct op_symbol symbol = {
			.address = function.entry,
			.end = size ? OP_MIN(function.entry + size, function.end) : function.end,
			.name = string_at(module->names, function.name),
			.is_sized = size,
		};
		OP_TRY_ALLOC(!symbol.name || op_symbols_push(symbols, symbol));
	}
	return NULL;
}

static struct op_source_line line_at(const struct op_go_module *module,
				     const struct op_go_function *function, uint64_t offset)
{
	int32_t file = op_go_run_at(module, function->file_runs, offset).value;
	int32_t line = op_go_run_at(module, function->line_runs, offset).value;
	if (file < 0 || line < 0)
		return (struct op_source_line){ 0 };
	uint32_t name = op_go_u32_at(module->units, (uint64_t)function->unit + file);
	return (struct op_source_line){ string_at(module->files, name), line };
}

struct op_source_line op_go_line(const struct op_go_module *module, uint64_t address)
{
	struct op_go_function function;
	return op_go_function_find(module, address, &function) ?
		       line_at(module, &function, address - function.entry) :
		       (struct op_source_line){ 0 };
}

static struct inlined_call call_at(const struct op_go_module *module,
				   const struct op_go_function *function, uint64_t index)
{
	struct op_cursor tree = op_cursor_from(module->data, function->inline_tree);
	uint64_t name = module->has_start_lines ? 4 * index + 1 : 5 * index + 3;
	return (struct inlined_call){
		.name = 4 * (name + 2) <= tree.size ?
				string_at(module->names, op_go_u32_at(tree, name)) :
				NULL,
		.call_offset = op_go_u32_at(tree, name + 1),
		.start_line = module->has_start_lines ? op_go_u32_at(tree, name + 2) : 0,
	};
}

struct op_error *op_go_scopes(const struct op_go_module *module, uint64_t address,
			      struct op_scopes *scopes)
{
	struct op_go_function function;
	scopes->count = 0;
	if (!op_go_function_find(module, address, &function))
		return NULL;
	for (uint64_t offset = address - function.entry; scopes->count < MOST_NESTING;) {
		int32_t index = op_go_run_at(module, function.inline_runs, offset).value;
		struct inlined_call call =
			index < 0 ? (struct inlined_call){ string_at(module->names, function.name),
							   0, function.start_line } :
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
