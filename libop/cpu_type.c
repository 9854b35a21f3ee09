#include "libop/cpu_type.h"

#include <strings.h>

static const struct op_cpu_type types[] = {
#define OP_CPU_TYPE(...) { __VA_ARGS__ },
#include "events/cpu_types.def"
#undef OP_CPU_TYPE
};

static const struct op_cpu_type_table tables[] = {
#define OP_CPU_TABLE(...) { __VA_ARGS__ },
#include "events/cpu_tables.def"
#undef OP_CPU_TABLE
};

const struct op_cpu_type *op_cpu_type_numbered(uint32_t number, bool is_old)
{
	for (const struct op_cpu_type *type = types; type < types + OP_COUNT(types); type++)
		if ((is_old ? type->old_number : type->number) == (int64_t)number)
			return type;
	return NULL;
}

const struct op_cpu_type *op_cpu_type_named(const char *name)
{
	for (const struct op_cpu_type *type = types; type < types + OP_COUNT(types); type++)
		if (strcasecmp(type->name, name) == 0)
			return type;
	return NULL;
}

void op_cpu_types_offer(struct op_nearest *nearest)
{
	for (const struct op_cpu_type *type = types; type < types + OP_COUNT(types); type++)
		op_nearest_offer(nearest, type->name, type->name);
}

const struct op_cpu_type_table *op_cpu_type_table_of(const char *type_or_table)
{
	for (size_t i = 0; i < OP_COUNT(tables); i++)
		if (strcasecmp(tables[i].type, type_or_table) == 0 ||
		    strcasecmp(tables[i].table, type_or_table) == 0)
			return &tables[i];
	return NULL;
}
