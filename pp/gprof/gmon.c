#include "pp/gprof/gmon.h"

#include <inttypes.h>

#define NARROW_BIN 2
#define WIDE_BIN 8
// gprof adds a bin's records up in an int.
#define MOST_SAMPLES INT32_MAX
// Code may lie in far-apart pieces, as a kernel's does. A longer gap is not written out as zeros.
#define LONGEST_GAP (16 * OP_MIB)

void op_gmon_release(struct op_gmon *gmon)
{
	op_gmon_bins_release(&gmon->bins);
	op_gmon_ranges_release(&gmon->ranges);
	op_gmon_arcs_release(&gmon->arcs);
}

// The original's width where instructions are of four bytes, unless it would blur two functions.
static bool suits_wide_bins(const struct op_gprof_target *target,
			    const struct op_gprof_counts *counts)
{
	const struct op_symbols *symbols = &target->symbols->symbols;
	OP_VECTOR_FOR_EACH(site, &counts->sites) {
		uint64_t low = site->address / WIDE_BIN * WIDE_BIN;
		if (site->samples &&
		    (site->address % 4 ||
		     op_symbols_find(symbols, low) != op_symbols_find(symbols, low + WIDE_BIN - 1)))
			return false;
	}
	return op_image_is_original(target->image);
}

static int compare_bins(const void *left, const void *right)
{
	const struct op_gmon_bin *a = left, *b = right;
	return OP_COMPARE(a->address, b->address);
}

static struct op_error *fill_bins(const struct op_gprof_counts *counts, struct op_gmon *gmon)
{
	struct op_gmon_bins *bins = &gmon->bins;
	OP_VECTOR_FOR_EACH(site, &counts->sites) {
		struct op_gmon_bin bin = { site->bin_address / gmon->bin_bytes * gmon->bin_bytes,
					   site->samples, site->function };
		OP_TRY_ALLOC(!bin.samples || op_gmon_bins_push(bins, bin));
	}
	op_gmon_bins_sort(bins, compare_bins);
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(bin, bins) {
		if (kept && bins->items[kept - 1].address == bin->address)
			bins->items[kept - 1].samples += bin->samples;
		else
			bins->items[kept++] = *bin;
	}
	bins->count = kept;
	return NULL;
}

// Where records are repeated, each function is a range, so that only the hot ones are.
static struct op_error *make_ranges(struct op_gmon *gmon)
{
	bool overflows = false;
	OP_VECTOR_FOR_EACH(bin, &gmon->bins) {
		if (bin->samples > MOST_SAMPLES)
			return op_error_advise(
				op_error_new(EOVERFLOW,
					     "the address 0x%" PRIx64 " has %" PRIu64
					     " samples, and gprof counts only to %d",
					     bin->address, bin->samples, MOST_SAMPLES),
				"Select fewer with a profile spec, or use opreport.");
		overflows |= bin->samples > OP_GMON_BIN_LIMIT;
	}
	struct op_gmon_ranges *ranges = &gmon->ranges;
	for (size_t i = 0; i < gmon->bins.count; i++) {
		const struct op_gmon_bin *bin = &gmon->bins.items[i];
		if (!i || bin->address - bin[-1].address > LONGEST_GAP ||
		    (overflows && bin->function != bin[-1].function))
			OP_TRY_ALLOC(op_gmon_ranges_push(
				ranges, (struct op_gmon_range){ .first = i, .low = bin->address }));
		struct op_gmon_range *range = &ranges->items[ranges->count - 1];
		range->count++;
		range->high = bin->address + gmon->bin_bytes;
		range->records = OP_MAX(range->records, (bin->samples - 1) / OP_GMON_BIN_LIMIT + 1);
	}
	return NULL;
}

static int compare_arcs(const void *left, const void *right)
{
	const struct op_gmon_arc *a = left, *b = right;
	return a->from != b->from ? OP_COMPARE(a->from, b->from) : OP_COMPARE(a->to, b->to);
}

static struct op_error *list_arcs(const struct op_gprof_counts *counts, struct op_gmon_arcs *arcs)
{
	OP_MAP_FOR_EACH(call, &counts->calls)
		OP_TRY_ALLOC(op_gmon_arcs_push(
			arcs,
			(struct op_gmon_arc){ counts->sites.items[call->key >> 32].address,
					      counts->sites.items[(uint32_t)call->key].address,
					      call->value }));
	op_gmon_arcs_sort(arcs, compare_arcs);
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(arc, arcs) {
		if (kept && compare_arcs(&arcs->items[kept - 1], arc) == 0)
			arcs->items[kept - 1].count += arc->count;
		else
			arcs->items[kept++] = *arc;
	}
	arcs->count = kept;
	return NULL;
}

struct op_error *op_gmon_build(const struct op_gprof_target *target,
			       const struct op_gprof_counts *counts, struct op_gmon *gmon)
{
	const unsigned char *identity = target->symbols->files.code->elf.header.e_ident;
	gmon->is_big_endian = identity[EI_DATA] == ELFDATA2MSB;
	gmon->address_bytes = identity[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	gmon->bin_bytes = suits_wide_bins(target, counts) ? WIDE_BIN : NARROW_BIN;
	OP_TRY(fill_bins(counts, gmon));
	OP_TRY(make_ranges(gmon));
	return list_arcs(counts, &gmon->arcs);
}
