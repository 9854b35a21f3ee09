#include "daemon/source/driver_stream.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include "daemon/source/kernel_stack.h"
#include "daemon/source/live_bpf.h"
#include "daemon/source/live_files.h"
#include "daemon/source/live_modules.h"
#include "daemon/source/perf_registers.h"
#include "libdb/layout.h"
#include "libop/kernel_names.h"

#define RECORD_LIMIT (64 * OP_MIB)

void op_driver_stream_release(struct op_driver_stream *stream)
{
	op_task_watch_release(&stream->tasks);
}

static struct op_error *malformed(const struct oprofile_record *header)
{
	return op_error_advise(op_error_new(EBADMSG,
					    "the driver gave a malformed record, of type %" PRIu32
					    " and %" PRIu32 " bytes",
					    header->type, header->size),
			       "Run `opcontrol --deinit`, and install the module of this release.");
}

static struct op_chain read_chain(struct op_cursor *in, size_t count)
{
	return (struct op_chain){ op_cursor_take(in, count * sizeof(uint64_t)), count };
}

static void read_user_state(struct op_cursor *in, const struct oprofile_sample *fixed,
			    struct op_snapshot *user)
{
	op_perf_read_registers(in,
			       fixed->flags & OPROFILE_USER_64 ? PERF_SAMPLE_REGS_ABI_64 :
								 PERF_SAMPLE_REGS_ABI_32,
			       user);
	user->stack = op_cursor_take(in, fixed->stack_size + (uint64_t)(-fixed->stack_size & 7));
	user->stack_size = fixed->stack_size;
	user->stack_is_full = fixed->flags & OPROFILE_STACK_CUT;
	if (user->arch)
		user->absent_word =
			op_arch_wrap(user->arch, UINT64_MAX / 0xff * OPROFILE_ABSENT_BYTE);
	user->frame_chain = read_chain(in, fixed->user_frames);
}

// What a sample and a switch out have in common. `in` is at the tail.
static struct op_record read_stacks(struct op_cursor *in, const struct oprofile_sample *fixed)
{
	struct op_record record = { .time = fixed->header.time,
				    .pid = fixed->pid,
				    .tid = fixed->tid };
	struct op_sample *sample = &record.sample;
	sample->cpu = fixed->cpu;
	sample->address = fixed->flags & OPROFILE_IN_GUEST ? 0 : fixed->address;
	sample->in_kernel = fixed->flags & OPROFILE_IN_KERNEL;
	sample->kernel_chain = read_chain(in, fixed->kernel_frames);
	sample->kernel_chain_is_cut = fixed->flags & OPROFILE_KERNEL_CHAIN_CUT;
	sample->kernel_link = fixed->link;
	sample->has_user_state = fixed->flags & (OPROFILE_USER_64 | OPROFILE_USER_32);
	if (sample->has_user_state)
		read_user_state(in, fixed, &sample->user);
	return record;
}

static struct op_error *take_sample(struct op_driver_stream *stream, struct op_cursor *in,
				    struct op_sink *sink)
{
	struct oprofile_sample fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	if (fixed.counter >= OPROFILE_COUNTERS ||
	    stream->event_of_counter[fixed.counter] >= stream->event_count)
		return malformed(&fixed.header);
	struct op_record record = read_stacks(in, &fixed);
	struct op_sample *sample = &record.sample;
	record.type = OP_RECORD_SAMPLE;
	sample->event = stream->event_of_counter[fixed.counter];
	sample->is_lent = true;
	sample->weight = fixed.period;
	sample->interrupt = fixed.flags & OPROFILE_IN_HARDIRQ ? OP_HARDIRQ :
			    fixed.flags & OPROFILE_IN_SOFTIRQ ? OP_SOFTIRQ :
								OP_NO_INTERRUPT;
	if (in->overrun)
		return NULL;
	op_examine_kernel_stack(&stream->kernel->layout, sample);
	return op_task_watch_pass(&stream->tasks, &record, sink);
}

