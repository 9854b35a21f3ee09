// SPDX-License-Identifier: GPL-2.0-or-later
#include "ring.h"

#include <linux/slab.h>
#include <linux/topology.h>

// Comes before each record, and before the room that is skipped at the ring's end.
struct slot {
	u32 size;
	u32 has_record;
};

int oprofile_ring_allocate(struct oprofile_ring *ring, unsigned long size, int cpu)
{
	ring->size = round_up(size, PAGE_SIZE);
	// A size that is too large must fail, and not call in the OOM killer.
	ring->data = kvmalloc_node(ring->size, GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN,
				   cpu_to_node(cpu));
	return ring->data ? 0 : -ENOMEM;
}

void oprofile_ring_free(struct oprofile_ring *ring)
{
	kvfree(ring->data);
}

static struct slot *slot_at(const struct oprofile_ring *ring, unsigned long position)
{
	return (struct slot *)(ring->data + position % ring->size);
}

// The outermost writer publishes for those that interrupted it, as its own record lies first.
static void leave(struct oprofile_ring *ring)
{
	for (;;) {
		unsigned long end = local_read(&ring->reserved);

		if (local_read(&ring->writers) > 1) {
			local_dec(&ring->writers);
			return;
		}
		smp_store_release(&ring->published, end); // Pairs with oprofile_ring_peek().
		barrier();
		local_dec(&ring->writers);
		barrier();
		if (local_read(&ring->reserved) == end)
			return;
		local_inc(&ring->writers);
		barrier();
	}
}

bool oprofile_ring_reserve(struct oprofile_ring *ring, u32 size, struct oprofile_reservation *ret)
{
	unsigned long start, skipped;

	size += sizeof(struct slot);
	local_inc(&ring->writers);
	barrier();
	do {
		start = local_read(&ring->reserved);
		skipped = ring->size - start % ring->size;
		skipped = skipped < size ? skipped : 0;
		ret->end = start + skipped + size;
		// Pairs with step_over(): the reader has done with these bytes.
		if (ret->end - smp_load_acquire(&ring->consumed) > ring->size) {
			leave(ring);
			return false;
		}
	} while (local_cmpxchg(&ring->reserved, start, ret->end) != start);

	if (skipped)
		*slot_at(ring, start) = (struct slot){ skipped, false };
	*slot_at(ring, start + skipped) = (struct slot){ size, true };
	ret->record = (struct oprofile_record *)(slot_at(ring, start + skipped) + 1);
	return true;
}

void oprofile_ring_commit(struct oprofile_ring *ring, const struct oprofile_reservation *room)
{
	struct slot *slot = (struct slot *)room->record - 1;
	u32 spare = slot->size - sizeof(*slot) - room->record->size;

	// What is spare goes back, unless another record has come to lie behind it.
	if (spare && local_cmpxchg(&ring->reserved, room->end, room->end - spare) == room->end)
		slot->size -= spare;
	leave(ring);
}

unsigned long oprofile_ring_used(const struct oprofile_ring *ring)
{
	return READ_ONCE(ring->published) - READ_ONCE(ring->consumed);
}

static void step_over(struct oprofile_ring *ring, const struct slot *slot)
{
	// Pairs with oprofile_ring_reserve().
	smp_store_release(&ring->consumed, ring->consumed + slot->size);
}

const struct oprofile_record *oprofile_ring_peek(struct oprofile_ring *ring)
{
	while (ring->consumed != smp_load_acquire(&ring->published)) { // Pairs with leave().
		const struct slot *slot = slot_at(ring, ring->consumed);

		if (slot->has_record)
			return (const struct oprofile_record *)(slot + 1);
		step_over(ring, slot);
	}
	return NULL;
}

void oprofile_ring_consume(struct oprofile_ring *ring)
{
	step_over(ring, slot_at(ring, ring->consumed));
}
