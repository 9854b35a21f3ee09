#include "libop/event.h"

#include <inttypes.h>
#include <strings.h>

#include "libop/events/names.h"
#include "libutil/clock.h"

uint64_t op_event_least_count(enum op_event_kind kind)
{
	switch (kind) {
	case OP_EVENT_TIMER: // The kernel silently stretches a shorter one.
		return 10 * OP_MICROSECOND;
	case OP_EVENT_SOFTWARE:
		return 1;
	case OP_EVENT_CYCLES: // This and the next are the original's.
		return 3000;
	default:
		return 500;
	}
}

const char *op_event_unit(enum op_event_kind kind)
{
	if (kind == OP_EVENT_TIMER || kind == OP_EVENT_OFF_CPU || kind == OP_EVENT_ON_CPU)
		return "ns";
	return kind == OP_EVENT_CYCLES ? "cycles" : "events";
}

struct op_events op_events_of_waits(unsigned int lacks)
{
	struct op_event off = { .name = OP_OFF_CPU_NAME,
				.description = "Time off the CPU, as a sample for each microsecond",
				.kind = OP_EVENT_OFF_CPU,
				.count = OP_MICROSECOND,
				.unit_mask = lacks,
				.kernel = true,
				.user = true },
			on = { .name = "ON_CPU",
			       .description = "Time on a CPU, as a sample for each microsecond",
			       .kind = OP_EVENT_ON_CPU,
			       .count = OP_MICROSECOND,
			       .kernel = true,
			       .user = true };
	snprintf(off.mask_description, sizeof(off.mask_description), "%s%s%s%s",
		 lacks ? "in part" : "runnable, I/O wait and sleep",
		 lacks & OP_LACKS_WAKE_UPS ? ", no wake-ups" : "",
		 lacks & OP_LACKS_IO_STATE ? ", little of I/O" : "",
		 lacks & OP_LACKS_STACKS ? ", stacks of long waits only" : "");
	return (struct op_events){ .items = { off, on }, .count = 2 };
}

void op_event_format(const struct op_event *event, struct op_buffer *out)
{
	op_buffer_printf(out, "%s:%" PRIu64 ":", event->name, event->count);
	if (*event->mask_name)
		op_buffer_printf(out, "%s", event->mask_name);
	else
		op_buffer_printf(out, "%" PRIu64, event->unit_mask);
	op_buffer_printf(out, ":%d:%d", event->kernel, event->user);
}

bool op_event_same(const struct op_event *a, const struct op_event *b)
{
	bool same_count = a->count_is_default == b->count_is_default &&
			  (a->count_is_default || a->count == b->count);
	return strcasecmp(a->name, b->name) == 0 && same_count && a->unit_mask == b->unit_mask &&
	       strcasecmp(a->mask_name, b->mask_name) == 0 && a->kernel == b->kernel &&
	       a->user == b->user;
}

bool op_event_answers_to(const struct op_event *event, const char *name)
{
	const struct op_portable *meaning = op_meaning_of(name);
	if (strcasecmp(event->name, name) == 0)
		return true;
	if (!meaning)
		return false;
	// An import names these two as perf did, as in cpu_core/cycles/.
	if (meaning == op_meaning_of(OP_TIMER_NAME) || meaning->kind == OP_EVENT_CYCLES)
		return meaning->kind == event->kind ||
		       meaning == op_meaning_of(event->stands_in_for);
	// With a mask, an original's name is only a part of the portable event.
	return meaning == op_meaning_of(event->name) && !event->unit_mask;
}
