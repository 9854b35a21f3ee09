// Reads /proc/kallsyms.
#pragma once

#include "daemon/source/record.h"

struct op_address_range {
	uint64_t start, end;
};

static inline bool op_range_holds(const struct op_address_range *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

struct op_kernel_layout {
	struct op_address_range text;  // Empty if addresses are hidden from this user.
	struct op_address_range entry; // Where system calls, faults and interrupts come in.
	struct op_address_range hard_interrupts, soft_interrupts; // Their entry code.
};

/** Each includes those before it. The text is found at once; the rest may take 50 ms. */
enum op_layout_detail {
	OP_LAYOUT_TEXT,
	OP_LAYOUT_ENTRY,
	OP_LAYOUT_INTERRUPTS,
};

struct op_kernel_layout op_kallsyms_layout(enum op_layout_detail detail);
/** The code symbols of the kernel or a module, by offset, so that no address is stored. */
struct op_error *op_kallsyms_extract(const struct op_mapping *mapping, struct op_buffer *out);
