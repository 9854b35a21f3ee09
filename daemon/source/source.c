#include "daemon/source/source.h"

#include <inttypes.h>

#include "daemon/source/driver_module.h"
#include "daemon/source/driver_source.h"
#include "daemon/source/live_host.h"
#include "daemon/source/perf_source.h"
#include "libop/events/rate.h"

struct op_recording op_recording_for(const struct op_source_ops *ops,
				     const struct op_settings *settings, enum op_scope scope)
{
	struct op_recording recording = { .host = op_live_host(),
					  .scope = scope,
					  .separation = settings->separation,
					  .callers = settings->callers };
	if (settings->callers)
		recording.stack_bytes = op_settings_stack_bytes(settings);
	snprintf(recording.source, sizeof(recording.source), "%s", ops->name);
	return recording;
}

struct op_error *op_plan_recording(struct op_recording *recording,
				   const struct op_event_specs *specs, struct op_abilities *can,
				   struct op_event_setups *ret)
{
	OP_SCOPED(op_catalog) catalog = { 0 };
	can->source = recording->source;
	can->cpu_khz = recording->host.cpu_khz;
	OP_TRY(op_plan_events(specs, &catalog, can, ret));
	recording->events = op_events_of(ret);
	return NULL;
}

// Most machines have no driver, and that is not worth a word here.
static void pass_over_driver(struct op_error *err, const struct op_notices *notices)
{
	if (err->code != ENODEV)
		op_notify(notices, "warning: %s; using %s instead", err->cause,
			  op_perf_source_ops.name);
	op_error_free(err);
}

struct op_error *op_source_choose(enum op_source_choice choice, const struct op_notices *notices,
				  const struct op_source_ops **ret)
{
	*ret = &op_perf_source_ops;
	if (choice == OP_SOURCE_PERF)
		return NULL;
	struct op_error *err = op_driver_load();
	if (!err)
		*ret = &op_driver_source_ops;
	else if (choice == OP_SOURCE_AUTO)
		pass_over_driver(OP_TAKE(err), notices);
	return err;
}

struct op_error *op_source_open(const struct op_settings *settings, const struct op_target *target,
				const struct op_notices *notices, struct op_source **ret)
{
	const struct op_source_ops *ops;
	OP_TRY(op_source_choose(settings->source, notices, &ops));
	struct op_error *err = ops->open(settings, target, notices, ret);
	if (err && (err->code == EBUSY || err->code == EXDEV) &&
	    settings->source == OP_SOURCE_AUTO && ops == &op_driver_source_ops) {
		pass_over_driver(err, notices);
		ops = &op_perf_source_ops;
		err = ops->open(settings, target, notices, ret);
	}
	return err;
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
		op_buffer_printf(out, "\n");
		if (op_event_is_steady(event))
			op_buffer_printf(out, "Rate %zu: %.0f Hz on each busy CPU\n", i,
					 op_event_rate(event, recording->host.cpu_khz));
	}
	if (source->gives_switches)
		op_buffer_printf(
			out, "Waits: " OP_OFF_CPU_NAME ", %s\n",
			op_events_of_waits(source->switches_lack).items[0].mask_description);
	if (recording->callers)
		op_buffer_printf(out, "Stack copy: %" PRIu32 " bytes\n", recording->stack_bytes);
}
