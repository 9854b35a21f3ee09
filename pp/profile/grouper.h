// Streams the entries of segments through the selection, into a profile's groups.
#pragma once

#include "libdb/segment_reader.h"
#include "pp/profile/profile.h"

static inline uint64_t op_group_key_hash(struct op_group_key key)
{
	return op_hash_bytes(&key, sizeof(key));
}

static inline bool op_group_key_equal(struct op_group_key a, struct op_group_key b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

/** Zero it, and set the profile, whose events must be known. */
struct op_grouper {
	struct op_profile *profile;
	struct op_id_map groups,
		arcs; // By the key's hash, or the next free number: an index, plus one.
	size_t thinned_to;
	struct op_id_map tasks, hosts;
	uint32_t lap; // Of the segment at hand.
	// If set, a segment's selected entries are not counted. They go here, as the segment has
	// them, each with the key that it has in the profile.
	struct op_error *(*divert)(void *context, const struct op_entry *entry,
				   const struct op_group_key *key);
	void *context;
};

void op_grouper_release(struct op_grouper *grouper);
/** Also adds the segment's accounts to the profile's circumstances. */
struct op_error *op_grouper_add(struct op_grouper *grouper, struct op_segment *segment,
				const char *store);

#define OP_UNSELECTED UINT32_MAX
/** The profile's index for the event, or OP_UNSELECTED. */
uint32_t op_grouper_event(const struct op_grouper *grouper, struct op_event event);
/** Add what has been selected, less those keys that were not asked for. */
struct op_error *op_grouper_count(struct op_grouper *grouper, struct op_group_key key,
				  struct op_amount amount, bool is_arc);
/** After the profile's groups have been changed, and `groups` has been released. */
struct op_error *op_grouper_reindex(struct op_grouper *grouper);
