// The events that a machine or a type of CPU has, for ophelp and `opcontrol --list-events`.
#pragma once

#include "libop/events/plan.h"

struct op_listed_event {
	const char *name, *description;
	uint64_t least_count;
	struct op_table_masks masks;
	const char *default_mask_name; // NULL if its number says it all.
	uint64_t default_mask;
	bool has_default_mask;
	bool is_only_counted; // It cannot be sampled.
};
OP_DEFINE_VECTOR(op_listed_events, struct op_listed_event)

/** A zeroed one is empty. */
struct op_listing {
	const char *cpu_name, *advice;
	unsigned int counters;
	struct op_listed_events events;
	struct op_strings strings;
};

/** All but the events. */
struct op_error *op_listing_describe_cpu(struct op_listing *listing, struct op_catalog *catalog);
struct op_error *op_listing_build(struct op_listing *listing, struct op_catalog *catalog);
void op_listing_release(struct op_listing *listing);

void op_listing_write_text(const struct op_listing *listing, FILE *out);
void op_listing_write_xml(const struct op_listing *listing, FILE *out);
