// The samples as they are, for a format that says what it needs of them.
#include "pp/profile/views.h"

static struct op_error *build_samples(const struct op_view_input *input, struct op_report *report)
{
	return op_collect_samples(input, input->options->samples, input->options->threshold,
				  &report->samples);
}

const struct op_view_ops op_samples_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					     OP_SPLIT_NOTHING, build_samples };
