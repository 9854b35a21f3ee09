// The rows of some segments, ready for one insert: opreport's jsonl, each marked with its upload.
#pragma once

#include <zlib.h>

#include "pp/profile/sessions.h"
#include "utils/fleet/ledger.h"

/** A zeroed one is empty. It must not move. */
struct op_parcel {
	z_stream stream;
	struct op_buffer rows;	  // In gzip's format.
	struct op_buffer entries; // For the ledger.
	size_t segments;
	uint64_t row_count;
};

void op_parcel_release(struct op_parcel *parcel);
/**
 * Name the samples of one of the sessions' segments, and add them. Unless memory ran out, an error
 * leaves the parcel as it was. Its code is ESTALE if the segment has gone.
 */
struct op_error *op_parcel_add(struct op_parcel *parcel, const struct op_sessions *sessions,
			       const struct op_indexed_segment *segment,
			       const struct op_segment_header *header,
			       const struct op_notices *notices);
bool op_parcel_is_full(const struct op_parcel *parcel);
/** Insert the rows, and only then the entries that make them count. */
struct op_error *op_parcel_send(struct op_parcel *parcel, struct op_fleet_server *server);
