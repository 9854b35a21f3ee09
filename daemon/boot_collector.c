#include "daemon/boot_collector.h"

#include "daemon/source/boot_source.h"

struct op_error *op_collect_boot(const struct op_recorder_options *options)
{
	struct op_source *source = NULL;
	OP_TRY(op_error_within(op_boot_source_open(options->settings, options->notices, &source),
			       "cannot collect the boot"));
	if (!source)
		return NULL;
	const struct op_boot boot = source->recording.boot;
	OP_AUTO(op_recorder) *recorder = NULL;
	OP_TRY(op_recorder_start(source, options, &recorder));
	while (!op_recorder_is_exhausted(recorder))
		OP_TRY(op_recorder_run(recorder, NULL, 0));
	OP_TRY(op_recorder_finish(recorder, NULL));
	op_notify(options->notices,
		  "collected the boot, from %.1f to %.1f s%s; see opreport --boot",
		  op_seconds(boot.start), op_seconds(boot.end),
		  boot.was_full ? ", when the driver's buffer was full" : "");
	return NULL;
}
