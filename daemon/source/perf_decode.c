#include "daemon/source/perf_decode.h"

#include <sys/sysmacros.h>

#include "daemon/source/live_files.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_registers.h"

#define WORD sizeof(uint64_t)
#define BRANCH_WORDS 3
#define BRANCH_COUNTERS (1U << 19) // PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8.
#define BUILD_ID_ROOM 20
#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static struct perf_event_header read_header(struct op_cursor *in)
{
	struct perf_event_header header;
	op_cursor_copy(in, &header, sizeof(header));
	return header;
}

struct perf_event_header op_perf_record_header(struct op_cursor in)
{
	return read_header(&in);
}

struct op_perf_layout op_perf_live_layout(uint64_t sample_type)
{
	return (struct op_perf_layout){ .sample_type = sample_type,
					.sample_regs_user = op_perf_register_mask(),
					.sample_regs_intr = op_perf_link_register_mask(),
					.machine = op_perf_native_arch() };
}

uint64_t op_perf_record_time(struct op_cursor in)
{
	// A sample starts with id, ip, task and time. Any other record ends with time and id.
	bool is_sample = read_header(&in).type == PERF_RECORD_SAMPLE;
	op_cursor_take(&in, is_sample ? 3 * WORD : op_cursor_left(&in) - 2 * WORD);
	return op_cursor_u64(&in);
}

uint64_t op_perf_sample_id(struct op_cursor in)
{
	return read_header(&in).type == PERF_RECORD_SAMPLE ? op_cursor_u64(&in) : 0;
}

// Markers divide the chain into the kernel's part and the user's.
static void read_chain(struct op_cursor *in, uint32_t limit, struct op_sample *sample)
{
	uint64_t count = op_cursor_u64(in);
	struct op_chain whole = { op_cursor_take(in, OP_MIN(count, UINT16_MAX) * WORD), count };
	struct op_chain *part = NULL;
	for (size_t i = 0; whole.data && i < whole.count; i++) {
		uint64_t address = op_chain_at(&whole, i);
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			part = address == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->kernel_chain :
			       address == (uint64_t)PERF_CONTEXT_USER ? &sample->user.frame_chain :
									NULL;
			if (part)
				*part = (struct op_chain){ .data = whole.data + (i + 1) * WORD };
		} else if (part) {
			part->count++;
		}
	}
	sample->kernel_chain_is_cut = sample->kernel_chain.count >= limit;
}

// Step over a word for each bit.
static void skip_words(struct op_cursor *in, uint64_t fields)
{
	for (; fields; fields &= fields - 1)
		op_cursor_u64(in);
}

static uint64_t word_if(struct op_cursor *in, uint64_t is_there)
{
	return is_there ? op_cursor_u64(in) : 0;
}

bool op_perf_next_counter(struct op_perf_counters *counters, uint64_t *id, uint64_t *value)
{
	struct op_cursor *in = &counters->values;
	if (!counters->left)
		return false;
	counters->left--;
	*value = op_cursor_u64(in);
	if (!(counters->read_format & PERF_FORMAT_GROUP))
		skip_words(in, counters->read_format & TIME_FORMATS);
	*id = word_if(in, counters->read_format & PERF_FORMAT_ID);
	skip_words(in, counters->read_format & OP_PERF_FORMAT_LOST);
	return !in->overrun;
}

static struct op_perf_counters read_counters(struct op_cursor *in, uint64_t format)
{
	struct op_perf_counters counters = { .read_format = format, .left = 1 };
	if (format & PERF_FORMAT_GROUP) {
		counters.left = op_cursor_u64(in);
		skip_words(in, format & TIME_FORMATS);
	}
	counters.values = *in;
	struct op_perf_counters passed = counters;
	for (uint64_t id, value; op_perf_next_counter(&passed, &id, &value);)
		continue;
	*in = passed.values;
	return counters;
}

