#include "daemon/unwind/skim.h"

struct place {
	uint64_t pc, sp, fp;
};

// One mapping's code, which most callers share with their callees.
struct stretch {
	uint64_t start, size, offset;
	struct op_image *image;
	uint32_t image_number;
};

static bool enter(const struct op_rule_cache *cache, const struct op_code_finder *finder,
		  const struct op_arch *arch, uint64_t address, struct stretch *ret)
{
	struct op_code code;
	if (!finder->find(finder->context, address, &code) || !code.tables || code.jit_frames ||
	    op_unwind_tables_machine(code.tables) != arch->elf_machine)
		return false;
	*ret = (struct stretch){ .start = code.start,
				 .size = code.end - code.start,
				 .offset = code.offset - (address - code.start),
				 .image = code.image,
				 .image_number = op_rule_cache_number(cache, code.image_serial) };
	return true;
}

static bool step(const struct op_snapshot *snapshot, const struct op_rule *rule,
		 struct place *place)
{
	const uint64_t base = rule->cfa.base == snapshot->arch->sp ? place->sp : place->fp;
	struct place caller = { .sp = base + rule->cfa.value, .fp = place->fp };
	if (caller.sp <= place->sp ||
	    !op_snapshot_word(snapshot, caller.sp + rule->pc_slot, &caller.pc) ||
	    (rule->fp_slot && !op_snapshot_word(snapshot, caller.sp + rule->fp_slot, &caller.fp)))
		return false;
	caller.pc &= snapshot->arch->code_mask;
	*place = caller;
	return true;
}

bool op_skim(const struct op_rule_cache *cache, const struct op_code_finder *finder,
	     const struct op_snapshot *snapshot, size_t most_frames, struct op_registers *registers,
	     struct op_live_frames *frames)
{
	const struct op_arch *arch = snapshot->arch;
	if (arch->word_size != sizeof(uint64_t) || !op_register_is_known(registers, arch->fp))
		return false;
	struct place place = { registers->values[arch->pc], registers->values[arch->sp],
			       registers->values[arch->fp] };
	struct stretch in = { 0 };
	const size_t first = frames->count;
	size_t fetched = 0;
	while (frames->count < most_frames && op_live_frames_reserve(frames, frames->count + 1)) {
		op_snapshot_fetch_ahead(snapshot, place.sp, &fetched);
		const uint64_t call = place.pc - 1;
		if (call - in.start >= in.size && !enter(cache, finder, arch, call, &in))
			break;
		const uint64_t offset = call - in.start + in.offset;
		const struct op_rule *rule = op_rule_cache_peek(cache, in.image_number, offset);
		if (!rule || !rule->is_plain || !step(snapshot, rule, &place))
			break;
		frames->items[frames->count++] =
			(struct op_live_frame){ in.image, offset + 1, true };
	}
	if (frames->count == first)
		return false;
	registers->known = 0;
	op_register_set(registers, arch->pc, place.pc);
	op_register_set(registers, arch->sp, place.sp);
	op_register_set(registers, arch->fp, place.fp);
	return true;
}
