// Gathers samples in hash tables, and appends what is new to a segment file.
#pragma once

#include "libdb/slice.h"
#include "libdb/stack_table.h"

#define OP_STEP_LENGTH (100 * OP_MILLISECOND)

struct op_segment_writer;

/** Draw the id of a new segment. */
struct op_error *op_segment_id_draw(struct op_segment_id *ret);

/** `header` is copied. Nothing is written before the first flush. */
struct op_error *op_segment_writer_new(const struct op_segment_header *header,
				       struct op_segment_writer **ret);
void op_segment_writer_free(struct op_segment_writer *writer); // Accepts NULL.
OP_DEFINE_AUTO(op_segment_writer)

/** Each gives the index by which frames, tasks and entries refer to it. */
uint32_t op_segment_add_image(struct op_segment_writer *writer, const struct op_image_info *image);
uint32_t op_segment_add_task(struct op_segment_writer *writer, const struct op_task_info *task);
struct op_stack_table *op_segment_stacks(struct op_segment_writer *writer);
OP_MUST_CHECK bool op_segment_add_entry(struct op_segment_writer *writer, struct op_entry entry);
/** What the next flush will store beside the entries. Add to it. */
struct op_accounts *op_segment_accounts(struct op_segment_writer *writer);
/** Or give all the accounts of a flush in slices, which then tell the time that it covers. */
OP_MUST_CHECK bool op_segment_add_slice(struct op_segment_writer *writer,
					const struct op_slice *slice);

/** Whether it is time for a new segment, so as to bound memory. */
bool op_segment_is_full(const struct op_segment_writer *writer);
/** The samples that a successful flush has yet to store. */
uint64_t op_segment_unwritten(const struct op_segment_writer *writer);

/**
 * Append what is new, which happened within `span`, to `fd`. With `end`, also mark the segment
 * as complete. After a failure, only the accounts and op_segment_unwritten() are of any use.
 */
struct op_error *op_segment_flush(struct op_segment_writer *writer, int fd, struct op_span span,
				  const struct op_cpu_use *end);
