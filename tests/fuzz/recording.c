#include "tests/fuzz/recording.h"

#include "daemon/recorder.h"

static enum op_image_fault open_no_file(const struct op_mapping *mapping OP_UNUSED,
					struct op_mapper mapper OP_UNUSED,
					struct op_opened_file *ret OP_UNUSED)
{
	return OP_FAULT_GONE;
}

static int open_no_path(const char *path OP_UNUSED, uint32_t tid OP_UNUSED)
{
	return -1;
}

static struct op_error *play(struct op_source *source, const struct op_recorder_options *options)
{
	OP_AUTO(op_recorder) *recorder = NULL;
	OP_TRY(op_recorder_start(source, options, &recorder));
	while (!op_recorder_is_exhausted(recorder))
		OP_TRY(op_recorder_run(recorder, NULL, 0));
	return op_recorder_finish(recorder, NULL);
}

void fuzz_record(const struct fuzz_input *input, struct op_source *source,
		 struct op_source_ops *ops)
{
	ops->open_file = open_no_file;
	ops->open_path = open_no_path;
	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	FUZZ_CHECK(fuzz_ok(op_session_dir_open(input->dir, &access, &dir)));
	fuzz_ok(play(source, &(struct op_recorder_options){ .settings = &(struct op_settings){ 0 },
							    .dir = dir,
							    .notices = &fuzz_notices }));
}