static struct op_error *take_switch_out(struct op_driver_stream *stream, struct op_cursor *in,
					struct op_sink *sink)
{
	struct oprofile_sample fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	struct op_record record = read_stacks(in, &fixed);
	record.type = OP_RECORD_SWITCH_OUT;
	record.sample.lacks_stack = fixed.flags & OPROFILE_LACKS_STACK;
	record.sample.state = fixed.flags & OPROFILE_PREEMPTED ? OP_RUNNABLE :
			      fixed.flags & OPROFILE_AWAITS_IO ? OP_IO_WAIT :
								 OP_SLEEPING;
	if (in->overrun)
		return NULL;
	op_examine_switch(&stream->kernel->layout, &record.sample);
	return op_task_watch_pass(&stream->tasks, &record, sink);
}

static struct op_error *take_thread(struct op_cursor *in, enum op_record_type type,
				    struct op_sink *sink)
{
	struct oprofile_thread fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	struct op_record record = { .type = type,
				    .time = fixed.header.time,
				    .pid = fixed.pid,
				    .tid = fixed.tid,
				    .sample.cpu = fixed.cpu };
	return in->overrun ? NULL : sink->take(sink, &record);
}

static struct op_error *take_gap(struct op_cursor *in, struct op_sink *sink)
{
	struct oprofile_lost fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	struct op_record record = { .type = OP_RECORD_TALLY,
				    .time = fixed.header.time,
				    .tally = { OP_SWITCH_RECORDS_LOST, fixed.count } };
	return in->overrun ? NULL : sink->take(sink, &record);
}

static struct op_error *take_mapping(struct op_driver_stream *stream, struct op_cursor *in,
				     struct op_sink *sink)
{
	struct oprofile_mapping fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	OP_AUTO_FREE char *name = strdup(op_cursor_string(in));
	OP_TRY_ALLOC(name);
	struct op_record record = { .type = OP_RECORD_MAPPING,
				    .time = fixed.header.time,
				    .pid = fixed.pid,
				    .tid = fixed.tid };
	record.mapping = (struct op_mapping){ .start = fixed.start,
					      .end = fixed.end,
					      .offset = fixed.offset,
					      .device = makedev(fixed.major, fixed.minor),
					      .inode = fixed.inode,
					      .wall_time = fixed.wall_time,
					      .cookie = fixed.cookie,
					      .file_size = fixed.file_size,
					      .file_mtime = fixed.file_mtime };
	op_classify_mapping(&record.mapping, name);
	return in->overrun ? NULL : op_task_watch_pass(&stream->tasks, &record, sink);
}

static struct op_error *take_task(struct op_driver_stream *stream, struct op_cursor *in,
				  enum op_record_type type, struct op_sink *sink)
{
	struct oprofile_task fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	fixed.name[sizeof(fixed.name) - 1] = 0;
	struct op_record record = {
		.type = type, .time = fixed.header.time, .pid = fixed.pid, .tid = fixed.tid
	};
	if (type == OP_RECORD_FORK) {
		record.time = fixed.start_time;
		record.fork.parent_pid = fixed.parent_pid;
		record.fork.parent_tid = fixed.parent_tid;
		record.fork.is_kernel_thread = fixed.is_kernel_thread;
	} else {
		record.name = fixed.name;
	}
	return in->overrun ? NULL : op_task_watch_pass(&stream->tasks, &record, sink);
}

// `in` is at the module's symbols. Gives those of this part of its code.
static struct op_error *give_module_code(const struct op_driver_stream *stream, struct op_cursor in,
					 uint32_t symbol_count, struct op_module_code code,
					 struct op_sink *sink)
{
	OP_SCOPED(op_buffer) symbols = { 0 };
	uint64_t shift = (code.is_init ? OP_MODULE_INIT_OFFSET : 0) - code.range.start, end = 0;
	for (uint32_t i = 0; i < symbol_count && !in.overrun; i++) {
		struct oprofile_symbol symbol;
		op_cursor_copy(&in, &symbol, sizeof(symbol));
		const char *name = op_cursor_string(&in);
		if (!op_range_holds(&code.range, symbol.address) || !op_names_function(name) ||
		    strchr(name, '\n'))
			continue;
		op_put_symbol(&symbols, symbol.address + shift, symbol.is_local ? 't' : 'T', name);
		end = OP_MAX(end, symbol.address + OP_MAX(symbol.size, 1));
	}
	op_put_symbol(&symbols, end ? end + shift : 0, 0, NULL);
	op_buffer_printf(&symbols, OP_SYMBOLS_END);
	OP_TRY_ALLOC(!symbols.failed);
	code.symbols = op_buffer_text(&symbols);
	return code.range.start < code.range.end ? op_give_module(stream->kernel, &code, sink) :
						   NULL;
}

