#include "daemon/source/driver_stream.h"

#include <inttypes.h>

#include "libutil/testing.h"

// No process has it, so nothing is filled in from /proc.
#define PID 0x7ffffff0

struct reader {
	struct op_sink sink;
	struct op_live_kernel kernel;
	struct op_driver_stream stream;
	struct op_buffer pending, heard;
};

static struct op_error *hear(struct op_sink *sink, const struct op_record *record)
{
	struct op_buffer *heard = &OP_CONTAINER(sink, struct reader, sink)->heard;
	if (record->type == OP_RECORD_SAMPLE)
		op_buffer_printf(heard, "sample %" PRIx64 " %zu;", record->sample.address,
				 record->sample.kernel_chain.count);
	else if (record->type == OP_RECORD_SWITCH_OUT)
		op_buffer_printf(heard, "switch %d %zu;", record->sample.state,
				 record->sample.kernel_chain.count);
	else if (record->type == OP_RECORD_MAPPING)
		op_buffer_printf(heard, "mapping %s %" PRIu64 " %s;", record->mapping.path,
				 record->mapping.cookie,
				 record->mapping.symbols ? record->mapping.symbols : "");
	else if (record->type == OP_RECORD_TALLY)
		op_buffer_printf(heard, "tally %d %" PRIu64 ";", record->tally.cause,
				 record->tally.count);
	return NULL;
}

static void reader_init(struct reader *reader)
{
	static const uint8_t events[OPROFILE_COUNTERS] = { 0, 1 };
	*reader = (struct reader){ .sink.take = hear, .stream = { &reader->kernel, events, 1 } };
}

static void reader_release(struct reader *reader)
{
	op_driver_stream_release(&reader->stream);
	op_live_kernel_release(&reader->kernel);
	op_buffer_release(&reader->pending);
	op_buffer_release(&reader->heard);
}

static struct op_error *feed(struct reader *reader, const void *bytes, size_t size)
{
	op_buffer_add(&reader->pending, bytes, size);
	return op_driver_stream_feed(&reader->stream, &reader->pending, &reader->sink);
}

#define ADD(out, record_type, type_number, ...)                                     \
	do {                                                                        \
		record_type record = { __VA_ARGS__ };                               \
		struct oprofile_record header = { type_number, sizeof(record), 1 }; \
		memcpy(&record, &header, sizeof(header));                           \
		op_buffer_add(out, &record, sizeof(record));                        \
	} while (0)

struct named_mapping {
	struct oprofile_mapping fixed;
	char name[24];
};

struct kernel_sample {
	struct oprofile_sample fixed;
	uint64_t chain[2];
};

struct small_module {
	struct oprofile_module fixed;
	struct oprofile_symbol symbol;
	char name[8];
};

static void make_stream(struct op_buffer *out)
{
	ADD(out, struct named_mapping, OPROFILE_MAPPING, { .pid = PID, .cookie = 7 },
	    "/bin/a (deleted)");
	ADD(out, struct oprofile_progress, OPROFILE_PROGRESS, .lost_samples = 2);
	ADD(out, struct kernel_sample, OPROFILE_SWITCH_OUT,
	    .fixed = { .pid = PID, .flags = OPROFILE_AWAITS_IO, .kernel_frames = 2 });
	ADD(out, struct oprofile_lost, OPROFILE_SWITCH_GAP, .count = 4);
	ADD(out, struct named_mapping, 1000, .name = "from the future");
	ADD(out, struct small_module, OPROFILE_MODULE,
	    { .text_start = 0x1000, .text_size = 0x100, .symbol_count = 1, .name = "m" },
	    { 0x1010, 8, true }, "hot");
	ADD(out, struct kernel_sample, OPROFILE_SAMPLE,
	    .fixed = { .pid = PID,
		       .flags = OPROFILE_IN_KERNEL,
		       .address = 0xabc,
		       .kernel_frames = 2 });
	ADD(out, struct oprofile_progress, OPROFILE_PROGRESS, .lost_samples = 5);
}

static void any_pieces_give_the_same_records_and_unknown_ones_are_skipped(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) stream = { 0 };
	make_stream(&stream);
	uint64_t seed = 3;
	for (int round = 0; round < 200; round++) {
		OP_SCOPED(reader) reader;
		reader_init(&reader);
		for (size_t at = 0, size; at < stream.size; at += size) {
			size = 1 + next_random(&seed) % (1 + 10 * round);
			size = OP_MIN(size, stream.size - at);
			assert_ok(feed(&reader, stream.data + at, size));
		}
		assert_string_equal(op_buffer_text(&reader.heard),
				    "mapping /bin/a 7 ;tally 0 2;switch 2 2;tally 10 4;"
				    "mapping /m 0 10 t hot\n18 -\n.\n;"
				    "sample abc 2;tally 0 3;");
		assert_int_equal(reader.stream.passes, 2);
		assert_int_equal(reader.pending.size, 0);
	}
}

static void expect_malformed(struct op_buffer *stream)
{
	OP_SCOPED(reader) reader;
	reader_init(&reader);
	assert_refused(feed(&reader, stream->data, stream->size), "malformed record");
	assert_int_equal(reader.heard.size, 0);
	stream->size = 0;
}

static void a_record_that_cannot_be_right_is_refused(void **state OP_UNUSED)
{
	OP_SCOPED(op_buffer) stream = { 0 };
	ADD(&stream, struct kernel_sample, OPROFILE_SAMPLE, .fixed.kernel_frames = 3);
	expect_malformed(&stream);
	ADD(&stream, struct kernel_sample, OPROFILE_SAMPLE, .fixed.counter = 1);
	expect_malformed(&stream);
	ADD(&stream, struct kernel_sample, OPROFILE_SAMPLE,
	    .fixed = { .flags = OPROFILE_USER_64, .stack_size = UINT32_MAX });
	expect_malformed(&stream);
	ADD(&stream, struct oprofile_lost, OPROFILE_MAPPING, .count = 0);
	expect_malformed(&stream);
	ADD(&stream, struct oprofile_start, OPROFILE_START, .version = OPROFILE_STREAM_VERSION + 1);
	expect_malformed(&stream);
	op_buffer_add(&stream, &(struct oprofile_record){ 1000, 0, 0 },
		      sizeof(struct oprofile_record));
	expect_malformed(&stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_pieces_give_the_same_records_and_unknown_ones_are_skipped),
		cmocka_unit_test(a_record_that_cannot_be_right_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
