// A jitdump, a dump of libopagent's or a perf map, into a log; or a log. Then its functions.
#include "daemon/jit/format.h"
#include "libutil/clock.h"
#include "pp/jit/jit_code.h"
#include "tests/fuzz/fuzz.h"

#define MOST_LOOK_UPS 32

// As when the file is seen at `first` bytes, and then whole.
static size_t parse(op_jit_format *format, struct op_cursor bytes, size_t first,
		    struct op_buffer *out)
{
	struct op_jit_parser parser = { .out = out,
					.written = { OP_SECOND, 2 * OP_SECOND },
					.now = 3 * OP_SECOND,
					.reaches_end = true };
	size_t taken = 0;
	for (int look = 0; look < 2 && !parser.is_lost; look++) {
		struct op_cursor in = { bytes.data, look ? bytes.size : first, taken, false };
		parser.is_final = look;
		while (op_cursor_left(&in) && format(&parser, &in))
			taken = in.pos;
	}
	return parser.records;
}

static void look_up(const struct op_jit_code *code, uint64_t address, uint64_t time)
{
	const struct op_jit_function *function = op_jit_code_find(code, address, time).function;
	if (!function)
		return;
	FUZZ_CHECK(address - function->start < function->size && strlen(function->name));
	if (function->code)
		FUZZ_CHECK(memmem(function->code, function->size, function->code, function->size));
	struct op_jit_line line = op_jit_function_line(function, address);
	FUZZ_CHECK(!line.file || line.number);
}

// Gives how many faults it has.
static size_t read_log(const struct fuzz_input *input, struct op_cursor log)
{
	OP_AUTO_FREE char *path = fuzz_put(input, "log", log);
	OP_SCOPED(op_strings) faults = { 0 };
	OP_AUTO(op_jit_code) *code = NULL;
	FUZZ_CHECK(path && fuzz_ok(op_jit_code_read(path, &faults, &code)));
	OP_SCOPED(op_buffer) payload = { 0 };
	struct op_chunk chunk;
	if (!op_signature_read(&log) || op_chunk_read(&log, &chunk) != OP_CHUNK_SOUND ||
	    !op_chunk_payload(&chunk, &payload))
		return faults.list.count;
	struct op_cursor in = op_buffer_cursor(&payload);
	for (int i = 0; i < MOST_LOOK_UPS && !in.overrun; i++) {
		struct op_jit_record record = op_jit_record_decode(&in);
		look_up(code, record.start, 0);
		look_up(code, record.start + record.size - 1, record.time.latest);
	}
	return faults.list.count;
}

static void run(const struct fuzz_input *input)
{
	if (fuzz_starts_with(input->bytes, "OPROFSEG")) {
		read_log(input, input->bytes);
		return;
	}
	op_jit_format *format = fuzz_starts_with(input->bytes, "DT") ? op_parse_jitdump :
				fuzz_starts_with(input->bytes, "jI") ? op_parse_agent_dump :
								       op_parse_perf_map;
	OP_SCOPED(op_buffer) records = { 0 };
	OP_SCOPED(op_buffer) in_halves = { 0 };
	OP_SCOPED(op_buffer) log = { 0 };
	op_jit_record_encode(
		&records, &(struct op_jit_record){ .kind = OP_JIT_RUNTIME, .key = OP_RUNTIME_V8 });
	FUZZ_CHECK(parse(format, input->bytes, 0, &records) ==
		   parse(format, input->bytes, input->bytes.size / 2, &in_halves));
	op_signature_write(&log);
	op_chunk_write(&log, &(struct op_chunk){ .type = OP_CHUNK_JIT }, &records);
	FUZZ_CHECK(read_log(input, op_buffer_cursor(&log)) == 0);
}

const struct fuzz_target fuzz_jit = { "jit", 1, run };
