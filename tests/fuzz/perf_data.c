// A perf.data file, through the recorder; or, far quicker, to a sink that only reads the records.
#include "daemon/source/perf_data/header.h"
#include "daemon/source/perf_data/replay.h"
#include "tests/fuzz/recording.h"

static struct op_error *look(struct op_sink *sink OP_UNUSED, const struct op_record *record)
{
	const struct op_sample *sample = &record->sample;
	OP_SCOPED(op_buffer) copy = { 0 };
	if (record->type == OP_RECORD_MAPPING)
		op_buffer_string(&copy, record->mapping.path);
	if (record->type != OP_RECORD_SAMPLE)
		return NULL;
	op_buffer_add(&copy, sample->user.stack, sample->user.stack_size);
	op_buffer_add(&copy, sample->user.frame_chain.data, 8 * sample->user.frame_chain.count);
	op_buffer_add(&copy, sample->kernel_chain.data, 8 * sample->kernel_chain.count);
	return NULL;
}

static struct op_error *play(struct op_source *taken)
{
	OP_AUTO(op_source) *source = taken;
	struct op_sink sink = { look };
	OP_TRY(source->ops->start(source, &sink));
	while (!source->ops->is_exhausted(source))
		OP_TRY(source->ops->drain(source, &sink));
	return source->ops->stop(source, &sink);
}

static void run(const struct fuzz_input *input)
{
	// The recorder's workers may look at these after it has gone.
	static struct op_source_ops ops;
	OP_AUTO_FD int fd = fuzz_file(input->bytes);
	struct op_source *source = NULL;
	if (!fuzz_ok(op_perf_data_open(fd, "input", &(struct op_settings){ 0 }, &fuzz_notices,
				       &source)))
		return;
	if (input->variant) {
		fuzz_ok(play(source));
		return;
	}
	if (!ops.name)
		ops = *source->ops;
	source->ops = &ops;
	fuzz_record(input, source, &ops);
}

const struct fuzz_target fuzz_perf_data = { "perf_data", 7, run };
