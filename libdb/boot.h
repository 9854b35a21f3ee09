// What the recording of a boot holds beside its samples. The enums' orders are stored.
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"

#define OP_KEPT_INITCALLS 24

enum op_boot_phase {
	OP_BEFORE_INIT,
	OP_FROM_INIT,
	OP_BOOT_PHASES,
};

/** What the machine did at a moment: the first of these that held. */
enum op_boot_use {
	OP_BOOT_COMPUTES, // Some thread was on a CPU.
	OP_BOOT_AWAITS_IO,
	OP_BOOT_AWAITS_DEVICE,
	OP_BOOT_IDLES,
	OP_BOOT_USES,
};

struct op_initcall {
	char name[64];
	uint64_t duration;
};

/** What the kernel's log told of the time before the sampling. */
struct op_boot_log {
	bool lacks_start;
	uint64_t initramfs_time; // For which its first program had run; or 0.
	uint64_t initcall_count, initcall_time;
	struct op_initcall slowest[OP_KEPT_INITCALLS]; // In that order. The rest are zeroed.
};

struct op_boot {
	uint64_t start, end; // Of the sampling. Both are 0 unless the recording is of a boot.
	uint64_t wall_offset;
	bool was_full;	    // A buffer was, at `end`.
	uint64_t init_time; // When the real init began; 0 if that was not seen.
	char init_path[128];
	uint64_t times[OP_BOOT_PHASES][OP_BOOT_USES];
	struct op_boot_log log;
};

/** As a block, which is empty if it is no boot. */
void op_encode_boot(struct op_buffer *out, const struct op_boot *boot);
void op_decode_boot(struct op_cursor *in, struct op_boot *boot);
