// Reads /proc/kallsyms, or a copy of it.
#pragma once

#include "daemon/source/record.h"
#include "libutil/map.h"

struct op_kallsyms {
	const char *path;
	uint64_t slide; // Added to each address: KASLR moves a kernel from boot to boot.
};

#define OP_LIVE_KALLSYMS ((struct op_kallsyms){ "/proc/kallsyms", 0 })

struct op_address_range {
	uint64_t start, end;
};

static inline bool op_range_holds(const struct op_address_range *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

/** Code by which a stack shows whose work it is. */
enum op_landmark_kind {
	OP_SERVES_HARDIRQ,
	OP_SERVES_SOFTIRQ,
	OP_LEAVES_INTERRUPT, // What it calls is the task's work again: signals, and scheduling.
	OP_STARTS_STACK,     // Outermost, like the entry code, though it lies elsewhere.
};

#define OP_MOST_LANDMARKS 48
#define OP_MOST_DEVICE_PATHS 24

struct op_landmark {
	struct op_address_range range;
	enum op_landmark_kind kind;
};

struct op_kernel_layout {
	struct op_address_range text;  // Empty if addresses are hidden from this user.
	struct op_address_range entry; // Where system calls, faults and interrupts come in.
	struct op_landmark landmarks[OP_MOST_LANDMARKS];
	size_t landmark_count;
	struct op_address_range scheduler[2]; // __schedule() and schedule().
	struct op_address_range io_waits[2];  // io_schedule() and io_schedule_timeout().
	struct op_address_range device_paths[OP_MOST_DEVICE_PATHS]; // See op_device_path_of().
	size_t device_path_count;
};

struct op_bpf_function {
	struct op_address_range range;
	char name[256];
};
OP_DEFINE_VECTOR(op_bpf_functions, struct op_bpf_function)

/** The address of one of the kernel's own symbols. 0 if it is missing or hidden. */
uint64_t op_kallsyms_find(struct op_kallsyms list, const char *name);
/**
 * The kernel takes some 50 ms to print its list, so this also extracts its own `symbols`.
 * The BPF functions' ranges are empty, as kallsyms has no sizes.
 */
struct op_error *op_kallsyms_survey(struct op_kallsyms list, struct op_kernel_layout *layout,
				    struct op_bpf_functions *bpf, struct op_buffer *symbols);
/** Names repeat, so the kernel's own go with their sizes, as a stack in /proc gives them. */
uint64_t op_kallsyms_key(const char *name, const char *module, uint64_t size);
/** The address of each function by its key, or of as many as memory allows. */
void op_kallsyms_index(struct op_kallsyms list, struct op_u64_map *ret);
/** The code symbols of the kernel or a module, by offset, so that no address is stored. */
struct op_error *op_kallsyms_extract(struct op_kallsyms list, const struct op_mapping *mapping,
				     struct op_buffer *out);

/** One line of kept symbols. A NULL name marks where code ends. */
void op_put_symbol(struct op_buffer *out, uint64_t offset, char type, const char *name);