static struct op_error *take_module(const struct op_driver_stream *stream, struct op_cursor *in,
				    struct op_sink *sink)
{
	struct oprofile_module fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	fixed.name[sizeof(fixed.name) - 1] = 0;
	struct op_module_code code = {
		.name = fixed.name,
		.range = { fixed.text_start, fixed.text_start + fixed.text_size },
		.build_id = op_build_id_from(fixed.build_id,
					     OP_MIN(fixed.build_id_size, sizeof(fixed.build_id))),
		.cookie = fixed.cookie,
	};
	OP_TRY(give_module_code(stream, *in, fixed.symbol_count, code, sink));
	code.range =
		(struct op_address_range){ fixed.init_start, fixed.init_start + fixed.init_size };
	code.is_init = true;
	code.cookie = fixed.text_size ? 0 : fixed.cookie;
	return give_module_code(stream, *in, fixed.symbol_count, code, sink);
}

static struct op_error *take_code(struct op_cursor *in, struct op_sink *sink)
{
	struct oprofile_code fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	struct op_record record = { .type = fixed.header.type == OPROFILE_BPF ?
						    OP_RECORD_MAPPING :
						    OP_RECORD_UNMAPPING };
	record.mapping = (struct op_mapping){ .kind = OP_IMAGE_BPF,
					      .start = fixed.start,
					      .end = fixed.start + fixed.size,
					      .path = op_cursor_string(in) };
	return in->overrun ? NULL : sink->take(sink, &record);
}

static struct op_error *give_progress(uint64_t time, uint64_t wall_time, struct op_sink *sink)
{
	return sink->take(sink, &(struct op_record){ .type = OP_RECORD_PROGRESS,
						     .time = time,
						     .wall_time = wall_time });
}

// The driver cannot list the BPF programs that were loaded before it began.
static struct op_error *take_start(struct op_driver_stream *stream, struct op_cursor *in,
				   struct op_sink *sink)
{
	struct oprofile_start fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	if (fixed.version != OPROFILE_STREAM_VERSION)
		return malformed(&fixed.header);
	uint64_t suspended = op_now(CLOCK_BOOTTIME);
	suspended -= OP_MIN(suspended, op_now(CLOCK_MONOTONIC));
	OP_TRY(op_live_bpf(&stream->kernel->bpf, fixed.header.time + suspended));
	OP_TRY(op_give_bpf(&stream->kernel->bpf, sink));
	return give_progress(fixed.header.time, fixed.wall_time, sink);
}

static struct op_error *take_progress(struct op_driver_stream *stream, struct op_cursor *in,
				      struct op_sink *sink)
{
	struct oprofile_progress fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	if (in->overrun)
		return NULL;
	const uint64_t totals[OP_TALLIES] = {
		[OP_LOST_IN_RING] = fixed.lost_samples,
		[OP_LOST_IN_HARDWARE] = fixed.invalid_samples,
		[OP_SKIPPED_IDLE] = fixed.idle_samples,
		[OP_THROTTLES] = fixed.throttles,
		[OP_UNWATCHED_CPUS] = fixed.unwatched_cpus,
	};
	for (enum op_tally tally = 0; tally < OP_TALLIES; tally++) {
		if (totals[tally] > stream->tallies[tally])
			OP_TRY(op_give_tally(sink, tally, totals[tally] - stream->tallies[tally]));
		stream->tallies[tally] = totals[tally];
	}
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++) {
		struct oprofile_counter_time time = fixed.times[counter];
		uint32_t event = stream->event_of_counter[counter];
		if (time.enabled && event < stream->event_count)
			OP_TRY(op_give_event_time(
				sink, event,
				(struct op_event_time){ time.enabled, time.running, time.counted },
				&stream->times[event]));
	}
	stream->passes++;
	return give_progress(fixed.header.time, fixed.wall_time, sink);
}

