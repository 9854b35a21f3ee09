// How the kernel is asked for an event.
#pragma once

#include <sched.h>

#include "libop/event.h"

#define OP_MOST_CORE_KINDS 4
#define OP_CONFIG_WORDS 3

/** For one kind of core, or for one PMU outside the cores. */
struct op_encoding {
	uint32_t type;			  // As in perf_event_attr.
	uint64_t config[OP_CONFIG_WORDS]; // Its config, config1 and config2.
	unsigned int precise;		  // Its precise_ip.
	char pmu[32];			  // Its name in sysfs, or "".
	bool is_core;			  // The CPU's own counters count it.
	bool is_shared;			  // One CPU counts it for a whole package.
	bool has_cpus;			  // It is only for these.
	cpu_set_t cpus;
};

/** An event, with all that it takes to count it. */
struct op_event_setup {
	struct op_event event;
	struct op_encoding encodings[OP_MOST_CORE_KINDS];
	size_t encoding_count;
	bool is_partial;     // Some kind of core cannot count it.
	bool is_kernel_only; // In user mode, it would count nothing.
	// For a name of the original's that this CPU lacks: what is counted in its place.
	char successor[OP_EVENT_NAME_SIZE];
	bool successor_is_near; // It is close in meaning, but not the same.
};

struct op_event_setups {
	struct op_event_setup items[OP_MAX_EVENTS];
	size_t count;
};

/** NULL if the event is not counted on this CPU. */
static inline const struct op_encoding *op_encoding_on(const struct op_event_setup *setup,
						       uint32_t cpu)
{
	for (size_t i = 0; i < setup->encoding_count; i++)
		if (!setup->encodings[i].has_cpus || CPU_ISSET(cpu, &setup->encodings[i].cpus))
			return &setup->encodings[i];
	return NULL;
}

/** A CPU's own config, in the parts that the original kept apart. Only x86 has the last two. */
struct op_raw_parts {
	uint64_t code, unit_mask, extra;
};

// AMD's codes have 12 bits, of which the top four lie at bit 32. Intel has other uses for those.
static inline struct op_raw_parts op_raw_parts_of(uint64_t config, bool has_long_code)
{
#ifdef __x86_64__
	uint64_t top = has_long_code ? config & UINT64_C(0xf) << 32 : 0;
	return (struct op_raw_parts){ (config & 0xff) | top >> 24, config >> 8 & 0xff,
				      config & ~(top | 0xffff) };
#else
	(void)has_long_code;
	return (struct op_raw_parts){ .code = config };
#endif
}

static inline uint64_t op_raw_config_of(struct op_raw_parts parts)
{
#ifdef __x86_64__
	return (parts.code & 0xff) | parts.unit_mask << 8 | parts.code >> 8 << 32 | parts.extra;
#else
	return parts.code | parts.extra;
#endif
}
