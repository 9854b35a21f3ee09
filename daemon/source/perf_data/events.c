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

// NULL unless it is one of the events that the kernel itself defines.
static const char *generic_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = OP_CYCLES_NAME,
		[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
		[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions",
		[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
		[PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
		[PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
	};
	static const char *const software[] = {
		[PERF_COUNT_SW_CPU_CLOCK] = OP_TIMER_NAME,
		[PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
		[PERF_COUNT_SW_PAGE_FAULTS] = "page-faults",
		[PERF_COUNT_SW_CONTEXT_SWITCHES] = "context-switches",
		[PERF_COUNT_SW_CPU_MIGRATIONS] = "cpu-migrations",
		[PERF_COUNT_SW_PAGE_FAULTS_MIN] = "minor-faults",
		[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "major-faults",
		[PERF_COUNT_SW_ALIGNMENT_FAULTS] = "alignment-faults",
		[PERF_COUNT_SW_EMULATION_FAULTS] = "emulation-faults",
	};
	if (attr->type == PERF_TYPE_HARDWARE && attr->config < OP_COUNT(hardware))
		return hardware[attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < OP_COUNT(software))
		return software[attr->config];
	return NULL;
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
	const char *generic = generic_name(attr);
	if (generic || *described->name)
		snprintf(event->name, sizeof(event->name), "%s",
			 generic ? generic : described->name);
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
