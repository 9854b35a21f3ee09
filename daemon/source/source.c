#include "daemon/source/source.h"

#include <inttypes.h>

#include "daemon/source/perf_source.h"
#include "libop/event_plan.h"

struct op_error *op_source_choose(enum op_source_choice choice, const struct op_source_ops **ret)
{
	*ret = &op_perf_source_ops;
	if (choice == OP_SOURCE_DRIVER)
		return op_error_advise(
			op_error_new(ENODEV, "the source is set to the oprofile kernel driver, "
					     "which this release does not have"),
			"Use perf_event, with: opcontrol --source=auto");
	return NULL;
}

struct op_error *op_source_open(const struct op_settings *settings, const struct op_target *target,
				const struct op_notices *notices, struct op_source **ret)
{
	const struct op_source_ops *ops;
	OP_TRY(op_source_choose(settings->source, &ops));
	OP_TRY(ops->open(settings, target, notices, ret));
	const struct op_recording *recording = &(*ret)->recording;
	op_announce_events(&recording->events, ops->name, recording->host.cpu_khz,
			   recording->callers, notices);
	return NULL;
}

void op_source_free(struct op_source *source)
{
	if (source)
		source->ops->close(source);
}

void op_source_describe(const struct op_source *source, struct op_buffer *out)
{
	const struct op_recording *recording = &source->recording;
	op_buffer_printf(out, "Source: %s\n", recording->source);
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct op_event *event = &recording->events.items[i];
		op_buffer_printf(out, "Real event %zu: ", i);
		op_event_format(event, out);
		if (*event->stands_in_for)
			op_buffer_printf(out, ", " OP_STANDS_IN_PHRASE " %s", event->stands_in_for);
		op_buffer_printf(out, "\nRate %zu: %.0f Hz on each busy CPU\n", i,
				 op_event_rate(event, recording->host.cpu_khz));
	}
	if (recording->callers)
		op_buffer_printf(out, "Stack copy: %" PRIu32 " bytes\n", recording->stack_bytes);
}
