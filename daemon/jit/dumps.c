// The two binary formats: perf's jitdump, and libopagent's dump, from which it descends. They share
// their framing. Both are in the machine's byte order.
#include <elf.h>
#include <limits.h>

#include "daemon/jit/format.h"

#define JITDUMP_MAGIC 0x4a695444
#define AGENT_MAGIC 0x4f74496a
#define FORMAT_VERSION 1
#define ARCH_TIMESTAMP 1
#define SHORTEST_FRAME 16
#define PADDING_LIMIT 8
#define SAME_FILE "\xff"

enum {
	JITDUMP_LOAD,
	JITDUMP_MOVE,
	JITDUMP_LINES
};
enum {
	AGENT_LOAD,
	AGENT_UNLOAD,
	AGENT_CLOSE,
	AGENT_LINES
};

static bool give_up(struct op_jit_parser *parser, const char *fault)
{
	parser->fault = fault;
	parser->is_lost = true;
	return false;
}

// The rest of something that began at `start`, and whose next field is its whole size.
static bool take_frame(struct op_jit_parser *parser, struct op_cursor *in, size_t start,
		       struct op_cursor *ret)
{
	uint32_t size = op_cursor_u32(in);
	if (in->overrun)
		return false;
	if (size < SHORTEST_FRAME || size > OP_JIT_RECORD_LIMIT)
		return give_up(parser, "has a record of an impossible size");
	size_t rest = size - (in->pos - start);
	*ret = (struct op_cursor){ .data = op_cursor_take(in, rest), .size = rest };
	return !in->overrun;
}

static bool take_header(struct op_jit_parser *parser, struct op_cursor *in, uint32_t magic,
			struct op_cursor *ret)
{
	size_t start = in->pos;
	uint32_t found = op_cursor_u32(in), version = op_cursor_u32(in);
	if (!in->overrun && (found != magic || version != FORMAT_VERSION))
		return give_up(parser, "is not of a format and version that is known");
	parser->has_header = take_frame(parser, in, start, ret);
	return parser->has_header;
}

static bool begins_entry(struct op_cursor in, uint64_t function)
{
	return op_cursor_u64(&in) - function < OP_JIT_RECORD_LIMIT && !in.overrun;
}

// In place of a script's name, node 20 writes as many bytes of its heap, with NULs among them. The
// first entry is of the function's own script; any other that is garbled so cannot be known.
static void mend_file(struct op_cursor *in, uint64_t function, bool is_last,
		      struct op_cursor *first, struct op_jit_line *line)
{
	size_t start = (const uint8_t *)line->file - in->data, sound_end = in->pos;
	struct op_cursor rest = *in;
	while (!rest.overrun && rest.pos - start < PATH_MAX &&
	       (is_last ? op_cursor_left(&rest) >= PADDING_LIMIT : !begins_entry(rest, function)))
		op_cursor_string(&rest);
	if (rest.overrun || rest.pos - start >= PATH_MAX || rest.pos == sound_end)
		return;
	*in = rest;
	struct op_cursor garbled = { .data = in->data + start, .size = in->pos - start };
	*first = first->data ? *first : garbled;
	if (first->size > in->size - start || memcmp(first->data, garbled.data, first->size) != 0)
		line->number = 0;
	line->file = OP_JIT_OWN_SCRIPT;
}

static void take_lines(struct op_jit_parser *parser, struct op_cursor *in, uint64_t count,
		       struct op_jit_record record)
{
	OP_SCOPED(op_buffer) lines = { 0 };
	struct op_jit_line last = { 0 };
	struct op_cursor first_file = { 0 };
	for (; count && !in->overrun; count--) {
		struct op_jit_line line = { .address = parser->word_size == 4 ? op_cursor_u32(in) :
										op_cursor_u64(in) };
		line.number = op_cursor_u32(in);
		if (record.kind == OP_JIT_LINES_OF_NEXT)
			op_cursor_u32(in); // The column.
		line.file = op_cursor_string(in);
		if (record.kind == OP_JIT_LINES_OF_NEXT && !in->overrun)
			mend_file(in, record.key, count == 1, &first_file, &line);
		if (!first_file.data)
			first_file = (struct op_cursor){ .data = (const uint8_t *)line.file,
							 .size = strlen(line.file) + 1 };
		if (last.file && strcmp(line.file, SAME_FILE) == 0)
			line.file = last.file;
		op_jit_line_encode(&lines, line, &last);
	}
	parser->out->failed |= lines.failed;
	record.data = op_buffer_cursor(&lines);
	if (!in->overrun)
		op_jit_emit(parser, &record);
}

