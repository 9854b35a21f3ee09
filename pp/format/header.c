#include "pp/format/header.h"

#include <inttypes.h>
#include <math.h>

#include "libutil/printable.h"

#define LEAST_PLAIN_PERCENT 0.001

struct op_percent_text op_format_percent(double percent)
{
	struct op_percent_text out = { "      0" };
	if (percent > 0)
		snprintf(out.text, sizeof(out.text),
			 percent > LEAST_PLAIN_PERCENT ? "%7.4f" : "%7.1e", percent);
	out.text[7] = 0; // 100.0000 loses a digit.
	return out;
}

struct op_percent_text op_format_change(double percent)
{
	struct op_percent_text out = { "      0" };
	if (percent != 0)
		snprintf(out.text, sizeof(out.text),
			 fabs(percent) > LEAST_PLAIN_PERCENT ? "%+7.4f" : "%+7.1e", percent);
	return out;
}

bool op_is_tick(const struct op_event *event)
{
	return !event->count && strcmp(event->name, "TIMER") == 0;
}

static const char *mask_text(const struct op_event *event)
{
	return *event->mask_description ? event->mask_description :
	       event->unit_mask		? OP_MANY_MASKS :
					  "No unit mask";
}

static void write_event(const struct op_profile_event *each, FILE *out)
{
	const struct op_event *event = &each->event;
	if (op_is_tick(event)) {
		fputs("Profiling through timer interrupt", out);
		return;
	}
	fputs("Counted ", out);
	op_print_text(out, event->name, OP_ESCAPE_AS_HEX);
	fputs(" events (", out);
	op_print_text(out, event->description, OP_ESCAPE_AS_HEX);
	if (op_was_multiplexed(each))
		fprintf(out, ", on a counter for %.0f%% of the time", 100 * op_share_of_time(each));
	fprintf(out, ") with a unit mask of 0x%02" PRIx64 " (", event->unit_mask);
	op_print_text(out, mask_text(event), OP_ESCAPE_AS_HEX);
	fprintf(out, ") count %" PRIu64, event->count);
}

void op_write_header(const struct op_profile *profile, const char *prefix, FILE *out)
{
	static const char *const axes[OP_AXES] = {
		[OP_AXIS_TGID] = "Processes with a thread group ID of",
		[OP_AXIS_TID] = "Processes with a thread ID of",
		[OP_AXIS_CPU] = "Samples on CPU",
	};
	const struct op_host *host = &profile->circumstances.newest.host;
	fprintf(out, "%sCPU: ", prefix);
	op_print_text(out, host->cpu_name, OP_ESCAPE_AS_HEX);
	if (host->cpu_khz)
		fprintf(out, ", speed %g MHz (estimated)", (double)host->cpu_khz / 1000);
	OP_VECTOR_FOR_EACH(each, &profile->events) {
		fprintf(out, "\n%s", prefix);
		write_event(each, out);
	}
	for (size_t i = 0; profile->axis && i < profile->columns.count; i++) {
		uint32_t value = profile->columns.items[i].values[profile->axis];
		fprintf(out, "\n%s%s ", prefix, axes[profile->axis]);
		fprintf(out, value == OP_ALL ? "all" : "%" PRIu32, value);
	}
	fputc('\n', out);
}
