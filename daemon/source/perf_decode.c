#include "daemon/source/perf_decode.h"

#include <sys/sysmacros.h>

#include "daemon/source/live_files.h"
#include "daemon/source/perf_registers.h"

#define WORD sizeof(uint64_t)

static struct perf_event_header read_header(struct op_cursor *in)
{
	struct perf_event_header header;
	op_cursor_copy(in, &header, sizeof(header));
	return header;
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

static void read_user_state(struct op_cursor *in, struct op_sample *sample)
{
	uint64_t abi = op_cursor_u64(in);
	sample->has_user_state = abi != PERF_SAMPLE_REGS_ABI_NONE;
	if (sample->has_user_state)
		op_perf_read_registers(in, abi, &sample->user);
	uint64_t room = op_cursor_u64(in);
	sample->user.stack = op_cursor_take(in, room);
	uint64_t used = room ? op_cursor_u64(in) : 0;
	sample->user.stack_size = OP_MIN(used, room);
	sample->user.stack_is_full = room && used >= room;
}

bool op_perf_decode_sample(const struct op_perf_decoder *decoder, struct op_cursor in,
			   uint64_t sample_type, struct op_record *ret)
{
	*ret = (struct op_record){ .type = OP_RECORD_SAMPLE };
	unsigned int mode = read_header(&in).misc & PERF_RECORD_MISC_CPUMODE_MASK;
	ret->sample.in_kernel = mode != PERF_RECORD_MISC_USER;
	op_cursor_u64(&in);
	ret->sample.address = op_cursor_u64(&in);
	// A guest's addresses mean nothing here.
	if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
		ret->sample.address = 0;
	ret->pid = op_cursor_u32(&in);
	ret->tid = op_cursor_u32(&in);
	ret->time = op_cursor_u64(&in);
	if (sample_type & PERF_SAMPLE_CALLCHAIN)
		read_chain(&in, decoder->chain_limit, &ret->sample);
	if (sample_type & PERF_SAMPLE_REGS_USER)
		read_user_state(&in, &ret->sample);
	if ((sample_type & PERF_SAMPLE_REGS_INTR) &&
	    op_cursor_u64(&in) != PERF_SAMPLE_REGS_ABI_NONE)
		ret->sample.kernel_link = op_cursor_u64(&in);
	return !in.overrun;
}

static void read_mapping(struct op_perf_decoder *decoder, struct op_cursor *in,
			 struct op_record *record)
{
	struct op_mapping *mapping = &record->mapping;
	record->type = OP_RECORD_MAPPING;
	record->pid = op_cursor_u32(in);
	record->tid = op_cursor_u32(in);
	mapping->start = op_cursor_u64(in);
	mapping->end = mapping->start + op_cursor_u64(in);
	mapping->offset = op_cursor_u64(in);
	uint32_t major = op_cursor_u32(in);
	mapping->device = makedev(major, op_cursor_u32(in));
	mapping->inode = op_cursor_u64(in);
	op_cursor_take(in, 2 * WORD); // Generation, protection and flags.
	mapping->wall_time = record->time + decoder->wall_offset;
	snprintf(decoder->name, sizeof(decoder->name), "%s", op_cursor_string(in));
	op_classify_mapping(mapping, decoder->name);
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

bool op_perf_decode_other(struct op_perf_decoder *decoder, struct op_cursor in,
			  struct op_record *ret)
{
	*ret = (struct op_record){ .time = op_perf_record_time(in) };
	struct perf_event_header header = read_header(&in);
	switch (header.type) {
	case PERF_RECORD_MMAP2:
		read_mapping(decoder, &in, ret);
		break;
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