static void take_function(struct op_jit_parser *parser, struct op_cursor *in, bool has_code,
			  struct op_jit_record record)
{
	record.kind = OP_JIT_LOAD;
	record.elf_machine = parser->elf_machine;
	record.name = op_cursor_string(in);
	if (has_code && op_cursor_left(in) >= record.size)
		record.data = (struct op_cursor){ .data = op_cursor_take(in, record.size),
						  .size = record.size };
	in->overrun |= record.start + record.size < record.start;
	if (!in->overrun && record.size)
		op_jit_emit(parser, &record);
}

static bool check_body(struct op_jit_parser *parser, const struct op_cursor *body)
{
	if (body->overrun)
		op_jit_note_fault(parser, "has malformed records");
	return true;
}

static bool take_jitdump_header(struct op_jit_parser *parser, struct op_cursor *in)
{
	struct op_cursor header;
	if (!take_header(parser, in, JITDUMP_MAGIC, &header))
		return false;
	parser->elf_machine = op_cursor_u32(&header);
	op_cursor_take(&header, 16); // Padding, the pid and a time.
	parser->has_foreign_clock = op_cursor_u64(&header) & ARCH_TIMESTAMP;
	return check_body(parser, &header);
}

bool op_parse_jitdump(struct op_jit_parser *parser, struct op_cursor *in)
{
	if (!parser->has_header)
		return take_jitdump_header(parser, in);
	struct op_cursor body;
	size_t start = in->pos;
	uint32_t type = op_cursor_u32(in);
	if (!take_frame(parser, in, start, &body))
		return false;
	// Any clock is allowed. One that is ahead of the monotonic clock is another.
	uint64_t time = op_cursor_u64(&body);
	parser->has_foreign_clock |= time > parser->now;
	struct op_jit_record record = { .time = { time, time } };
	if (parser->has_foreign_clock || !time)
		record.time = op_jit_time_of_writing(parser, in);

	if (type == JITDUMP_LINES) {
		record.kind = OP_JIT_LINES_OF_NEXT;
		record.key = op_cursor_u64(&body);
		take_lines(parser, &body, op_cursor_u64(&body), record);
	} else if (type == JITDUMP_LOAD) {
		op_cursor_take(&body, 16); // The pid, the tid, and a vma that perf ignores too.
		record.start = record.key = op_cursor_u64(&body);
		record.size = op_cursor_u64(&body);
		op_cursor_u64(&body); // Its index.
		take_function(parser, &body, true, record);
	} else if (type == JITDUMP_MOVE) {
		op_cursor_take(&body, 16);
		record.kind = OP_JIT_MOVE;
		record.key = op_cursor_u64(&body);
		record.start = op_cursor_u64(&body);
		if (!body.overrun)
			op_jit_emit(parser, &record);
	}
	return check_body(parser, &body);
}

// BFD's numbers change between its releases, but the names of its targets do not.
static bool take_agent_header(struct op_jit_parser *parser, struct op_cursor *in)
{
	static const struct {
		const char *target;
		uint32_t elf_machine, word_size;
	} targets[] = {
		{ "elf64-x86-64", EM_X86_64, 8 },
		{ "elf32-i386", EM_386, 4 },
		{ "elf64-littleaarch64", EM_AARCH64, 8 },
		{ "elf32-littlearm", EM_ARM, 4 },
	};
	struct op_cursor header;
	if (!take_header(parser, in, AGENT_MAGIC, &header))
		return false;
	for (size_t i = 0; header.data && i < OP_COUNT(targets); i++) {
		if (!memmem(header.data, header.size, targets[i].target, strlen(targets[i].target)))
			continue;
		parser->elf_machine = targets[i].elf_machine;
		parser->word_size = targets[i].word_size;
	}
	return true;
}

bool op_parse_agent_dump(struct op_jit_parser *parser, struct op_cursor *in)
{
	if (!parser->has_header)
		return take_agent_header(parser, in);
	struct op_cursor body;
	size_t start = in->pos;
	uint32_t type = op_cursor_u32(in);
	if (!take_frame(parser, in, start, &body))
		return false;
	op_cursor_u64(&body); // Whole seconds, which tell less than when we saw it appear.
	struct op_jit_record record = { .time = op_jit_time_of_writing(parser, in) };
	if (type == AGENT_LOAD) {
		record.start = op_cursor_u64(&body);
		record.key = op_cursor_u64(&body);
		record.size = op_cursor_u32(&body);
		op_cursor_u32(&body);
		take_function(parser, &body, record.key, record);
	} else if (type == AGENT_LINES) {
		record.kind = OP_JIT_LINES_OF_LAST;
		record.key = op_cursor_u64(&body);
		uint32_t count = op_cursor_u32(&body);
		op_cursor_u32(&body);
		take_lines(parser, &body, count, record);
	} else if (type == AGENT_UNLOAD) {
		record.kind = OP_JIT_UNLOAD;
		record.start = op_cursor_u64(&body);
		if (!body.overrun)
			op_jit_emit(parser, &record);
	}
	return check_body(parser, &body);
}
