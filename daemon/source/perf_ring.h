// The kernel's ring buffers, two for each CPU: a flood of samples must not cost a mapping.
#pragma once

#include <linux/perf_event.h>

#include "libdb/model.h"
#include "libutil/notice.h"

struct op_ring {
	int fd;
	struct perf_event_mmap_page *control;
	uint8_t *data;
	size_t size;
	uint64_t head, tail;
	struct op_buffer unwrapped; // For a record that goes round the end.
	struct op_cursor next;	    // The record at the tail, once it has been looked at.
	uint64_t next_time;
};

struct op_cpu_rings {
	uint32_t cpu;
	struct op_ring samples, tasks;
};
OP_DEFINE_VECTOR(op_cpu_rings_vector, struct op_cpu_rings)

struct op_rings {
	struct op_cpu_rings_vector cpus;
	int fd; // Readable when some ring wants draining.
};

/** Map rings for the events of `recording`. Where memory is short, this shrinks its stack copy. */
struct op_error *op_rings_open(struct op_rings *rings, const struct op_u32s *cpus,
			       struct op_recording *recording, bool has_default_copy,
			       const struct op_notices *notices);
void op_rings_release(struct op_rings *rings);
/** Make `fd` unreadable until there is more. */
void op_rings_acknowledge(const struct op_rings *rings);

/** `poller` is the `fd` of the rings. False with errno; it must be unmapped even then. */
bool op_ring_map(struct op_ring *ring, int poller, uint32_t cpu, size_t size, size_t wake_at);
void op_ring_unmap(struct op_ring *ring);
/** Take note of what the kernel has written so far. */
void op_ring_refresh(struct op_ring *ring);
/** Whether ring->next holds a record from `time` or before. It is read in place. */
bool op_ring_peek(struct op_ring *ring, uint64_t time);
/** Go on to the next record. This one stays in place until its room is given back. */
void op_ring_pass(struct op_ring *ring);
void op_ring_give_back(struct op_ring *ring);
/** Both of those. */
void op_ring_consume(struct op_ring *ring);

struct op_perf_event {
	int fd;
	uint32_t event; // Its index in the recording; unused for a tracker.
};
OP_DEFINE_VECTOR(op_perf_event_vector, struct op_perf_event)

/** Open an event that writes to `ring`, and add it to `feeds`. A failure leaves errno. */
bool op_ring_feed(struct op_perf_event_vector *feeds, struct perf_event_attr attr, uint32_t event,
		  pid_t tid, uint32_t cpu, const struct op_ring *ring);
void op_close_feeds(struct op_perf_event_vector *feeds);
