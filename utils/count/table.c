#include "utils/count/table.h"

#include <inttypes.h>

#include "libutil/clock.h"
#include "libutil/printable.h"

#define LABEL_GAP 9
#define PLACE_WIDTH 10
#define COUNT_WIDTH 25
#define SCALED_BELOW 0.99

struct label {
	char text[2 * OP_EVENT_NAME_SIZE + 32];
};

// It is the name as typed, unless the timer stood in. The modes are those that were really counted.
static struct label label_of(const struct op_count_layout *layout, uint32_t index)
{
	const struct op_event *event = &layout->setups->items[index].event;
	const struct op_event_spec *spec = &layout->specs->items[index];
	struct label label;
	bool stands_in = *event->stands_in_for;
	int length = snprintf(label.text, sizeof(label.text), "%s",
			      stands_in || !layout->specs->count ? event->name : spec->name);
	uint64_t number = 0;
	if (!stands_in && *spec->mask && !op_parse_u64(spec->mask, 10, &number))
		length += snprintf(label.text + length, sizeof(label.text) - length, ":%s",
				   spec->mask);
	else if (*spec->mask || spec->has_modes)
		length += snprintf(label.text + length, sizeof(label.text) - length, ":0x%" PRIx64,
				   number);
	bool has_both = op_ignores_modes(event, OP_TO_COUNT);
	if (spec->has_modes)
		snprintf(label.text + length, sizeof(label.text) - length, ":%d:%d",
			 event->kernel || has_both, event->user || has_both);
	return label;
}

static double share_of(const struct op_event_time *time)
{
	return time->running < time->enabled ? (double)time->running / (double)time->enabled : 1;
}

static uint64_t count_of(const struct op_event_time *time, bool is_scaled)
{
	double share = share_of(time);
	return is_scaled && share > 0 && share < 1 ?
		       (uint64_t)((double)time->counted / share + 0.5) :
		       time->counted;
}

// Tasks take turns, and CPUs run side by side.
static uint64_t duration_of(const struct op_count_layout *layout,
			    const struct op_readings *readings)
{
	uint64_t durations[OP_MAX_EVENTS] = { 0 }, longest = 0;
	OP_VECTOR_FOR_EACH(reading, readings) {
		uint64_t *duration = &durations[reading->event];
		*duration = op_scope_of_mode(layout->mode) == OP_SCOPE_SYSTEM ?
				    reading->time.enabled :
				    *duration + reading->time.enabled;
		longest = OP_MAX(longest, *duration);
	}
	return longest;
}

static void merge_places(struct op_readings *readings)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(reading, readings)
		if (kept && readings->items[kept - 1].event == reading->event)
			op_event_time_add(&readings->items[kept - 1].time, &reading->time);
		else
			readings->items[kept++] = *reading;
	readings->count = kept;
}

static void write_duration(uint64_t duration, FILE *out)
{
	uint64_t seconds = duration / OP_SECOND;
	fputs("Events were actively counted for ", out);
	if (!seconds)
		fprintf(out, "%" PRIu64 " nanoseconds.\n", duration);
	else if (seconds < 60)
		fprintf(out, "%.1f seconds.\n", op_seconds(duration));
	else
		fprintf(out, " %" PRIu64 " minutes and %" PRIu64 " seconds.\n", seconds / 60,
			seconds % 60);
}

static void write_timestamp(const struct op_count_layout *layout, FILE *out)
{
	uint64_t tenths = op_now(CLOCK_REALTIME) / (OP_SECOND / 10);
	fprintf(out, "%s%" PRIu64 ".%" PRIu64 "\n",
		layout->is_brief ? "timestamp," : "Current time (seconds since epoch): ",
		tenths / 10, tenths % 10);
}

static void write_heading(const struct op_count_layout *layout, bool is_scaled, int label_width,
			  FILE *out)
{
	static const char *const subjects[] = {
		[OP_COUNT_SYSTEM] = "the whole system",
		[OP_COUNT_CPUS] = "the specified CPU(s)",
		[OP_COUNT_PROCESSES] = "the specified process(es)",
		[OP_COUNT_THREADS] = "the specified thread(s)",
	};
	fprintf(out, "Event counts (%s) for ", is_scaled ? "scaled" : "actual");
	op_print_text(out,
		      layout->mode == OP_COUNT_COMMAND ? layout->command_path :
							 subjects[layout->mode],
		      OP_ESCAPE_AS_HEX);
	fprintf(out, ":\n\t%-*s", label_width, "Event");
	if (layout->is_separated)
		fprintf(out, "%-*s", PLACE_WIDTH,
			op_scope_of_mode(layout->mode) == OP_SCOPE_SYSTEM ? "CPU" : "Task ID");
	fprintf(out, "%-*s%% time counted\n", COUNT_WIDTH, "Count");
}

// Gives the width.
static int write_grouped(uint64_t number, FILE *out)
{
	if (number < 1000)
		return fprintf(out, "%" PRIu64, number);
	int width = write_grouped(number / 1000, out);
	return width + fprintf(out, ",%03" PRIu64, number % 1000);
}

static void write_row(const struct op_count_layout *layout, const struct op_reading *reading,
		      bool is_scaled, int label_width, FILE *out)
{
	struct label label = label_of(layout, reading->event);
	uint64_t count = count_of(&reading->time, is_scaled);
	if (layout->is_brief) {
		const char *quote = strchr(label.text, ',') ? "\"" : "";
		if (layout->is_separated)
			fprintf(out, "%" PRIu32 ",", reading->place);
		fprintf(out, "%s%s%s,%" PRIu64 ",", quote, label.text, quote, count);
	} else {
		fprintf(out, "\t%-*s", label_width, label.text);
		if (layout->is_separated)
			fprintf(out, "%-*" PRIu32, PLACE_WIDTH, reading->place);
		int width = write_grouped(count, out);
		fprintf(out, "%*s", OP_MAX(COUNT_WIDTH - width, 1), "");
	}
	if (share_of(&reading->time) > 0)
		fprintf(out, "%.2f\n", 100 * share_of(&reading->time));
	else
		fputs("Event not counted\n", out);
}

void op_write_counts(const struct op_count_layout *layout, struct op_readings *readings, FILE *out)
{
	fputc('\n', out);
	if (layout->has_intervals)
		write_timestamp(layout, out);
	else if (!layout->is_brief)
		write_duration(duration_of(layout, readings), out);
	if (!layout->is_separated)
		merge_places(readings);
	bool is_scaled = false;
	int label_width = 0;
	OP_VECTOR_FOR_EACH(reading, readings) {
		int width = (int)strlen(label_of(layout, reading->event).text) + LABEL_GAP;
		label_width = OP_MAX(label_width, width);
		is_scaled |= share_of(&reading->time) < SCALED_BELOW;
	}
	if (!layout->is_brief)
		write_heading(layout, is_scaled, label_width, out);
	OP_VECTOR_FOR_EACH(reading, readings)
		write_row(layout, reading, is_scaled, label_width, out);
}