static void skip_branches(struct op_cursor *in, uint64_t type)
{
	uint64_t count = op_cursor_u64(in), words = BRANCH_WORDS + !!(type & BRANCH_COUNTERS);
	skip_words(in, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	op_cursor_take(in, OP_MIN(count, UINT16_MAX) * words * WORD);
}

static void read_user_registers(struct op_cursor *in, const struct op_perf_layout *layout,
				struct op_sample *sample)
{
	uint64_t abi = op_cursor_u64(in);
	sample->has_user_state = abi != PERF_SAMPLE_REGS_ABI_NONE;
	if (sample->has_user_state)
		op_perf_read_registers_of(in, layout->machine, layout->sample_regs_user, abi,
					  &sample->user);
}

static void read_user_stack(struct op_cursor *in, struct op_snapshot *user)
{
	uint64_t room = op_cursor_u64(in);
	user->stack = op_cursor_take(in, room);
	uint64_t used = word_if(in, room);
	user->stack_size = OP_MIN(used, room);
	user->stack_is_full = room && used >= room;
}

static uint64_t read_link_register(struct op_cursor *in, const struct op_perf_layout *layout)
{
	const struct op_arch *machine = layout->machine;
	uint64_t link = machine ? machine->set_by_call & layout->sample_regs_intr : 0;
	if (!link || op_cursor_u64(in) == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	skip_words(in, layout->sample_regs_intr & (link - 1));
	return op_cursor_u64(in);
}

bool op_perf_decode_sample(const struct op_perf_decoder *decoder, struct op_cursor in,
			   const struct op_perf_layout *layout, struct op_record *ret,
			   struct op_perf_counters *counters)
{
	const uint64_t type = layout->sample_type;
	*ret = (struct op_record){ .type = OP_RECORD_SAMPLE };
	struct op_sample *sample = &ret->sample;
	unsigned int mode = read_header(&in).misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->in_kernel = mode != PERF_RECORD_MISC_USER;
	skip_words(&in, type & PERF_SAMPLE_IDENTIFIER);
	sample->address = word_if(&in, type & PERF_SAMPLE_IP);
	// A guest's addresses mean nothing here.
	if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
		sample->address = 0;
	if (type & PERF_SAMPLE_TID) {
		ret->pid = op_cursor_u32(&in);
		ret->tid = op_cursor_u32(&in);
	}
	ret->time = word_if(&in, type & PERF_SAMPLE_TIME);
	skip_words(&in, type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	sample->cpu = OP_UNKNOWN_CPU;
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = op_cursor_u32(&in);
		op_cursor_u32(&in);
	}
	sample->weight = word_if(&in, type & PERF_SAMPLE_PERIOD);
	struct op_perf_counters read = { 0 };
	if (type & PERF_SAMPLE_READ)
		read = read_counters(&in, layout->read_format);
	if (counters)
		*counters = read;
	if (type & PERF_SAMPLE_CALLCHAIN)
		read_chain(&in, decoder->chain_limit, sample);
	if (type & PERF_SAMPLE_RAW)
		op_cursor_take(&in, op_cursor_u32(&in));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&in, layout->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		read_user_registers(&in, layout, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		read_user_stack(&in, &sample->user);
	skip_words(&in, type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
				PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->kernel_link = read_link_register(&in, layout);
	return !in.overrun;
}

bool op_perf_is_left_out(const struct op_record *record, enum op_tally *cause)
{
	const struct op_sample *sample = &record->sample;
	// Pid 0 is the idle task, and also any task that our pid namespace cannot see.
	*cause =
		!sample->in_kernel || sample->has_user_state ? OP_SKIPPED_OUTSIDE : OP_SKIPPED_IDLE;
	return !record->pid && !sample->interrupt;
}

static void read_identity(struct op_cursor *in, bool is_build_id, struct op_mapping *mapping)
{
	if (is_build_id) {
		uint8_t size = op_cursor_u8(in), bytes[BUILD_ID_ROOM];
		op_cursor_take(in, 3);
		op_cursor_copy(in, bytes, sizeof(bytes));
		mapping->build_id = op_build_id_from(bytes, OP_MIN(size, sizeof(bytes)));
	} else {
		uint32_t major = op_cursor_u32(in);
		mapping->device = makedev(major, op_cursor_u32(in));
		mapping->inode = op_cursor_u64(in);
		mapping->generation = op_cursor_u64(in);
	}
	op_cursor_u64(in); // Protection and flags.
}

static void read_mapping(struct op_perf_decoder *decoder, struct op_cursor *in,
			 struct perf_event_header header, struct op_record *record)
{
	struct op_mapping *mapping = &record->mapping;
	record->type = OP_RECORD_MAPPING;
	record->pid = op_cursor_u32(in);
	record->tid = op_cursor_u32(in);
	mapping->start = op_cursor_u64(in);
	mapping->end = mapping->start + op_cursor_u64(in);
	mapping->offset = op_cursor_u64(in);
	if (header.type == PERF_RECORD_MMAP2)
		read_identity(in, header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID, mapping);
	mapping->wall_time = record->time + decoder->wall_offset;
	snprintf(decoder->name, sizeof(decoder->name), "%s", op_cursor_string(in));
	// Only perf's files have mappings of the kernel's, whose names are perf's own.
	if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL) {
		op_classify_mapping(mapping, decoder->name);
		return;
	}
	mapping->path = decoder->name;
	mapping->kind = op_starts_with(mapping->path, OP_PERF_KERNEL_NAME) ? OP_IMAGE_KERNEL :
									     OP_IMAGE_MODULE;
}

static bool read_kernel_symbol(struct op_cursor *in, struct op_record *record)
{
	struct op_mapping *mapping = &record->mapping;
	mapping->kind = OP_IMAGE_BPF;
	mapping->start = op_cursor_u64(in);
	mapping->end = mapping->start + op_cursor_u32(in);
	bool is_bpf = op_cursor_u16(in) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	record->type = op_cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ?
			       OP_RECORD_UNMAPPING :
			       OP_RECORD_MAPPING;
	mapping->path = op_cursor_string(in);
	return is_bpf && !in->overrun;
}

static void set_tally(struct op_record *record, enum op_tally cause, uint64_t count)
{
	record->type = OP_RECORD_TALLY;
	record->tally.cause = cause;
	record->tally.count = count;
}

bool op_perf_decode_other(struct op_perf_decoder *decoder, struct op_cursor in, uint64_t time,
			  struct op_record *ret)
{
	*ret = (struct op_record){ .time = time };
	struct perf_event_header header = read_header(&in);
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_mapping(decoder, &in, header, ret);
		return !in.overrun && !(header.misc & PERF_RECORD_MISC_MMAP_DATA);
	case PERF_RECORD_KSYMBOL:
		return read_kernel_symbol(&in, ret);
	case PERF_RECORD_COMM:
		ret->type =
			header.misc & PERF_RECORD_MISC_COMM_EXEC ? OP_RECORD_EXEC : OP_RECORD_NAME;
		ret->pid = op_cursor_u32(&in);
		ret->tid = op_cursor_u32(&in);
		ret->name = op_cursor_string(&in);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		ret->type = header.type == PERF_RECORD_FORK ? OP_RECORD_FORK : OP_RECORD_EXIT;
		ret->pid = op_cursor_u32(&in);
		ret->fork.parent_pid = op_cursor_u32(&in);
		ret->tid = op_cursor_u32(&in);
		ret->fork.parent_tid = op_cursor_u32(&in);
		break;
	case PERF_RECORD_LOST:
		op_cursor_u64(&in);
		set_tally(ret, OP_LOST_IN_RING, op_cursor_u64(&in));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		set_tally(ret, OP_LOST_IN_HARDWARE, op_cursor_u64(&in));
		break;
	case PERF_RECORD_THROTTLE:
		op_cursor_take(&in, 3 * WORD);
		// With its tick stopped, an idle CPU is throttled at any rate. That is no warning.
		set_tally(ret, OP_THROTTLES, op_cursor_u32(&in) != 0);
		break;
	default:
		return false;
	}
	return !in.overrun;
}
