#include "daemon/off_cpu/stand_ins.h"

#include "libutil/clock.h"

#define CLASS_BITS 2
#define CLASSES_PER_DOUBLING (1U << CLASS_BITS)
#define LIFETIME (2 * OP_SECOND)

static unsigned int class_of(uint64_t length)
{
	length = OP_MAX(length, OP_MICROSECOND);
	unsigned int doublings = 63 - __builtin_clzll(length);
	return doublings * CLASSES_PER_DOUBLING +
	       (length >> (doublings - CLASS_BITS)) % CLASSES_PER_DOUBLING;
}

bool op_stand_ins_offer(struct op_stand_ins *stand_ins, struct op_site *site, uint64_t length,
			uint64_t time)
{
	struct op_stand_in added = { site, time, class_of(length), op_site_state(site) };
	OP_VECTOR_FOR_EACH(known, stand_ins) {
		if (known->length_class != added.length_class || known->state != added.state)
			continue;
		op_site_ref(site);
		op_site_unref(known->site);
		*known = added;
		return true;
	}
	return op_stand_ins_push(stand_ins, added) && op_site_ref(site);
}

struct op_site *op_stand_ins_find(const struct op_stand_ins *stand_ins, unsigned int states,
				  uint64_t length)
{
	const struct op_stand_in *best = NULL;
	unsigned int wanted = class_of(length), least = CLASSES_PER_DOUBLING;
	OP_VECTOR_FOR_EACH(known, stand_ins) {
		unsigned int distance = abs((int)known->length_class - (int)wanted);
		if (distance > least || !(states >> known->state & 1) ||
		    (best && distance == least && known->seen_at < best->seen_at))
			continue;
		best = known;
		least = distance;
	}
	return best ? best->site : NULL;
}

void op_stand_ins_expire(struct op_stand_ins *stand_ins, uint64_t time)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(known, stand_ins) {
		if (known->seen_at + LIFETIME > time)
			stand_ins->items[kept++] = *known;
		else
			op_site_unref(known->site);
	}
	stand_ins->count = kept;
	if (!kept)
		op_stand_ins_release(stand_ins);
}
