#include "daemon/source/perf_data/reader.h"

#include "daemon/source/perf_data/events.h"
#include "daemon/source/perf_registers.h"

#define WORD sizeof(uint64_t)
#define DROPPED_BY_FILTER (1 << 15) // PERF_RECORD_MISC_LOST_SAMPLES_BPF, from perf 6.4.

// In a sample, these fields precede the time. In any other record, the second lot follow it.
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID)

void op_perf_reader_release(struct op_perf_reader *reader)
{
	op_u64_map_release(&reader->counter_values);
}

const struct op_arch *op_perf_machine_of(const struct op_perf_header *header)
{
	const char *machine = header->host.machine;
	if (!*machine)
		return op_perf_native_arch();
	if (strcmp(machine, "x86_64") == 0 || (*machine == 'i' && op_ends_with(machine, "86")))
		return &op_arch_x86_64;
	return strcmp(machine, "aarch64") == 0 ? &op_arch_arm64 : NULL;
}

bool op_perf_copies_stack(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_REGS_USER) &&
	       (attr->sample_type & PERF_SAMPLE_STACK_USER);
}

static uint64_t word_behind(const struct op_perf_raw *raw, uint64_t fields)
{
	struct op_cursor in = op_perf_body(raw);
	op_cursor_take(&in, __builtin_popcountll(fields) * WORD);
	return op_cursor_u64(&in);
}

static uint64_t word_before_last(const struct op_perf_raw *raw, uint64_t fields)
{
	struct op_cursor in = op_perf_body(raw);
	op_cursor_take(&in, op_cursor_left(&in) - (__builtin_popcountll(fields) + 1) * WORD);
	return op_cursor_u64(&in);
}

// perf sees to it that all events have their id in one place.
static uint64_t id_of(const struct perf_event_attr *any, const struct op_perf_raw *raw)
{
	uint64_t type = any->sample_type;
	bool is_sample = raw->header.type == PERF_RECORD_SAMPLE;
	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (!is_sample && !any->sample_id_all))
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return is_sample ? word_behind(raw, 0) : word_before_last(raw, 0);
	return is_sample ? word_behind(raw,
				       type & (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)) :
			   word_before_last(raw, type & AFTER_ID);
}

static const struct op_perf_attr *attr_with_id(const struct op_perf_header *header, uint64_t id)
{
	const uint32_t *index = op_id_map_find(&header->attr_of_id, id);
	return index ? &header->attrs.items[*index] : NULL;
}

static const struct op_perf_attr *attr_of(const struct op_perf_header *header,
					  const struct op_perf_raw *raw)
{
	const struct op_perf_attr *first = header->attrs.count ? header->attrs.items : NULL;
	uint64_t id = header->attrs.count > 1 ? id_of(&first->attr, raw) : 0;
	return id ? attr_with_id(header, id) : first;
}

uint64_t op_perf_reader_time(const struct op_perf_reader *reader, const struct op_perf_raw *raw)
{
	const struct op_perf_attr *owner = attr_of(reader->header, raw);
	if (!owner || !(owner->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	uint64_t type = owner->attr.sample_type;
	if (raw->header.type == PERF_RECORD_SAMPLE)
		return word_behind(raw, type & BEFORE_TIME);
	return owner->attr.sample_id_all ? word_before_last(raw, type & AFTER_TIME) : 0;
}

static void note_what_it_brings(const struct perf_event_attr *attr, struct op_sample *sample)
{
	if (op_perf_copies_stack(attr)) {
		const struct op_arch *arch = sample->user.arch;
		if (arch && (!op_register_is_known(&sample->user.registers, arch->pc) ||
			     !op_register_is_known(&sample->user.registers, arch->sp)))
			sample->user.arch = NULL;
		return;
	}
	sample->has_chain_only = attr->sample_type & PERF_SAMPLE_CALLCHAIN;
	sample->lacks_callers = !sample->has_chain_only;
	sample->user = (struct op_snapshot){ .frame_chain = sample->user.frame_chain };
	sample->has_user_state = sample->user.frame_chain.count;
}

// A group's leader can sample for all. Each member that has counted since then has a sample.
static struct op_error *pass_members(struct op_perf_reader *reader, struct op_record *record,
				     struct op_perf_counters *counters, struct op_sink *sink)
{
	for (uint64_t id, value; op_perf_next_counter(counters, &id, &value);) {
		const struct op_perf_attr *member = attr_with_id(reader->header, id);
		if (!member) {
			OP_TRY(op_give_tally(sink, OP_LOST_DAMAGED, 1));
			continue;
		}
		uint64_t *last =
			op_u64_map_insert(&reader->counter_values,
					  op_hash_pair(id, member->attr.inherit ? record->tid : 0));
		OP_TRY_ALLOC(last);
		record->sample.event = member - reader->header->attrs.items;
		record->sample.weight = value >= *last ? value - *last : value;
		*last = value;
		if (record->sample.weight)
			OP_TRY(sink->take(sink, record));
	}
	return NULL;
}

static struct op_error *pass_sample(struct op_perf_reader *reader, const struct op_perf_raw *raw,
				    struct op_sink *sink)
{
	const struct op_perf_attr *owner = attr_of(reader->header, raw);
	if (!owner)
		return op_give_tally(sink, OP_LOST_DAMAGED, 1);
	const struct perf_event_attr *attr = &owner->attr;
	struct op_perf_layout layout = { .sample_type = attr->sample_type,
					 .read_format = attr->read_format,
					 .branch_sample_type = attr->branch_sample_type,
					 .sample_regs_user = attr->sample_regs_user,
					 .sample_regs_intr = attr->sample_regs_intr,
					 .machine = op_perf_machine_of(reader->header) };
	struct op_record record;
	struct op_perf_counters counters;
	reader->decoder.chain_limit =
		attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH;
	if (!op_perf_decode_sample(&reader->decoder, raw->bytes, &layout, &record, &counters))
		return op_give_tally(sink, OP_LOST_DAMAGED, 1);
	note_what_it_brings(attr, &record.sample);
	if (counters.left && (attr->read_format & PERF_FORMAT_ID))
		return pass_members(reader, &record, &counters, sink);
	record.sample.event = owner - reader->header->attrs.items;
	if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
		record.sample.weight = op_perf_nominal_period(attr);
	return sink->take(sink, &record);
}

struct op_error *op_perf_reader_pass(struct op_perf_reader *reader, const struct op_perf_raw *raw,
				     struct op_sink *sink)
{
	if (raw->header.type == PERF_RECORD_SAMPLE)
		return pass_sample(reader, raw, sink);
	unsigned int mode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct op_record record;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER ||
	    !op_perf_decode_other(&reader->decoder, raw->bytes, op_perf_reader_time(reader, raw),
				  &record))
		return NULL;
	if (raw->header.type == PERF_RECORD_LOST_SAMPLES && (raw->header.misc & DROPPED_BY_FILTER))
		record.tally.cause = OP_SKIPPED_FILTERED;
	return sink->take(sink, &record);
}
