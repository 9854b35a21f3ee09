// The table `uploads`. It is all the state that a sender has: a host keeps none.
#pragma once

#include "libdb/slice.h"
#include "libutil/map.h"
#include "utils/fleet/server.h"

/** The start of the id, which reads in hex as in the file's name. */
static inline uint64_t op_ledger_key(const struct op_segment_id *id)
{
	return be64toh(op_cursor_u64(&(struct op_cursor){ id->bytes, .size = sizeof(id->bytes) }));
}

struct op_ledger_entry {
	const struct op_segment_header *header;
	uint64_t upload;	  // What its rows are marked with; 0 if others stand for them.
	struct op_strings events; // Those that have rows. Borrowed.
	struct op_period wall;	  // Holds the times of all its rows.
	uint64_t end;		  // Monotonic.
	bool is_lost;		  // It is of no segment, but of a time that was dropped unsent.
};

/** Add to `known` those of `keys` that the servers have, alone or within a roll-up. */
struct op_error *op_ledger_look_up(struct op_fleet_server *server, const struct op_strings *hosts,
				   const struct op_u64s *keys, struct op_id_map *known);

/** Add to a statement, which starts empty. */
void op_ledger_add(struct op_buffer *entries, const struct op_ledger_entry *entry);
/** Run that statement, if there is one, and empty it. From then on, their rows count. */
struct op_error *op_ledger_commit(struct op_fleet_server *server, struct op_buffer *entries);

/** Up to where --keep has dropped a session. */
struct op_horizon {
	const char *boot_id;
	uint64_t time, wall;
};

/**
 * Whether an entry ends at the horizon. If not, *sent_until is the wall time up to which the hosts
 * had sent before it, or 0 if they never had.
 */
struct op_error *op_ledger_reaches(struct op_fleet_server *server, const struct op_strings *hosts,
				   struct op_horizon horizon, bool *ret, uint64_t *sent_until);
