/* SPDX-License-Identifier: GPL-2.0-or-later */
// One CPU's buffer of samples. Only that CPU writes, with no lock, and one writer may interrupt
// another. One reader, on any CPU, takes the records out. A record never wraps.
#ifndef OPROFILE_RING_H
#define OPROFILE_RING_H

#include <asm/local.h>

#include "stream.h"

struct oprofile_ring {
	u8 *data;
	unsigned long size;
	// These count bytes, and only grow.
	local_t reserved;
	unsigned long published, consumed;
	local_t writers;
};

struct oprofile_reservation {
	struct oprofile_record *record;
	unsigned long end;
};

int oprofile_ring_allocate(struct oprofile_ring *ring, unsigned long size, int cpu);
void oprofile_ring_free(struct oprofile_ring *ring);

// False if the ring is full.
bool oprofile_ring_reserve(struct oprofile_ring *ring, u32 size, struct oprofile_reservation *ret);
// The record's own size may be less than was reserved.
void oprofile_ring_commit(struct oprofile_ring *ring, const struct oprofile_reservation *room);
unsigned long oprofile_ring_used(const struct oprofile_ring *ring);

// The oldest record, or NULL.
const struct oprofile_record *oprofile_ring_peek(struct oprofile_ring *ring);
void oprofile_ring_consume(struct oprofile_ring *ring);

#endif
