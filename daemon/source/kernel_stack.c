#include "daemon/source/kernel_stack.h"

static const struct op_landmark *landmark_at(const struct op_kernel_layout *layout,
					     uint64_t address)
{
	for (size_t i = 0; i < layout->landmark_count; i++)
		if (op_range_holds(&layout->landmarks[i].range, address))
			return &layout->landmarks[i];
	return NULL;
}

// The innermost interrupt counts, as one may have interrupted another.
static bool end_at_interrupt(const struct op_kernel_layout *layout, struct op_sample *sample)
{
	struct op_chain *chain = &sample->kernel_chain;
	bool is_leaving = false;
	for (size_t i = 0; i < chain->count; i++) {
		uint64_t address = op_chain_at(chain, i) - (i > 0);
		const struct op_landmark *landmark = landmark_at(layout, address);
		if (!i && landmark)
			sample->kernel_link = 0;
		else if (!i && sample->kernel_link)
			landmark = landmark_at(layout, sample->kernel_link - 1);
		if (landmark && landmark->kind == OP_LEAVES_INTERRUPT) {
			is_leaving = true;
		} else if (landmark && (landmark->kind == OP_SERVES_SOFTIRQ ||
					(landmark->kind == OP_SERVES_HARDIRQ && !is_leaving))) {
			sample->interrupt =
				landmark->kind == OP_SERVES_SOFTIRQ ? OP_SOFTIRQ : OP_HARDIRQ;
			chain->count = i + 1;
			return true;
		} else if (op_range_holds(&layout->entry, address)) {
			is_leaving = false;
		}
	}
	return false;
}

// The source knows of an interrupt a little before, and after, its handler is on the stack.
static bool end_at_entry(const struct op_kernel_layout *layout, struct op_sample *sample)
{
	struct op_chain *chain = &sample->kernel_chain;
	for (size_t i = 0; sample->interrupt == OP_HARDIRQ && i < chain->count; i++) {
		if (op_range_holds(&layout->entry, op_chain_at(chain, i))) {
			chain->count = i + 1;
			return true;
		}
	}
	return false;
}

// The kernel gives up on its own stack, without a word, in code that has no ORC data.
static bool is_broken(const struct op_kernel_layout *layout, const struct op_sample *sample)
{
	const struct op_chain *chain = &sample->kernel_chain;
	if (!layout->entry.end || !chain->count)
		return false;
	uint64_t last = op_chain_at(chain, chain->count - 1);
	const struct op_landmark *landmark = landmark_at(layout, last);
	if (op_range_holds(&layout->entry, last) || (landmark && landmark->kind == OP_STARTS_STACK))
		return false;
	// A stack that came from user mode must lead back to it. Those of the idle tasks start in
	// many places, so for the rest, look for a break at an interrupted instruction.
	return sample->has_user_state || chain->count == 1 ||
	       op_range_holds(&layout->entry, op_chain_at(chain, chain->count - 2));
}

static uint64_t link_beyond_chain(const struct op_sample *sample)
{
	// Its top bits may hold a signature.
	uint64_t link = sample->kernel_link | ~op_arch_arm64.code_mask;
	const struct op_chain *chain = &sample->kernel_chain;
	return sample->kernel_link && chain->count > 1 && link != op_chain_at(chain, 1) ? link : 0;
}

void op_examine_kernel_stack(const struct op_kernel_layout *layout, struct op_sample *sample)
{
	sample->kernel_link = link_beyond_chain(sample);
	if (end_at_interrupt(layout, sample) || end_at_entry(layout, sample))
		sample->kernel_chain_is_cut = false;
	else
		sample->kernel_chain_is_cut |= sample->interrupt || is_broken(layout, sample);
	if (!sample->interrupt)
		return;
	sample->has_user_state = false;
	sample->user = (struct op_snapshot){ 0 };
}

static bool is_in_either(const struct op_address_range ranges[2], uint64_t address)
{
	return op_range_holds(&ranges[0], address) || op_range_holds(&ranges[1], address);
}

void op_examine_switch(const struct op_kernel_layout *layout, struct op_sample *sample)
{
	struct op_chain *chain = &sample->kernel_chain;
	size_t own = 0;
	for (size_t i = 0; i + 1 < chain->count; i++) {
		uint64_t address = op_chain_at(chain, i) - (i > 0);
		bool is_for_io = is_in_either(layout->io_waits, address);
		if (is_for_io && sample->state == OP_SLEEPING)
			sample->state = OP_IO_WAIT;
		if (is_for_io || is_in_either(layout->scheduler, address))
			own = i + 1;
	}
	sample->kernel_link = 0;
	sample->kernel_chain_is_cut |= is_broken(layout, sample);
	if (!own)
		return;
	chain->data += own * sizeof(uint64_t);
	chain->count -= own;
	sample->address = op_chain_at(chain, 0) - 1;
}
