// Goes through the records of a boot, to split its time exactly, and to find the real init.
#pragma once

#include "daemon/source/kallsyms.h"
#include "libutil/map.h"

struct op_boot_meter {
	struct op_sink sink;
	const struct op_kernel_layout *layout;
	struct op_boot *boot;

	uint64_t now;
	struct op_id_map busy_cpus;
	struct op_id_map in_device_path; // By thread: whether its last stack was.
	struct op_id_map waits;		 // By thread: the use that its present wait is.
	size_t waiters[OP_BOOT_USES];
	uint64_t exec_time;    // Of process 1, until its program is mapped.
	uint64_t first_device; // Of the program that it ran at the start.
};

/** `boot` must be zeroed. All but its log is filled in. */
void op_boot_meter_init(struct op_boot_meter *meter, const struct op_kernel_layout *layout,
			struct op_boot *boot);
void op_boot_meter_release(struct op_boot_meter *meter);
