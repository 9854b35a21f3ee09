// The processes that run generated code. Their samples are recorded by address, in anonymous images
// that refer to a log of what the process announced: a name may come long after its samples.
#pragma once

#include "daemon/process/image_table.h"
#include "daemon/process/process_table.h"
#include "daemon/unwind/unwinder.h"

struct op_jit_table;

/** What `options` points to must outlive the table. */
struct op_error *op_jit_table_new(const struct op_image_options *options,
				  struct op_jit_table **ret);
void op_jit_table_free(struct op_jit_table *table); // Accepts NULL.

/** Take note of a fork, exec, mapping or exit. */
struct op_error *op_jit_table_apply(struct op_jit_table *table, const struct op_record *record);

/** Get ready for op_jit_table_find(). `image` is the region's own. */
void op_jit_table_prepare(struct op_jit_table *table, const struct op_task *task, uint64_t time,
			  const struct op_region *region, const struct op_image *image);
/**
 * Amend `code`, which `task` ran in `region` at `time`, if that is generated or holds a runtime's
 * hand-made code. False if its frames are not known yet. Several threads may ask at once.
 */
bool op_jit_table_find(const struct op_jit_table *table, const struct op_task *task, uint64_t time,
		       const struct op_region *region, struct op_code *code);
/** Let the stack tell its time more finely than its entry will, if names may depend on that. */
void op_jit_table_stamp(const struct op_jit_table *table, uint32_t pid, uint64_t time,
			struct op_stack *stack);

/** Take in finished work, and begin what is due. Sets *has_news if any frames became known. */
struct op_error *op_jit_table_collect(struct op_jit_table *table, bool *has_news);
/** Have all that the files hold by now copied. With `is_last`, nothing more will be. */
void op_jit_table_hurry(struct op_jit_table *table, bool is_last);
/** Wait up to `patience` for that. False if it is done. */
bool op_jit_table_await(struct op_jit_table *table, uint64_t patience);
/** Add the names of the logs that may still be written or referred to. */
OP_MUST_CHECK bool op_jit_table_list_kept(const struct op_jit_table *table,
					  struct op_strings *names);
