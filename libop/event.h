// Events: what a user asks for, and what is really counted.
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"

#define OP_MAX_EVENTS 24
#define OP_EVENT_NAME_SIZE 128
#define OP_TIMER_NAME "CPU_CLOCK"
#ifdef __aarch64__
#define OP_CYCLES_NAME "CPU_CYCLES"
#else
#define OP_CYCLES_NAME "CPU_CLK_UNHALTED"
#endif

// Stored in sessions.
enum op_event_kind {
	OP_EVENT_UNKNOWN = 0,
	OP_EVENT_TIMER = 1, // Counts nanoseconds on a CPU.
	OP_EVENT_CYCLES = 2,
};

/** name[:count[:unitmask[:kernel[:user]]]], as typed. */
struct op_event_spec {
	char name[OP_EVENT_NAME_SIZE];
	enum op_event_kind kind;
	uint64_t count; // 0 asks for the default rate.
	uint64_t unit_mask;
	bool kernel, user;
};

struct op_event_specs {
	struct op_event_spec items[OP_MAX_EVENTS];
	size_t count; // 0 asks for the default event.
};

/** An event as it is sampled. */
struct op_event {
	char name[OP_EVENT_NAME_SIZE];
	char description[256];
	char stands_in_for[OP_EVENT_NAME_SIZE]; // The cycle event that this timer replaces, or "".
	enum op_event_kind kind;
	uint64_t count;
	uint64_t unit_mask;
	bool count_is_default; // Drawn afresh for each run, so it does not tell events apart.
	bool kernel, user;
};

struct op_events {
	struct op_event items[OP_MAX_EVENTS];
	size_t count;
};

enum op_event_kind op_event_kind_of(const char *name);
const char *op_event_description(enum op_event_kind kind);
uint64_t op_event_least_count(enum op_event_kind kind);

/** Add the specs of a comma list. "default" adds nothing. */
struct op_error *op_event_specs_add(struct op_event_specs *specs, const char *list);
/** Write all five fields. A default count is left empty. */
void op_event_spec_format(const struct op_event_spec *spec, struct op_buffer *out);

/** Write the five fields of a spec that asks for exactly this event. */
void op_event_format(const struct op_event *event, struct op_buffer *out);
/** Whether samples of the two may be added together. */
bool op_event_same(const struct op_event *a, const struct op_event *b);
/** Whether `name` is the event's name, an alias, or a name of the event it stands in for. */
bool op_event_answers_to(const struct op_event *event, const char *name);
