#include "daemon/unwind/go_frames.h"

// These keep a hostile table from holding up the recorder.
#define MOST_RUN_BYTES (64 * OP_KIB)
#define LONGEST_NAME 32
// The runtime's flags of a function.
#define IS_TOP_FRAME 1
#define WRITES_SP 2

static enum op_go_kind kind_of(const struct op_go_module *module,
			       const struct op_go_function *function)
{
	struct op_cursor in = op_cursor_from(module->names, function->name);
	in.size = OP_MIN(in.size, LONGEST_NAME);
	const char *name = op_cursor_string(&in);
	// These two leave the goroutine for good, and enter the scheduler.
	if ((function->flags & IS_TOP_FRAME) || strcmp(name, "runtime.mcall") == 0 ||
	    strcmp(name, "runtime.morestack") == 0)
		return OP_GO_ROOT;
	if (strcmp(name, "runtime.asyncPreempt") == 0 || op_starts_with(name, "runtime.sigpanic"))
		return OP_GO_INJECTED;
	if (op_starts_with(name, "runtime.sigreturn"))
		return OP_GO_SIGRETURN;
	return function->flags & WRITES_SP ? OP_GO_SWITCHES : OP_GO_CALLED;
}

bool op_go_frame_at(const struct op_go_module *module, uint64_t address, struct op_go_frame *ret)
{
	struct op_go_function function;
	if (!op_go_function_find(module, address, &function))
		return false;
	function.frame_runs.size = OP_MIN(function.frame_runs.size, MOST_RUN_BYTES);
	ret->kind = kind_of(module, &function);
	ret->size = op_go_run_at(module, function.frame_runs, address - function.entry).value;
	return ret->size < INT32_MAX / 2;
}
