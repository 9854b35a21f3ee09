#include "daemon/jit/format.h"
#include "libutil/testing.h"

#define START 0x7f0000001000
#define ADD(out, type, value) op_buffer_add(out, &(type){ value }, sizeof(type))

static void add_record(struct op_buffer *out, uint32_t type, struct op_buffer *body)
{
	ADD(out, uint32_t, type);
	ADD(out, uint32_t, 16 + body->size);
	ADD(out, uint64_t, 5);
	op_buffer_add(out, body->data, body->size);
	op_buffer_release(body);
}

static void add_header(struct op_buffer *out, uint32_t magic)
{
	const uint32_t header[10] = { magic, 1, sizeof(header) };
	op_buffer_add(out, header, sizeof(header));
}

static void add_jitdump_lines(struct op_buffer *out, const char *const files[3], size_t size)
{
	struct op_buffer body = { 0 };
	ADD(&body, uint64_t, START);
	ADD(&body, uint64_t, 3);
	for (uint32_t i = 0; i < 3; i++) {
		ADD(&body, uint64_t, START + i);
		ADD(&body, uint32_t, 10 + i);
		ADD(&body, uint32_t, 0);
		op_buffer_add(&body, files[i], size);
	}
	add_record(out, 2, &body);
}

static void make_jitdump(struct op_buffer *out)
{
	add_header(out, 0x4a695444);
	add_jitdump_lines(out, (const char *[]){ "a", "\xff", "b" }, 2);
	struct op_buffer body = { 0 };
	op_buffer_add(&body, (uint64_t[]){ 0, START, START, 3, 0 }, 40);
	op_buffer_add(&body, "f\0abc", 5);
	add_record(out, 0, &body);
}

static void make_agent_dump(struct op_buffer *out)
{
	add_header(out, 0x4f74496a);
	struct op_buffer body = { 0 };
	op_buffer_add(&body, (uint64_t[]){ START, START, 3 }, 24);
	op_buffer_add(&body, "f\0abc", 5);
	add_record(out, 0, &body);
	op_buffer_add(&body, (uint64_t[]){ START, 1, START }, 24);
	op_buffer_add(&body, "\7\0\0\0a", 6);
	add_record(out, 3, &body);
}

static void make_perf_map(struct op_buffer *out)
{
	op_buffer_printf(out, "1000 20 first one\n2000 30 second\n");
}

static const struct {
	op_jit_format *parse;
	void (*make)(struct op_buffer *out);
} formats[] = { { op_parse_jitdump, make_jitdump },
		{ op_parse_agent_dump, make_agent_dump },
		{ op_parse_perf_map, make_perf_map } };

// As the file would be read if it grew by `piece` bytes at a time.
static struct op_jit_parser parse(op_jit_format *format, const struct op_buffer *file, size_t piece,
				  struct op_buffer *out)
{
	struct op_jit_parser parser = { .out = out, .now = UINT64_MAX };
	for (size_t taken = 0, size = 0; size < file->size && !parser.is_lost;) {
		size = OP_MIN(size + piece, file->size);
		struct op_cursor in = { .data = file->data, .size = size, .pos = taken };
		while (op_cursor_left(&in) && format(&parser, &in))
			taken = in.pos;
	}
	return parser;
}

static void a_file_gives_the_same_however_it_grows(void **state OP_UNUSED)
{
	for (size_t i = 0; i < OP_COUNT(formats); i++) {
		OP_SCOPED(op_buffer) file = { 0 }, whole = { 0 };
		formats[i].make(&file);
		assert_int_equal(parse(formats[i].parse, &file, file.size, &whole).records, 2);
		for (size_t piece = 1; piece < file.size; piece++) {
			OP_SCOPED(op_buffer) pieced = { 0 };
			assert_null(parse(formats[i].parse, &file, piece, &pieced).fault);
			assert_int_equal(pieced.size, whole.size);
			assert_memory_equal(pieced.data, whole.data, whole.size);
		}
	}
}

static void a_damaged_file_gives_only_sound_records(void **state OP_UNUSED)
{
	uint64_t seed = 1;
	for (size_t round = 0; round < 30000; round++) {
		OP_SCOPED(op_buffer) file = { 0 }, log = { 0 };
		formats[round % OP_COUNT(formats)].make(&file);
		require(file.size);
		for (int i = 0; i < 3; i++)
			file.data[next_random(&seed) % file.size] = next_random(&seed);
		parse(formats[round % OP_COUNT(formats)].parse, &file, file.size, &log);
		for (struct op_cursor in = op_buffer_cursor(&log); op_cursor_left(&in);) {
			struct op_jit_record record = op_jit_record_decode(&in);
			require(!in.overrun && record.start + record.size >= record.start);
		}
	}
}

static void lines_survive_the_file_names_that_node_garbles(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) file = { 0 }, log = { 0 };
	add_header(&file, 0x4a695444);
	add_jitdump_lines(&file,
			  (const char *[]){ "x\0\0yz/own.js", "q\0\0yz/far.js", "x\0\0yz/own.js" },
			  13);
	assert_null(parse(op_parse_jitdump, &file, file.size, &log).fault);
	struct op_cursor in = op_buffer_cursor(&log), lines = op_jit_record_decode(&in).data;
	struct op_jit_line line = { 0 };
	const uint32_t numbers[] = { 10, 0, 12 };
	for (size_t i = 0; i < OP_COUNT(numbers); i++) {
		require(op_jit_line_decode(&lines, &line));
		assert_int_equal(line.address, START + i);
		assert_int_equal(line.number, numbers[i]);
		assert_string_equal(line.file, OP_JIT_OWN_SCRIPT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_gives_the_same_however_it_grows),
		cmocka_unit_test(a_damaged_file_gives_only_sound_records),
		cmocka_unit_test(lines_survive_the_file_names_that_node_garbles),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
