// A pprof file as it is written: gzipped messages, which a reader merges into one.
#pragma once

#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

#include "libutil/buffer.h"
#include "libutil/map.h"
#include "libutil/text.h"
#include "pp/format/pprof.pb-c.h"

/** A failed allocation is sticky, and op_pprof_finish() reports it. */
struct op_pprof_stream {
	FILE *out;
	z_stream zlib;
	struct op_buffer pending;
	struct op_name_map text_ids;
	struct op_strings texts;
	bool failed;
};

void op_pprof_start(struct op_pprof_stream *stream, FILE *out);
void op_pprof_stream_release(struct op_pprof_stream *stream);
/** Add the fields that `part` has to the profile. */
void op_pprof_add(struct op_pprof_stream *stream, const OpPprof__Profile *part);
/** The index of a text, which is made printable, and added if it is new. NULL counts as empty. */
int64_t op_pprof_text(struct op_pprof_stream *stream, const char *text);
struct op_error *op_pprof_finish(struct op_pprof_stream *stream);

/** Add one item to a repeated field of the profile. */
#define OP_PPROF_APPEND(stream, field, item)                      \
	do {                                                      \
		OpPprof__Profile part_ = OP_PPROF__PROFILE__INIT; \
		__typeof__(*part_.field) item_ = (item);          \
		part_.field = &item_;                             \
		part_.n_##field = 1;                              \
		op_pprof_add(stream, &part_);                     \
	} while (0)
