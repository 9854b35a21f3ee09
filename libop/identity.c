#include "libop/identity.h"

#include <elf.h>
#include <stdio.h>

#include "libutil/cursor.h"

struct op_build_id op_build_id_from(const void *bytes, size_t size)
{
	struct op_build_id id = { .size = bytes && size <= OP_BUILD_ID_MAX ? size : 0 };
	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct op_build_id op_build_id_in_notes(const void *notes, size_t size)
{
	struct op_cursor in = { .data = notes, .size = size };
	while (!in.overrun) {
		uint64_t name_size = op_cursor_u32(&in);
		uint64_t value_size = op_cursor_u32(&in);
		uint32_t type = op_cursor_u32(&in);
		const uint8_t *name = op_cursor_take(&in, (name_size + 3) & ~UINT64_C(3));
		const uint8_t *value = op_cursor_take(&in, value_size);
		if (name && value && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0)
			return op_build_id_from(value, value_size);
		op_cursor_take(&in, -value_size & 3);
	}
	return (struct op_build_id){ 0 };
}

bool op_build_id_equal(const struct op_build_id *a, const struct op_build_id *b)
{
	return a->size && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

struct op_build_id_text op_build_id_text(const struct op_build_id *id)
{
	struct op_build_id_text text = { "" };
	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
