#include "daemon/source/perf_merge.h"

#include "daemon/source/kernel_stack.h"

static uint64_t overlap_key(uint32_t tid, uint32_t cpu, uint32_t event)
{
	return op_pack(tid, cpu * OP_MAX_EVENTS + event);
}

// A thread that has an event twice gives samples under two ids. Only the first seen counts.
static struct op_error *check_overlap(struct op_perf_source *source, const struct op_record *record,
				      uint64_t id, bool *is_double)
{
	uint64_t *first =
		op_u64_map_insert(&source->first_ids, overlap_key(record->tid, record->sample.cpu,
								  record->sample.event));
	OP_TRY_ALLOC(first);
	*first = *first ? *first : id;
	*is_double = *first != id;
	return NULL;
}

static void forget_overlap(struct op_perf_source *source, uint32_t tid)
{
	OP_VECTOR_FOR_EACH(cpu, &source->rings.cpus)
		for (uint32_t event = 0; event < source->base.recording.events.count; event++)
			op_u64_map_remove(&source->first_ids, overlap_key(tid, cpu->cpu, event));
}

static struct op_error *take_sample(struct op_perf_source *source, const struct op_cpu_rings *cpu,
				    uint64_t id, struct op_sink *sink)
{
	const uint32_t *event = op_id_map_find(&source->events.event_of_id, id);
	struct op_record record;
	struct op_sample *sample = &record.sample;
	struct op_perf_layout layout =
		op_perf_live_layout(event ? source->events.sample_types[*event] : 0);
	if (!event ||
	    !op_perf_decode_sample(&source->decoder, cpu->samples.next, &layout, &record, NULL))
		return op_give_tally(sink, OP_LOST_IN_HARDWARE, 1);
	sample->event = *event;
	sample->weight = source->periods[*event];
	sample->cpu = cpu->cpu;
	sample->is_lent = true;

	bool is_double = false;
	if (source->events.may_overlap)
		OP_TRY(check_overlap(source, &record, id, &is_double));
	op_examine_kernel_stack(&source->kernel.layout, sample);
	enum op_tally cause;
	if (op_perf_is_left_out(&record, &cause))
		return op_give_tally(sink, cause, 1);
	if (sample->in_kernel)
		OP_TRY(op_code_watch_prepare(&source->code, &record, sink));
	return is_double ? NULL : op_task_watch_pass(&source->tasks, &record, sink);
}

static struct op_error *take_other(struct op_perf_source *source, const struct op_ring *ring,
				   bool holds_tasks, struct op_sink *sink)
{
	struct op_record record;
	if (!op_perf_decode_other(&source->decoder, ring->next, ring->next_time, &record))
		return NULL;
	if (record.type == OP_RECORD_TALLY && record.tally.cause == OP_LOST_IN_RING) {
		if (holds_tasks)
			record.tally.cause = OP_TASK_RECORDS_LOST;
		else
			source->reported.lost_samples += record.tally.count;
	}
	if (record.type == OP_RECORD_UNMAPPING ||
	    (record.type == OP_RECORD_MAPPING && record.mapping.kind == OP_IMAGE_BPF))
		return op_code_watch_pass_bpf(&source->code, &record, sink);
	if (record.type != OP_RECORD_TALLY && !record.pid)
		return NULL;
	if (record.type == OP_RECORD_EXIT && source->events.may_overlap)
		forget_overlap(source, record.tid);
	return op_task_watch_pass(&source->tasks, &record, sink);
}

static struct op_error *take_samples_until(struct op_perf_source *source, uint64_t time,
					   struct op_sink *sink)
{
	OP_VECTOR_FOR_EACH(cpu, &source->rings.cpus) {
		for (; op_ring_peek(&cpu->samples, time); op_ring_pass(&cpu->samples)) {
			uint64_t id = op_perf_sample_id(cpu->samples.next);
			OP_TRY(id ? take_sample(source, cpu, id, sink) :
				    take_other(source, &cpu->samples, false, sink));
		}
	}
	return op_perf_switches_take_until(source->switches, time, sink);
}

static struct op_ring *earliest_task_ring(struct op_perf_source *source, uint64_t time)
{
	struct op_ring *earliest = NULL;
	OP_VECTOR_FOR_EACH(cpu, &source->rings.cpus)
		if (op_ring_peek(&cpu->tasks, time) &&
		    (!earliest || cpu->tasks.next_time < earliest->next_time))
			earliest = &cpu->tasks;
	return earliest;
}

struct op_error *op_perf_merge(struct op_perf_source *source, uint64_t time, struct op_sink *sink)
{
	OP_TRY(op_code_watch_check(&source->code, time, sink));
	op_rings_acknowledge(&source->rings);
	OP_VECTOR_FOR_EACH(cpu, &source->rings.cpus) {
		op_ring_refresh(&cpu->samples);
		op_ring_refresh(&cpu->tasks);
	}
	op_perf_switches_refresh(source->switches, time);
	for (struct op_ring *ring; (ring = earliest_task_ring(source, time));
	     op_ring_consume(ring)) {
		OP_TRY(take_samples_until(source, ring->next_time, sink));
		OP_TRY(take_other(source, ring, true, sink));
	}
	OP_TRY(take_samples_until(source, time, sink));
	OP_TRY(op_give_recall(sink));
	OP_VECTOR_FOR_EACH(cpu, &source->rings.cpus)
		op_ring_give_back(&cpu->samples);
	return NULL;
}
