// A profile for pprof, and for the services that take its format. doc/exports.md says what it
// holds.
#include "pp/format/pprof_code.h"
#include "pp/format/writer.h"

#define MOST_LABELS 8

struct labels {
	OpPprof__Label items[MOST_LABELS], *list[MOST_LABELS];
	size_t count;
};

static OpPprof__Label *add_label(struct op_pprof_stream *stream, struct labels *labels,
				 const char *key)
{
	OpPprof__Label *label = labels->list[labels->count] = &labels->items[labels->count];
	labels->count++;
	op_pprof__label__init(label);
	label->key_text = op_pprof_text(stream, key);
	return label;
}

static void label_with_text(struct op_pprof_stream *stream, struct labels *labels, const char *key,
			    const char *text)
{
	if (*text)
		add_label(stream, labels, key)->value_text = op_pprof_text(stream, text);
}

static void label_with_id(struct op_pprof_stream *stream, struct labels *labels, const char *key,
			  uint32_t id)
{
	OpPprof__Label *label = add_label(stream, labels, key);
	label->number = id;
	// pprof drops a 0 that has no unit.
	label->unit_text = op_pprof_text(stream, "count");
}

static void label_sample(struct op_pprof_stream *stream, const struct op_profile *profile,
			 const struct op_sample *sample, struct labels *labels)
{
	const struct op_task_info *task = &profile->tasks.items[sample->task];
	label_with_text(stream, labels, "application", op_application_name(profile, task));
	if (profile->images.items[task->executable].origin == OP_FROM_FOLDED)
		return;
	label_with_text(stream, labels, "host", op_host_of(profile, sample->task)->name);
	label_with_text(stream, labels, "comm", task->name);
	label_with_text(stream, labels, "cgroup", task->cgroup);
	label_with_text(stream, labels, "state", op_state_name(sample->state));
	label_with_id(stream, labels, "pid", task->pid);
	label_with_id(stream, labels, "tid", task->tid);
	if (task->uid != OP_UNKNOWN_UID)
		label_with_id(stream, labels, "uid", task->uid);
}

static OpPprof__Quantity quantity_of(struct op_pprof_stream *stream, const char *name, bool is_time)
{
	OpPprof__Quantity quantity = OP_PPROF__QUANTITY__INIT;
	quantity.name_text = op_pprof_text(stream, name);
	quantity.unit_text = op_pprof_text(stream, is_time ? "nanoseconds" : "count");
	return quantity;
}

static OpPprof__Quantity weight_of(struct op_pprof_stream *stream, const struct op_event *event,
				   const char *unit)
{
	bool is_time = strcmp(unit, "ns") == 0;
	// Viewers know a profile of CPU time by this name.
	return quantity_of(stream, is_time && !op_event_is_timed(event) ? "cpu" : event->name,
			   is_time);
}

// Each event has two values in every sample: its count, and its weight.
static void add_heading(struct op_pprof_stream *stream, const struct op_profile *profile)
{
	OpPprof__Profile heading = OP_PPROF__PROFILE__INIT;
	OP_VECTOR_FOR_EACH(each, &profile->events) {
		char name[OP_EVENT_NAME_SIZE + sizeof("_samples")] = "samples";
		if (each != profile->events.items)
			snprintf(name, sizeof(name), "%s_samples", each->event.name);
		OpPprof__Quantity count = quantity_of(stream, name, false),
				  weight = weight_of(stream, &each->event, op_weight_unit(each));
		OP_PPROF_APPEND(stream, quantities, &count);
		OP_PPROF_APPEND(stream, quantities, &weight);
		if (each == profile->events.items)
			heading.default_quantity_text =
				profile->query.estimates ? weight.name_text : count.name_text;
	}
	const struct op_event *first = &profile->events.items[0].event;
	OpPprof__Quantity period = weight_of(stream, first, op_event_unit(first->kind));
	heading.period_quantity = &period;
	heading.period = (int64_t)first->count;
	heading.start_ns = (int64_t)profile->circumstances.first_wall;
	heading.duration_ns = (int64_t)profile->circumstances.duration;
	op_pprof_add(stream, &heading);
}

static bool map_main_program(struct op_pprof_code *code)
{
	const struct op_profile *profile = code->report->profile;
	OP_SCOPED(op_u64s) counts = { 0 }; // By build.
	if (!op_u64s_extend(&counts, profile->builds.count))
		return false;
	uint32_t busiest = 0;
	OP_VECTOR_FOR_EACH(sample, &code->report->samples.list) {
		uint32_t build =
			op_profile_build(profile, profile->tasks.items[sample->task].executable);
		counts.items[build] += sample->amount.count;
		busiest = counts.items[build] > counts.items[busiest] ? build : busiest;
	}
	return op_pprof_mapping(code, &profile->builds.items[busiest]);
}

static struct op_error *add_samples(struct op_pprof_code *code)
{
	const struct op_profile *profile = code->report->profile;
	OP_SCOPED(op_u64s) locations = { 0 };
	OP_SCOPED(op_u64s) values = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&values, 2 * profile->events.count));
	OP_VECTOR_FOR_EACH(sample, &code->report->samples.list) {
		struct labels labels = { 0 };
		label_sample(code->stream, profile, sample, &labels);
		OP_TRY_ALLOC(op_pprof_stack(code, sample->node, &locations));
		uint64_t *own = &values.items[2 * sample->event];
		own[0] = sample->amount.count;
		own[1] = op_weight_of(profile, sample);
		OpPprof__Sample message = OP_PPROF__SAMPLE__INIT;
		message.location_ids = locations.items;
		message.n_location_ids = locations.count;
		message.values = (int64_t *)values.items;
		message.n_values = values.count;
		message.labels = labels.list;
		message.n_labels = labels.count;
		OP_PPROF_APPEND(code->stream, samples, &message);
		own[0] = own[1] = 0;
	}
	return NULL;
}

static struct op_error *write_pprof(const struct op_report *report, FILE *out)
{
	OP_SCOPED(op_pprof_stream) stream = { 0 };
	OP_SCOPED(op_pprof_code) code = { .report = report, .stream = &stream };
	op_pprof_start(&stream, out);
	add_heading(&stream, report->profile);
	OP_VECTOR_FOR_EACH(line, &report->notices->list)
		if (op_is_warning(*line))
			OP_PPROF_APPEND(&stream, comment_texts, op_pprof_text(&stream, *line));
	OP_TRY_ALLOC(map_main_program(&code));
	OP_TRY(add_samples(&code));
	return op_pprof_finish(&stream);
}

const struct op_writer_ops op_pprof_writer = {
	.name = "pprof",
	.extensions = { "pb.gz", "pprof.gz" },
	.title = "pprof's format",
	.is_binary = true,
	.only_view = OP_VIEW_SAMPLES,
	.refuses = OP_OTHER_REPORTS | OP_USES(DIFFERENTIAL) | OP_USES(OWNERS),
	.samples = { .detail = OP_DETAIL_ADDRESSES, .has_lines = true },
	.write = write_pprof,
};
