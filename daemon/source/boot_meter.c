#include "daemon/source/boot_meter.h"

static enum op_boot_use present_use(const struct op_boot_meter *meter)
{
	return meter->busy_cpus.count		     ? OP_BOOT_COMPUTES :
	       meter->waiters[OP_BOOT_AWAITS_IO]     ? OP_BOOT_AWAITS_IO :
	       meter->waiters[OP_BOOT_AWAITS_DEVICE] ? OP_BOOT_AWAITS_DEVICE :
						       OP_BOOT_IDLES;
}

static void advance(struct op_boot_meter *meter, uint64_t time)
{
	struct op_boot *boot = meter->boot;
	if (!boot->start)
		boot->start = meter->now = time;
	if (time <= meter->now)
		return;
	boot->times[boot->init_time ? OP_FROM_INIT : OP_BEFORE_INIT][present_use(meter)] +=
		time - meter->now;
	meter->now = time;
}

static bool is_in_device_path(const struct op_kernel_layout *layout, const struct op_chain *chain)
{
	for (size_t i = 0; i < chain->count; i++)
		for (size_t j = 0; j < layout->device_path_count; j++)
			if (op_range_holds(&layout->device_paths[j],
					   op_chain_at(chain, i) - (i > 0)))
				return true;
	return false;
}

static void end_wait(struct op_boot_meter *meter, uint32_t tid)
{
	const uint32_t *use = op_id_map_find(&meter->waits, tid);
	if (use)
		meter->waiters[*use]--;
	op_id_map_remove(&meter->waits, tid);
}

static bool switch_out(struct op_boot_meter *meter, const struct op_record *record)
{
	const struct op_sample *sample = &record->sample;
	op_id_map_remove(&meter->busy_cpus, sample->cpu);
	end_wait(meter, record->tid);
	if (sample->state == OP_RUNNABLE)
		return true;
	uint32_t *is_for_device = op_id_map_insert(&meter->in_device_path, record->tid);
	if (!is_for_device)
		return false;
	if (!sample->lacks_stack)
		*is_for_device = is_in_device_path(meter->layout, &sample->kernel_chain);
	enum op_boot_use use = *is_for_device		   ? OP_BOOT_AWAITS_DEVICE :
			       sample->state == OP_IO_WAIT ? OP_BOOT_AWAITS_IO :
							     OP_BOOT_IDLES;
	meter->waiters[use]++;
	return op_id_map_put(&meter->waits, record->tid, use);
}

// The real init is the first program of process 1 that comes from another filesystem.
static void note_program(struct op_boot_meter *meter, const struct op_mapping *mapping)
{
	struct op_boot *boot = meter->boot;
	if (!meter->first_device) {
		meter->first_device = mapping->device;
	} else if (mapping->device != meter->first_device && !boot->init_time) {
		advance(meter, meter->exec_time);
		boot->init_time = meter->exec_time;
		snprintf(boot->init_path, sizeof(boot->init_path), "%s", mapping->path);
	}
	meter->exec_time = 0;
}

// The driver tells of a gap in the switches where the run ends, or else where it first lost any.
static void note_tally(struct op_boot_meter *meter, const struct op_record *record)
{
	enum op_tally cause = record->tally.cause;
	if (cause == OP_SWITCH_RECORDS_LOST && !meter->boot->end) {
		advance(meter, record->time);
		meter->boot->end = meter->now;
	}
	if (cause == OP_SWITCH_RECORDS_LOST || cause == OP_LOST_IN_RING)
		meter->boot->was_full |= record->tally.count > 0;
}

static struct op_error *take(struct op_sink *sink, const struct op_record *record)
{
	struct op_boot_meter *meter = OP_CONTAINER(sink, struct op_boot_meter, sink);
	if (record->type == OP_RECORD_TALLY)
		note_tally(meter, record);
	if (meter->boot->end)
		return NULL;
	switch (record->type) {
	case OP_RECORD_PROGRESS:
		meter->boot->wall_offset = record->wall_time - record->time;
		break;
	case OP_RECORD_SAMPLE: // It shows a thread that has run from before the start.
	case OP_RECORD_SWITCH_IN:
		advance(meter, record->time);
		if (record->sample.interrupt || !record->tid)
			break;
		end_wait(meter, record->tid);
		OP_TRY_ALLOC(op_id_map_put(&meter->busy_cpus, record->sample.cpu, 0));
		break;
	case OP_RECORD_SWITCH_OUT:
		advance(meter, record->time);
		OP_TRY_ALLOC(switch_out(meter, record));
		break;
	case OP_RECORD_EXIT:
		op_id_map_remove(&meter->in_device_path, record->tid);
		break;
	case OP_RECORD_EXEC:
		meter->exec_time = record->pid == 1 ? record->time : meter->exec_time;
		break;
	case OP_RECORD_MAPPING:
		if (record->pid == 1 && meter->exec_time && record->mapping.kind == OP_IMAGE_FILE)
			note_program(meter, &record->mapping);
		break;
	default:
		break;
	}
	return NULL;
}

void op_boot_meter_init(struct op_boot_meter *meter, const struct op_kernel_layout *layout,
			struct op_boot *boot)
{
	*meter = (struct op_boot_meter){ .sink.take = take, .layout = layout, .boot = boot };
}

void op_boot_meter_release(struct op_boot_meter *meter)
{
	op_id_map_release(&meter->busy_cpus);
	op_id_map_release(&meter->in_device_path);
	op_id_map_release(&meter->waits);
}
