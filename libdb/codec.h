// The records inside chunks, each encoder beside its decoder. A decoder leaves bad input to the
// cursor's overrun flag, and its strings point into the cursor's bytes.
#pragma once

#include "libdb/stack_table.h"

OP_DEFINE_VECTOR(op_entries, struct op_entry)

void op_encode_header(struct op_buffer *out, const struct op_segment_header *header);
/** False when out of memory. The caller releases header->replaces. */
OP_MUST_CHECK bool op_decode_header(struct op_cursor *in, struct op_segment_header *header);

void op_encode_image(struct op_buffer *out, const struct op_image_info *image);
struct op_image_info op_decode_image(struct op_cursor *in);
void op_encode_task(struct op_buffer *out, const struct op_task_info *task);
struct op_task_info op_decode_task(struct op_cursor *in);

/** The frames and nodes from these indexes on. */
void op_encode_stacks(struct op_buffer *out, const struct op_stack_table *table, size_t first_frame,
		      size_t first_node);
/** Put them in their places, which are below `limit`. Any place skipped over is left OP_MISSING. */
OP_MUST_CHECK bool op_decode_stacks(struct op_cursor *in, size_t limit, struct op_frames *frames,
				    struct op_nodes *nodes);
#define OP_MISSING UINT32_MAX

void op_encode_accounts(struct op_buffer *out, const struct op_accounts *accounts, size_t events);
void op_decode_accounts(struct op_cursor *in, struct op_accounts *accounts, size_t events);

/** Sorts `entries`. */
void op_encode_entries(struct op_buffer *out, struct op_entries *entries,
		       const struct op_events *events);
/** Replaces the contents of `entries`. */
OP_MUST_CHECK bool op_decode_entries(struct op_cursor *in, struct op_entries *entries,
				     const struct op_events *events);
