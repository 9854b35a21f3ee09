// An event as it is counted, and as a session keeps it.
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"

#define OP_MAX_EVENTS 24
#define OP_EVENT_NAME_SIZE 128
#define OP_EVENT_TEXT_SIZE 256
#define OP_TIMER_NAME "CPU_CLOCK"
#define OP_OFF_CPU_NAME "OFF_CPU"
#ifdef __aarch64__
#define OP_CYCLES_NAME "CPU_CYCLES"
#else
#define OP_CYCLES_NAME "CPU_CLK_UNHALTED"
#endif
#define OP_MANY_MASKS "multiple flags"

// Stored in sessions.
enum op_event_kind {
	OP_EVENT_OTHER = 0,
	OP_EVENT_TIMER = 1, // Counts nanoseconds on a CPU.
	OP_EVENT_CYCLES = 2,
	OP_EVENT_SOFTWARE = 3, // The kernel counts it in its own code, with no interrupt.
	// These count nanoseconds from switch to switch, with each microsecond as a sample.
	OP_EVENT_OFF_CPU = 4,
	OP_EVENT_ON_CPU = 5,
};

// What a recording of waits could not see. Stored in sessions, as the unit mask of OFF_CPU.
enum op_wait_lack {
	OP_LACKS_WAKE_UPS = 1, // A sleep lasts until the thread runs again.
	OP_LACKS_IO_STATE = 2, // Most waits for I/O count as sleep.
	OP_LACKS_STACKS = 4,   // Only long waits have them.
};

struct op_event {
	char name[OP_EVENT_NAME_SIZE];
	char description[OP_EVENT_TEXT_SIZE];
	char stands_in_for[OP_EVENT_NAME_SIZE]; // The cycle event that this timer replaces, or "".
	enum op_event_kind kind;
	uint64_t count;
	uint64_t unit_mask;
	bool count_is_default; // Drawn afresh for each run, so it does not tell events apart.
	bool kernel, user;
	char mask_name[OP_EVENT_NAME_SIZE];	   // Only where the number does not say it all.
	char mask_description[OP_EVENT_TEXT_SIZE]; // "" if there is none.
	double per_cycle; // In a program that has many, or 0 if unknown. It is not stored.
};

struct op_events {
	struct op_event items[OP_MAX_EVENTS];
	size_t count;
};

/** The least count that lists show. A smaller one is raised. */
uint64_t op_event_least_count(enum op_event_kind kind);
/** What the count counts, in the plural. */
const char *op_event_unit(enum op_event_kind kind);

/** OFF_CPU, then ON_CPU. `lacks` has bits of enum op_wait_lack. */
struct op_events op_events_of_waits(unsigned int lacks);

/** Write the five fields of a spec that asks for exactly this event. */
void op_event_format(const struct op_event *event, struct op_buffer *out);
/** Whether samples of the two may be added together. */
bool op_event_same(const struct op_event *a, const struct op_event *b);
/** Whether `name` is the event's name, an alias, or a name of the event it stands in for. */
bool op_event_answers_to(const struct op_event *event, const char *name);
