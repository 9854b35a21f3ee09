#include "libop/cpu_type.h"

static const struct op_cpu_type types[] = {
#define OP_CPU_TYPE(...) { __VA_ARGS__ },
#include "events/cpu_types.def"
#undef OP_CPU_TYPE
};

const struct op_cpu_type *op_cpu_type_numbered(uint32_t number, bool is_old)
{
	for (const struct op_cpu_type *type = types; type < types + OP_COUNT(types); type++)
		if ((is_old ? type->old_number : type->number) == (int64_t)number)
			return type;
	return NULL;
}
