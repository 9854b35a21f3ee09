#include "daemon/source/perf_data/events.h"

#include <inttypes.h>

#include "libop/events/names.h"

#define MODIFIERS "ukhIGHpPSDWeb"

static enum op_event_kind kind_of(const struct perf_event_attr *attr)
{
	// On a CPU with two kinds of core, the upper half says which.
	const struct op_portable *portable =
		op_portable_numbered(attr->type, (uint32_t)attr->config);
	return portable ? portable->kind : OP_EVENT_OTHER;
}

uint64_t op_perf_nominal_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return attr->sample_period;
	return kind_of(attr) == OP_EVENT_TIMER && attr->sample_freq ?
		       OP_SECOND / attr->sample_freq :
		       1;
}

// As in r003c:ppp and cpu/mem-loads/P. The modes are fields of our own.
static void drop_modifiers(char *name)
{
	char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
	if (slash && !slash[1 + strspn(slash + 1, MODIFIERS)])
		slash[1] = 0;
	else if (colon && colon > name && !colon[1 + strspn(colon + 1, MODIFIERS)])
		*colon = 0;
}

// perf's name is whatever was typed, as in page-faults/period=1/u, and a cut file has none.
static void name_event(const struct op_perf_attr *described, struct op_event *event)
{
	const struct perf_event_attr *attr = &described->attr;
	const struct op_portable *portable = op_portable_numbered(attr->type, attr->config);
	if (portable || *described->name)
		snprintf(event->name, sizeof(event->name), "%s",
			 portable ? op_portable_name(portable).text : described->name);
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
	const struct op_portable *portable =
		op_portable_numbered(attr->type, (uint32_t)attr->config);
	snprintf(event.description, sizeof(event.description), "%s",
		 portable ? portable->description : "An event of perf's");
	return event;
}

static size_t count_namesakes(const struct op_events *events, size_t index, size_t among)
{
	size_t count = 0;
	for (size_t i = 0; i < among; i++)
		count += strcasecmp(events->items[i].name, events->items[index].name) == 0;
	return count;
}

void op_perf_tell_events_apart(struct op_events *events)
{
	const struct op_events before = *events;
	for (size_t i = 0; i < before.count; i++)
		if (count_namesakes(&before, i, before.count) > 1)
			snprintf(events->items[i].name, OP_EVENT_NAME_SIZE, "%.*s.%u",
				 OP_EVENT_NAME_SIZE - (int)sizeof(".255"), before.items[i].name,
				 (uint8_t)count_namesakes(&before, i, i + 1));
}
