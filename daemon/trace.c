#include "daemon/trace.h"

#include "libop/settings.h"

struct op_error *op_trace_parse(const char *list, unsigned int *topics)
{
	static const char *const words[] = { "all",	"debug",   "record", "module",
					     "convert", "samples", "arcs",   "sfile",
					     "misc",	"ext",	   NULL };
	static const unsigned int meanings[] = {
		~0U,
		OP_TRACE_FILES | OP_TRACE_FLUSHES,
		OP_TRACE_RECORDS,
		OP_TRACE_RECORDS,
		OP_TRACE_SAMPLES,
		OP_TRACE_SAMPLES,
		OP_TRACE_STACKS,
		OP_TRACE_FILES,
		OP_TRACE_FLUSHES,
		0,
	};
	unsigned int named;
	OP_TRY(op_parse_word_list("a --verbose topic", list, words, &named));
	for (size_t i = 0; i < OP_COUNT(meanings); i++)
		*topics |= named >> i & 1 ? meanings[i] : 0;
	return NULL;
}
