#include "daemon/source/perf_data/recording.h"

#include <inttypes.h>

#include "daemon/source/perf_data/events.h"
#include "daemon/source/perf_data/reader.h"
#include "libop/settings.h"

#define UNEVEN_RATIO 3 // Of the longest period to the mean.

static void tell_of_uneven_periods(const struct op_event *event, struct op_perf_total total,
				   const struct op_notices *notices)
{
	if (event->count_is_default && total.longest_period / UNEVEN_RATIO > event->count)
		op_notify(notices,
			  "warning: a sample of %s stands for %" PRIu64
			  " events on average, but for up to %" PRIu64
			  ". Reports count samples, so their shares will differ from perf's; "
			  "record with a fixed period (-c)",
			  event->name, event->count, total.longest_period);
}

static void add_event(struct op_recording *recording, const struct op_perf_attr *described,
		      struct op_perf_total total, const struct op_notices *notices)
{
	const struct perf_event_attr *attr = &described->attr;
	struct op_event *event = &recording->events.items[recording->events.count++];
	*event = op_perf_event_of(described, total.weight / total.count);
	tell_of_uneven_periods(event, total, notices);
	if (op_perf_copies_stack(attr))
		recording->stack_bytes = attr->sample_stack_user;
	if (op_perf_copies_stack(attr) || (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		recording->callers = OP_ALL_CALLERS;
	// Only a timer's interrupt can be held off; other software events fire in place.
	recording->by_nmi &= event->kind != OP_EVENT_TIMER;
	if (attr->enable_on_exec && recording->scope != OP_SCOPE_SYSTEM)
		recording->scope = OP_SCOPE_COMMAND;
}

struct op_error *op_perf_describe(const struct op_perf_header *header,
				  const struct op_perf_survey *survey,
				  const struct op_notices *notices, struct op_recording *recording,
				  struct op_u32s *event_of_attr)
{
	*recording = (struct op_recording){
		.host = header->host,
		.source = OP_PERF_DATA_SOURCE,
		.by_nmi = op_perf_machine_of(header) == &op_arch_x86_64,
		.scope = survey->is_system_wide ? OP_SCOPE_SYSTEM : OP_SCOPE_PROCESSES,
	};
	if (!*recording->host.cpu_name)
		snprintf(recording->host.cpu_name, sizeof(recording->host.cpu_name), "unknown");
	for (size_t i = 0; i < header->attrs.count; i++) {
		struct op_perf_total total = survey->totals.items[i];
		OP_TRY_ALLOC(op_u32s_push(event_of_attr, total.count ? recording->events.count :
								       OP_PERF_NO_EVENT));
		if (total.count && recording->events.count == OP_MAX_EVENTS)
			return op_error_advise(op_error_new(E2BIG,
							    "it has samples of more than %d events",
							    OP_MAX_EVENTS),
					       "Record fewer at a time.");
		if (total.count)
			add_event(recording, &header->attrs.items[i], total, notices);
	}
	op_perf_tell_events_apart(&recording->events);
	if (recording->events.count)
		return NULL;
	if (survey->lacks_records)
		return op_error_advise(op_error_new(ENODATA, "its sound part holds no samples"),
				       "Copy the file again, or record again.");
	return op_error_advise(op_error_new(ENODATA, "it holds no samples"),
			       "Make one with `perf record`, of a program that runs long enough.");
}
