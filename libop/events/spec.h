// Events as users type them. Only the form is checked here, so that settings saved on one machine
// can be read on any other.
#pragma once

#include "libop/event.h"
#include "libutil/text.h"

/** name[:count[:unitmask[:kernel[:user]]]] */
struct op_event_spec {
	char name[OP_EVENT_NAME_SIZE];
	char mask[OP_EVENT_NAME_SIZE]; // A name or a decimal number. "" and "0" ask for the
				       // default.
	uint64_t count;		       // 0 asks for the default rate.
	bool kernel, user;
	bool has_modes; // One of them was typed.
};

struct op_event_specs {
	struct op_event_spec items[OP_MAX_EVENTS];
	size_t count;	 // 0 asks for the default event.
	bool lack_count; // They have no such field, as for ocount.
};

/** Split at commas, apart from those between the slashes of pmu/term,term/. */
OP_MUST_CHECK bool op_event_list_split(struct op_strings *items, const char *list);
/** Add the specs of a comma list. "default" adds nothing. */
struct op_error *op_event_specs_add(struct op_event_specs *specs, const char *list);
/** Write all five fields. A default count is left empty. */
void op_event_spec_format(const struct op_event_spec *spec, struct op_buffer *out);

static inline bool op_is_default_mask(const char *mask)
{
	return !*mask || strcmp(mask, "0") == 0;
}
