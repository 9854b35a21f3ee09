// Reads from the kernel's log what happened before the driver began to sample a boot.
#pragma once

#include "libdb/boot.h"

/** A zeroed one is at the log's start. */
struct op_boot_log_reader {
	struct op_boot_log log;
	uint64_t records;
	uint64_t initramfs_start;
	bool is_done;
};

/** One record, as /dev/kmsg gives it. */
void op_boot_log_take(struct op_boot_log_reader *reader, const char *record);
/** A log that cannot be read lacks its start. */
struct op_boot_log op_live_boot_log(void);
