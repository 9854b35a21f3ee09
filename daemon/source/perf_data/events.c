#include "daemon/source/perf_data/events.h"

#include <inttypes.h>

#define MODIFIERS "ukhIGHpPSDWeb"

static enum op_event_kind kind_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK))
		return OP_EVENT_TIMER;
	// On a CPU with two kinds of core, the upper half says which.
	return attr->type == PERF_TYPE_HARDWARE &&
			       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES ?
		       OP_EVENT_CYCLES :
		       OP_EVENT_UNKNOWN;
}

uint64_t op_perf_nominal_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return attr->sample_period;
	return kind_of(attr) == OP_EVENT_TIMER && attr->sample_freq ?
		       OP_SECOND / attr->sample_freq :
		       1;
}

// As in cycles:ppp. The modes are fields of our own.
static void drop_modifiers(char *name)
{
	char *colon = strrchr(name, ':');
	if (colon && colon > name && !colon[1 + strspn(colon + 1, MODIFIERS)])
		*colon = 0;
}

static void name_event(const struct op_perf_attr *described, struct op_event *event)
{
	const struct perf_event_attr *attr = &described->attr;
	const char *name = event->kind == OP_EVENT_UNKNOWN || attr->config ? described->name :
			   event->kind == OP_EVENT_TIMER		   ? OP_TIMER_NAME :
									     OP_CYCLES_NAME;
	if (*name)
		snprintf(event->name, sizeof(event->name), "%s", name);
	else
		snprintf(event->name, sizeof(event->name), "type%" PRIu32 "-config%#" PRIx64,
			 attr->type, (uint64_t)attr->config);
	if (attr->type != PERF_TYPE_TRACEPOINT)
		drop_modifiers(event->name);
}

struct op_event op_perf_event_of(const struct op_perf_attr *described, uint64_t mean_period)
{
	const struct perf_event_attr *attr = &described->attr;
	// A group's members may have no period, and sample with their leader.
	bool varies = attr->freq || !attr->sample_period;
	struct op_event event = { .kind = kind_of(attr),
				  .count = varies ? mean_period : attr->sample_period,
				  .count_is_default = varies,
				  .kernel = !attr->exclude_kernel,
				  .user = !attr->exclude_user };
	name_event(described, &event);
	snprintf(event.description, sizeof(event.description), "%s",
		 event.kind == OP_EVENT_UNKNOWN ? "An event of perf's" :
						  op_event_description(event.kind));
	return event;
}
