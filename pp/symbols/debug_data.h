// The lines and inlined functions of one ELF file, through libdw. On Debian's ld.gold, BFD 2.40 is
// over ten times as slow, and fails on the debug data that dwz has moved to a shared file.
#pragma once

#include "pp/symbols/companions.h"

struct op_source_line {
	const char *file; // NULL if unknown. It lasts as long as the debug data.
	unsigned int line;
};

/** A function that an address is in. */
struct op_scope_at {
	const char *name; // Mangled, where the debug data has that.
	struct op_source_line declared;
	struct op_source_line called_from; // Of one that was inlined.
};
OP_DEFINE_VECTOR(op_scopes, struct op_scope_at)

struct op_debug_data;

/** Leaves *ret NULL if it cannot be read. All that is amiss, now or later, costs one warning. */
struct op_error *op_debug_data_open(struct op_debug_owner owner, struct op_debug_data **ret);
void op_debug_data_free(struct op_debug_data *data); // Accepts NULL.

/** Gets a .dwo or .dwp file, and the path that it has in an archive. */
typedef struct op_error *op_split_file_visitor(const void *context, const char *path,
					       const char *archived);
/** Visit the file of each unit of split DWARF. */
struct op_error *op_debug_visit_split_files(struct op_debug_data *data,
					    op_split_file_visitor *visit, const void *context);

/** The address that the data gives to a module's section. False if it has no such section. */
bool op_debug_section_address(const struct op_debug_data *data, const char *name, uint64_t *ret);
struct op_error *op_debug_line(struct op_debug_data *data, uint64_t address,
			       struct op_source_line *ret);
/** Replace `scopes` by the inlined functions, innermost first, and then the real one. */
struct op_error *op_debug_scopes(struct op_debug_data *data, uint64_t address,
				 struct op_scopes *scopes);
