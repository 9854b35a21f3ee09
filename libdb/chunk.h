// The framing of a segment file: a signature, then checked and deflated chunks.
#pragma once

#include "libdb/model.h"

#define OP_FORMAT_VERSION 1
#define OP_SIGNATURE_SIZE 12
#define OP_CHUNK_HEADER_SIZE 48
#define OP_CHUNK_LIMIT (256 * OP_MIB)
// Deflate cannot do better, so a larger claim is damage.
#define OP_BEST_RATIO 1032

enum op_chunk_type {
	OP_CHUNK_HEADER = 1,
	OP_CHUNK_NAMES = 2,
	OP_CHUNK_STACKS = 3,
	OP_CHUNK_ENTRIES = 4,
	OP_CHUNK_END = 5,
	OP_CHUNK_JIT = 64,   // In a JIT log, and never in a segment.
	OP_CHUNK_INDEX = 65, // Likewise, in a session's index.
};

struct op_chunk {
	uint32_t type;
	bool may_skip; // A reader that does not know the type may go on without it.
	struct op_span span;
	struct op_cursor stored; // From here on, filled only by reading.
	uint32_t raw_size;
};

enum op_chunk_status {
	OP_CHUNK_SOUND,
	OP_CHUNK_CUT, // The file ends inside it.
	OP_CHUNK_DAMAGED,
};

void op_signature_write(struct op_buffer *out);
/** The format version, or 0 if the signature is not there. */
uint32_t op_signature_read(struct op_cursor *in);

void op_chunk_write(struct op_buffer *out, const struct op_chunk *chunk,
		    const struct op_buffer *payload);
bool op_chunk_may_start(const struct op_cursor *in);
/** Read only a header, which leaves ret->stored with a size and no data. False if it is unsound. */
bool op_chunk_read_header(struct op_cursor *in, struct op_chunk *ret, uint32_t *payload_crc);
/** Read the chunk at the cursor. After damage, the cursor is at the next one that may be sound. */
enum op_chunk_status op_chunk_read(struct op_cursor *in, struct op_chunk *ret);
/** Replace the contents of `payload`. False if it cannot be had. */
bool op_chunk_payload(const struct op_chunk *chunk, struct op_buffer *payload);
