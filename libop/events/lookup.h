// Looks a name up among a machine's own events: portable, raw, libpfm4's and those in sysfs.
#pragma once

#include "libop/events/catalog.h"

#define OP_SET_TEXT(array, ...) snprintf(array, sizeof(array), __VA_ARGS__)

/** Adds to a setup that has no encodings, and leaves it so if the name is unknown. */
struct op_error *op_look_up_event(struct op_catalog *catalog, const char *name, const char *mask,
				  struct op_event_setup *setup);
