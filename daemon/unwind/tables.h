// A binary's unwind tables, held in memory so that asking them never touches the file.
#pragma once

#include <elfutils/libdw.h>
#include <pthread.h>

#include "daemon/unwind/bare_code.h"
#include "daemon/unwind/go_frames.h"
#include "daemon/unwind/ruleless_code.h"

struct op_unwind_tables;

/** Takes over `file`, and borrows its `fd`. *ret is NULL if it has no code. */
struct op_error *op_unwind_tables_load(struct op_elf *file, int fd, struct op_unwind_tables **ret);
void op_unwind_tables_free(struct op_unwind_tables *tables); // Accepts NULL.

/** Whether so much of its code has no rules that a separate debug file is worth looking for. */
bool op_unwind_tables_lack_rules(const struct op_unwind_tables *tables);
/** Take over a separate debug file that has a .debug_frame. */
void op_unwind_tables_add(struct op_unwind_tables *tables, struct op_elf *debug_file);

uint16_t op_unwind_tables_machine(const struct op_unwind_tables *tables);
/** Go keeps frame pointers, though its rules never mention them. */
bool op_unwind_tables_are_of_go(const struct op_unwind_tables *tables);
/** libdw caches without locks, so threads that share the tables hold this while they use rules. */
pthread_mutex_t *op_unwind_tables_lock(const struct op_unwind_tables *tables);
/** The rules at a file offset, or NULL. The caller frees them. */
Dwarf_Frame *op_unwind_tables_find(const struct op_unwind_tables *tables, uint64_t offset);
/** The file offsets around `offset` for which nothing but `frame`, which was found there, holds. */
struct op_extent op_unwind_tables_row(const struct op_unwind_tables *tables, uint64_t offset,
				      Dwarf_Frame *frame);
enum op_bare_kind op_unwind_tables_bare_kind(const struct op_unwind_tables *tables,
					     uint64_t offset);
bool op_unwind_tables_go_frame(const struct op_unwind_tables *tables, uint64_t offset,
			       struct op_go_frame *ret);
const struct op_ruleless_code *op_unwind_tables_ruleless(const struct op_unwind_tables *tables);
/** The file offsets of the code at the entry point, as far as it has no rules. */
void op_unwind_tables_entry(const struct op_unwind_tables *tables, uint64_t *start, uint64_t *end);
