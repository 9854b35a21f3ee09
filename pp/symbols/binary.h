// An ELF file that may name an image, and what its headers say.
#pragma once

#include "libop/elf_file.h"
#include "pp/symbols/symbol_table.h"

#define OP_DEBUG_ROOT "/usr/lib/debug"
#define OP_MOST_TABLE_BYTES (1024 * OP_MIB)

struct bfd;
struct bfd_symbol;

struct op_binary {
	char *path;
	int fd;
	struct op_file_id id;
	struct op_elf elf;
	bool has_code; // A separate debug file has none.
	bool has_lines;
	bool is_cut;	       // Its section headers, or a section, lie past its end.
	bool was_blamed;       // A warning has said that it is damaged, and one is enough.
	uint64_t symbol_bytes; // The size of its full symbol table.

	// Opened when first needed, by op_binary_read().
	struct bfd *bfd;
	struct bfd_symbol **symbols, **dynamic_symbols, *stubs;
	long symbol_count; // -1 if that table is damaged.
};

/** NULL, with errno, if it cannot be opened; ENOEXEC if it is not ELF. */
struct op_binary *op_binary_open(const char *path);
/** The same for a module, which may be compressed. */
struct op_binary *op_binary_open_module(const char *path);
/** The file of symbols that is compressed into .gnu_debugdata. NULL if that is damaged. */
struct op_binary *op_binary_open_embedded(const struct op_binary *outer);
void op_binary_free(struct op_binary *binary); // Accepts NULL.
OP_DEFINE_AUTO(op_binary)

/** Whether the two have the same code at the same addresses, as far as both hold any. */
bool op_binary_same_code(const struct op_binary *a, const struct op_binary *b);
/** The link-time address of a file offset. False if no segment of code holds it. */
bool op_binary_address(const struct op_binary *binary, uint64_t offset, uint64_t *ret);

/** Where its first segment of code is. */
struct op_code_start {
	uint64_t offset;
	uint64_t address; // 0 if the loader chooses it.
};

struct op_code_start op_binary_code_start(const struct op_binary *binary);

/** Names the file with the debug data that dwz has moved out of several. */
struct op_shared_debug_link {
	const char *path;	     // It lasts as long as the binary.
	struct op_build_id build_id; // Empty if there is no such file.
};

struct op_shared_debug_link op_binary_shared_debug_link(const struct op_binary *binary);
/** A new string: where packages put the debug file of a build. `root` may be NULL. */
char *op_debug_path_of(const char *root, const struct op_build_id *build_id);
/** A new string, which is empty if it has no soname. NULL when out of memory. */
char *op_binary_soname(const struct op_binary *binary);
