#include "libdb/slice.h"

#include "libdb/codec.h"

// Accounts are nothing but sums.
union figures {
	struct op_accounts accounts;
	uint64_t items[sizeof(struct op_accounts) / sizeof(uint64_t)];
};

uint64_t op_time_asleep(void)
{
	uint64_t since_boot = op_now(CLOCK_BOOTTIME), awake = op_now(CLOCK_MONOTONIC);
	return since_boot > awake ? since_boot - awake : 0;
}

void op_accounts_add(struct op_accounts *sum, const struct op_accounts *part)
{
	union figures total = { *sum }, added = { *part };
	for (size_t i = 0; i < OP_COUNT(total.items); i++)
		total.items[i] += added.items[i];
	*sum = total.accounts;
}

static uint64_t share_before(uint64_t figure, struct op_period whole, uint64_t time)
{
	if (time >= whole.end)
		return figure;
	double share =
		(double)figure * (double)(time - whole.start) / (double)op_period_length(whole);
	return share < (double)figure ? (uint64_t)share : figure;
}

void op_slice_narrow(struct op_slice *slice, struct op_period part)
{
	struct op_period whole = slice->time;
	if (part.start == whole.start && part.end == whole.end)
		return;
	union figures figures = { slice->accounts };
	for (size_t i = 0; i < OP_COUNT(figures.items); i++)
		figures.items[i] = share_before(figures.items[i], whole, part.end) -
				   share_before(figures.items[i], whole, part.start);
	*slice = (struct op_slice){ part, figures.accounts };
}

static void encode_load(struct op_buffer *out, const struct op_load *load)
{
	op_buffer_varint(out, load->busy);
	op_buffer_varint(out, load->io_wait);
	op_buffer_varint(out, load->total);
}

static void decode_load(struct op_cursor *in, struct op_load *load)
{
	load->busy = op_cursor_varint(in);
	load->io_wait = op_cursor_varint(in);
	load->total = op_cursor_varint(in);
}

void op_encode_slices(struct op_buffer *out, const struct op_load *load,
		      const struct op_slices *slices, uint64_t start, size_t events)
{
	encode_load(out, load);
	op_buffer_varint(out, slices->count);
	OP_VECTOR_FOR_EACH(slice, slices) {
		OP_SCOPED(op_buffer) block = { 0 };
		op_buffer_delta(&block, slice->time.start - start);
		op_buffer_varint(&block, op_period_length(slice->time));
		op_encode_accounts(&block, &slice->accounts, events);
		encode_load(&block, &slice->accounts.load);
		op_buffer_block(out, &block);
		start = slice->time.start + op_period_length(slice->time);
	}
}

bool op_decode_slices(struct op_cursor *in, struct op_load *load, struct op_slices *slices,
		      uint64_t start, size_t events)
{
	slices->count = 0;
	if (!op_cursor_left(in))
		return true;
	decode_load(in, load);
	uint64_t left = op_cursor_varint(in);
	for (in->overrun |= left > OP_MOST_SLICES; left && !in->overrun; left--) {
		struct op_cursor block = op_cursor_block(in);
		struct op_slice slice;
		slice.time.start = start + op_cursor_delta(&block);
		start = slice.time.end = slice.time.start + op_cursor_varint(&block);
		op_decode_accounts(&block, &slice.accounts, events);
		decode_load(&block, &slice.accounts.load);
		in->overrun |= block.overrun;
		if (!op_slices_push(slices, slice))
			return false;
	}
	return true;
}