// What was lost may have been a module's coming or going, so nothing known of them can stay.
static struct op_error *take_loss(struct op_driver_stream *stream, struct op_cursor *in,
				  struct op_sink *sink)
{
	struct oprofile_lost fixed;
	op_cursor_copy(in, &fixed, sizeof(fixed));
	OP_SCOPED(op_modules) modules = { 0 };
	OP_TRY(op_live_modules(&modules, &(struct op_modules){ 0 }));
	OP_TRY(op_live_bpf(&stream->kernel->bpf, UINT64_MAX));
	OP_TRY(op_give_kernel(stream->kernel, sink));
	OP_TRY(op_give_modules(stream->kernel, &modules, sink));
	OP_TRY(op_give_bpf(&stream->kernel->bpf, sink));
	struct op_record record = { .type = OP_RECORD_TALLY,
				    .tally = { OP_TASK_RECORDS_LOST, fixed.count } };
	return op_task_watch_pass(&stream->tasks, &record, sink);
}

static struct op_error *take_record(struct op_driver_stream *stream, uint32_t type,
				    struct op_cursor *in, struct op_sink *sink)
{
	switch (type) {
	case OPROFILE_START:
		return take_start(stream, in, sink);
	case OPROFILE_PROGRESS:
		return take_progress(stream, in, sink);
	case OPROFILE_SAMPLE:
		return take_sample(stream, in, sink);
	case OPROFILE_SWITCH_OUT:
		return take_switch_out(stream, in, sink);
	case OPROFILE_WAKE_UP:
		return take_thread(in, OP_RECORD_WAKE_UP, sink);
	case OPROFILE_SWITCH_IN:
		return take_thread(in, OP_RECORD_SWITCH_IN, sink);
	case OPROFILE_SWITCH_GAP:
		return take_gap(in, sink);
	case OPROFILE_MAPPING:
		return take_mapping(stream, in, sink);
	case OPROFILE_FORK:
		return take_task(stream, in, OP_RECORD_FORK, sink);
	case OPROFILE_EXEC:
		return take_task(stream, in, OP_RECORD_EXEC, sink);
	case OPROFILE_NAME:
		return take_task(stream, in, OP_RECORD_NAME, sink);
	case OPROFILE_EXIT:
		return take_task(stream, in, OP_RECORD_EXIT, sink);
	case OPROFILE_LOST:
		return take_loss(stream, in, sink);
	case OPROFILE_MODULE:
		return take_module(stream, in, sink);
	case OPROFILE_BPF:
	case OPROFILE_CODE_FREED:
		return take_code(in, sink);
	default:
		return NULL;
	}
}

struct op_error *op_driver_stream_play(struct op_driver_stream *stream, struct op_cursor *in,
				       struct op_sink *sink)
{
	struct oprofile_record header;
	while (op_cursor_left(in) >= sizeof(header)) {
		struct op_cursor record = { .data = in->data + in->pos, .size = sizeof(header) };
		op_cursor_copy(&record, &header, sizeof(header));
		if (header.size < sizeof(header) || header.size > RECORD_LIMIT)
			return malformed(&header);
		if (header.size > op_cursor_left(in))
			break;
		record = (struct op_cursor){ .data = op_cursor_take(in, header.size),
					     .size = header.size };
		OP_TRY(take_record(stream, header.type, &record, sink));
		if (record.overrun)
			return malformed(&header);
	}
	return op_give_recall(sink);
}

struct op_error *op_driver_stream_feed(struct op_driver_stream *stream, struct op_buffer *bytes,
				       struct op_sink *sink)
{
	struct op_cursor in = op_buffer_cursor(bytes);
	OP_TRY(op_driver_stream_play(stream, &in, sink));
	bytes->size -= in.pos;
	if (in.pos)
		memmove(bytes->data, bytes->data + in.pos, bytes->size);
	return NULL;
}
