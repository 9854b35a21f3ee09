// The names that mean the same on every machine: the kernel's portable events, and the original's.
// Lists of names are words parted by spaces, and match in any letter case.
#pragma once

#include "libop/event.h"

struct op_portable {
	const char *names;
	uint32_t type;
	uint64_t config;
	enum op_event_kind kind;
	bool is_kernel_only; // In user mode, it would count nothing.
	double per_cycle;
	const char *description;
};

/** See events/original_names.def. */
struct op_original_event_name {
	const char *names, *masks, *successors;
};

#define OP_NEAR_MARK '~'

struct op_word {
	char text[OP_EVENT_NAME_SIZE];
};

/** Take the first word off *list. False if there is none. */
bool op_next_word(const char **list, struct op_word *ret);
bool op_has_word(const char *list, const char *word);

/** The name by which reports show it. */
struct op_word op_portable_name(const struct op_portable *portable);

// Each of these gives NULL if there is no such entry.
const struct op_portable *op_portable_at(size_t index);
const struct op_portable *op_portable_named(const char *name);
const struct op_portable *op_portable_numbered(uint32_t type, uint64_t config);
const struct op_original_event_name *op_original_event_name_at(size_t index);
const struct op_original_event_name *op_original_event_named(const char *name);
/** The portable event of that name, or of the same meaning as that name of the original's. */
const struct op_portable *op_meaning_of(const char *name);
/** The same, but it may be one that only comes close. */
const struct op_portable *op_nearest_meaning_of(const char *name);
