// What we ask of perf_event_open.
#pragma once

#include <linux/perf_event.h>

#include "libdb/model.h"
#include "libop/events/encoding.h"

// PERF_FORMAT_LOST, from Linux 6.0.
#define OP_PERF_FORMAT_LOST (1U << 4)

/** A descriptor, or -1 with errno. */
int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu);

/** An event that counts nothing, for a ring to belong to. */
struct perf_event_attr op_perf_ring_attr(size_t wake_at_bytes);
/** Gives the records of tasks and mappings. */
struct perf_event_attr op_perf_tracker_attr(enum op_scope scope);
/** Gives the records of BPF functions that come and go. */
struct perf_event_attr op_perf_bpf_attr(void);
/** Counts, and gives no samples. */
struct perf_event_attr op_perf_counter_attr(const struct op_event *event,
					    const struct op_encoding *encoding,
					    enum op_scope scope);
uint32_t op_perf_most_stack_bytes(void);
struct perf_event_attr op_perf_sampler_attr(const struct op_event *event,
					    const struct op_encoding *encoding,
					    const struct op_recording *recording);
