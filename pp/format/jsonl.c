// A flat row of JSON for each stack, task and step of time. doc/exports.md has the schema.
#include <assert.h>
#include <inttypes.h>

#include "pp/format/json_text.h"
#include "pp/format/writer.h"

#define SCHEMA 1

// Rows are many and repeat each other, so each of their parts is encoded once.
struct parts {
	struct op_strings tasks, events, functions;
	struct op_u32s path;
};

static void parts_release(struct parts *parts)
{
	op_strings_release(&parts->tasks);
	op_strings_release(&parts->events);
	op_strings_release(&parts->functions);
	op_u32s_release(&parts->path);
}

static json_t *describe_task(const struct op_profile *profile, size_t index)
{
	const struct op_task_info *task = &profile->tasks.items[index];
	const struct op_host *host = op_host_of(profile, index);
	const char *application = op_application_name(profile, task);
	return json_pack("{so so so sI sI so sI so}", "host", op_json_text(host->name), "boot_id",
			 op_json_text(host->boot_id), "application", op_json_text(application),
			 "pid", (json_int_t)task->pid, "tid", (json_int_t)task->tid, "comm",
			 op_json_text(task->name), "uid", (json_int_t)task->uid, "cgroup",
			 op_json_text(task->cgroup));
}

static bool encode_parts(const struct op_report *report, struct parts *parts)
{
	const struct op_profile *profile = report->profile;
	for (size_t i = 0; i < profile->tasks.count; i++)
		if (!op_json_encode(&parts->tasks, describe_task(profile, i)))
			return false;
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (!op_json_encode(&parts->events,
				    json_pack("{so ss}", "event", op_json_text(each->event.name),
					      "unit", op_weight_unit(each))))
			return false;
	OP_VECTOR_FOR_EACH(function, &report->samples.functions) {
		OP_AUTO_FREE char *name = op_format("%s%s", function->name, op_mark_of(function));
		if (!name || !op_json_encode(&parts->functions, op_json_text(name)))
			return false;
	}
	return true;
}

static bool write_row(const struct op_report *report, const struct op_sample *sample,
		      struct parts *parts, FILE *out)
{
	const struct op_sample_set *set = &report->samples;
	assert(parts->tasks.list.items && parts->events.list.items);
	struct op_clock_step step = report->profile->clock_steps.list.items[sample->step];
	for (uint32_t node = sample->node; node != OP_NO_FRAME;
	     node = set->nodes.items[node].parent)
		if (!op_u32s_push(&parts->path, op_sample_frame_at(set, node)->function))
			return false;
	fprintf(out,
		"{\"schema\":%d,\"time_ms\":%" PRIu64 ",\"step_ms\":%" PRIu64
		",%s,%s,\"state\":\"%s\",\"stack\":[",
		SCHEMA, (uint64_t)(step.start / OP_MILLISECOND),
		(uint64_t)(step.length / OP_MILLISECOND), parts->tasks.list.items[sample->task],
		parts->events.list.items[sample->event], op_state_name(sample->state));
	while (parts->path.count) {
		fputs(parts->functions.list.items[parts->path.items[--parts->path.count]], out);
		if (parts->path.count)
			fputc(',', out);
	}
	fprintf(out, "],\"count\":%" PRIu64 ",\"weight\":%" PRIu64 "}\n", sample->amount.count,
		op_weight_of(report->profile, sample));
	return true;
}

static struct op_error *write_jsonl(const struct op_report *report, FILE *out)
{
	OP_SCOPED(parts) parts = { 0 };
	OP_TRY_ALLOC(encode_parts(report, &parts));
	OP_VECTOR_FOR_EACH(sample, &report->samples.list)
		OP_TRY_ALLOC(write_row(report, sample, &parts, out));
	return NULL;
}

const struct op_writer_ops op_jsonl_writer = {
	.name = "jsonl",
	.extensions = { "ndjson" },
	.title = "jsonl",
	.only_view = OP_VIEW_SAMPLES,
	.refuses = OP_OTHER_REPORTS | OP_USES(DIFFERENTIAL) | OP_USES(OWNERS),
	.samples = { .detail = OP_DETAIL_NAMES, .step = 60 * OP_SECOND, .is_exact = true },
	.write = write_jsonl,
};
