#include "pp/format/gmon.h"

#define VERSION 1
#define SPARE_BYTES 12
#define SAMPLES_PER_UNIT 1

enum tag {
	TAG_HISTOGRAM = 0,
	TAG_ARC = 1,
};

static void put(const struct op_gmon *gmon, struct op_buffer *out, uint64_t value, size_t size)
{
	uint8_t bytes[sizeof(value)];
	for (size_t i = 0; i < size; i++)
		bytes[gmon->is_big_endian ? size - 1 - i : i] = value >> 8 * i;
	op_buffer_add(out, bytes, size);
}

static void put_zeros(struct op_buffer *out, size_t size)
{
	uint8_t *room = op_buffer_reserve(out, size);
	if (!room)
		return;
	memset(room, 0, size);
	op_buffer_commit(out, size);
}

// `earlier` is what the range's earlier records hold of each bin, at most.
static void put_histogram(const struct op_gmon *gmon, const struct op_gmon_range *range,
			  uint64_t earlier, struct op_buffer *out)
{
	static const char unit[15] = "samples", unit_letter = '1';
	put(gmon, out, TAG_HISTOGRAM, 1);
	put(gmon, out, range->low, gmon->address_bytes);
	put(gmon, out, range->high, gmon->address_bytes);
	put(gmon, out, (range->high - range->low) / gmon->bin_bytes, 4);
	put(gmon, out, SAMPLES_PER_UNIT, 4);
	op_buffer_add(out, unit, sizeof(unit));
	op_buffer_add(out, &unit_letter, 1);
	uint64_t next = range->low;
	for (size_t i = range->first; i < range->first + range->count; i++) {
		const struct op_gmon_bin *bin = &gmon->bins.items[i];
		uint64_t left = bin->samples - OP_MIN(bin->samples, earlier);
		put_zeros(out, (bin->address - next) / gmon->bin_bytes * sizeof(uint16_t));
		put(gmon, out, OP_MIN(left, OP_GMON_BIN_LIMIT), sizeof(uint16_t));
		next = bin->address + gmon->bin_bytes;
	}
}

// gprof adds up repeated arcs, too.
static void put_arc(const struct op_gmon *gmon, const struct op_gmon_arc *arc,
		    struct op_buffer *out)
{
	for (uint64_t left = arc->count; left && !out->failed; left -= OP_MIN(left, UINT32_MAX)) {
		put(gmon, out, TAG_ARC, 1);
		put(gmon, out, arc->from, gmon->address_bytes);
		put(gmon, out, arc->to, gmon->address_bytes);
		put(gmon, out, OP_MIN(left, UINT32_MAX), 4);
	}
}

void op_write_gmon(const struct op_gmon *gmon, struct op_buffer *out)
{
	op_buffer_printf(out, "gmon");
	put(gmon, out, VERSION, 4);
	put_zeros(out, SPARE_BYTES);
	OP_VECTOR_FOR_EACH(range, &gmon->ranges)
		for (uint64_t i = 0; i < range->records; i++)
			put_histogram(gmon, range, i * OP_GMON_BIN_LIMIT, out);
	OP_VECTOR_FOR_EACH(arc, &gmon->arcs)
		put_arc(gmon, arc, out);
}
