// An ELF file with Go's tables: its names, lines, inlined functions and frames.
#include "daemon/unwind/go_frames.h"
#include "pp/symbols/go_table.h"
#include "tests/fuzz/fuzz.h"

#define MOST_FUNCTIONS 16
#define STRIDE 5
#define REACH 40

static void look_up(const struct op_go_module *module, uint64_t address)
{
	OP_SCOPED(op_scopes) scopes = { 0 };
	FUZZ_CHECK(fuzz_ok(op_go_scopes(module, address, &scopes)));
	OP_VECTOR_FOR_EACH(scope, &scopes)
		FUZZ_CHECK(strlen(scope->name));
	const char *file = op_go_line(module, address).file;
	FUZZ_CHECK(!file || strlen(file));
	op_go_frame_at(module, address, &(struct op_go_frame){ 0 });
}

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FD int fd = fuzz_file(input->bytes);
	OP_SCOPED(op_elf) file = { 0 };
	struct op_go_module module;
	if (!op_elf_open(&file, fd) || !fuzz_ok(op_go_module_find(&file, &module)))
		return;
	op_go_module_read_data(&module, &file);
	OP_SCOPED(op_symbols) symbols = { 0 };
	FUZZ_CHECK(fuzz_ok(op_go_add_symbols(&module, &symbols)));
	for (size_t i = 0; i < OP_MIN(symbols.count, MOST_FUNCTIONS); i++)
		for (uint64_t offset = 0; offset < REACH; offset += STRIDE)
			look_up(&module, symbols.items[i].address + offset);
}

const struct fuzz_target fuzz_go = { "go", 1, run };
