#include "daemon/unwind/red_zone.h"

#define PUSHED 48 // Six registers.
#define VARIABLES 32
#define SAVED_SP_AT 24

// The function rounds sp down to 256 words of the hash, and moves it within that block. So the
// saved sp has a known place, and must be one that rounds to the same block.
bool op_find_sha2_cfa(const struct op_snapshot *snapshot, uint64_t *ret)
{
	static const struct {
		uint64_t word, rounds;
	} hashes[] = { { 4, 64 }, { 8, 80 } };
	const struct op_arch *arch = snapshot->arch;
	for (size_t i = 0; arch == &op_arch_x86_64 && i < OP_COUNT(hashes); i++) {
		uint64_t word = hashes[i].word, schedule = 2 * word * hashes[i].rounds, saved;
		uint64_t block = snapshot->registers.values[arch->sp] & -(256 * word);
		if (op_snapshot_word(snapshot, block + schedule + SAVED_SP_AT, &saved) &&
		    ((saved - PUSHED - schedule - VARIABLES) & -(256 * word)) == block) {
			*ret = saved + arch->word_size;
			return true;
		}
	}
	return false;
}
