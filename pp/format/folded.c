// Folded stacks, as flame-graph tools read them.
#include <inttypes.h>

#include "libutil/printable.h"
#include "pp/format/writer.h"

static struct op_error *write_folded(const struct op_report *report, FILE *out)
{
	OP_VECTOR_FOR_EACH(stack, &report->stacks) {
		for (size_t i = 0; i < stack->length; i++) {
			const struct op_label *label =
				&report->labels.items[report->stack_labels.items[stack->first + i]];
			if (i)
				fputc(';', out);
			op_print_text(out, label->name, OP_REPLACE_IN_FOLDED);
			if (label->is_kernel)
				fputs("_[k]", out);
		}
		fprintf(out, " %" PRIu64 "\n", stack->count);
	}
	return NULL;
}

const struct op_writer_ops op_folded_writer = { .name = "folded",
						.title = "folded output",
						.only_view = OP_VIEW_STACKS,
						.refuses = OP_OTHER_REPORTS | OP_USES(DIFFERENTIAL),
						.write = write_folded };
