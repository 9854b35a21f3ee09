#include "daemon/source/perf_data/order.h"

// For files with huge rounds, or none. Past it, the older half is let go.
#define HOLDING_LIMIT (256 * OP_MIB)

static size_t cost_of(const struct op_perf_held *held)
{
	return sizeof(*held) + held->raw.bytes.size;
}

static int compare_held(const void *left, const void *right)
{
	const struct op_perf_held *a = left, *b = right;
	return a->time != b->time ? OP_COMPARE(a->time, b->time) : OP_COMPARE(a->serial, b->serial);
}

static void make_due(struct op_perf_order *order, uint64_t time)
{
	op_perf_held_vector_sort(&order->held, compare_held);
	while (order->due < order->held.count && order->held.items[order->due].time <= time)
		order->due++;
}

bool op_perf_order_add(struct op_perf_order *order, const struct op_perf_raw *raw, uint64_t time)
{
	struct op_perf_held held = { time, order->serial++, *raw };
	uint8_t *copy = malloc(raw->bytes.size);
	held.raw.bytes.data = copy;
	if (!copy || !op_perf_held_vector_push(&order->held, held)) {
		free(copy);
		return false;
	}
	memcpy(copy, raw->bytes.data, raw->bytes.size);
	order->bytes += cost_of(&held);
	order->newest = OP_MAX(order->newest, time);
	if (order->bytes > HOLDING_LIMIT) {
		make_due(order, 0);
		order->due = order->held.count / 2;
	}
	return true;
}

void op_perf_order_end_round(struct op_perf_order *order)
{
	make_due(order, order->newest_of_last_round);
	order->newest_of_last_round = order->newest;
}

void op_perf_order_end(struct op_perf_order *order)
{
	make_due(order, UINT64_MAX);
}

static void drop_taken(struct op_perf_order *order)
{
	struct op_perf_held *items = order->held.items;
	for (size_t i = 0; i < order->taken; i++) {
		order->bytes -= cost_of(&items[i]);
		free((void *)items[i].raw.bytes.data);
	}
	order->held.count -= order->taken;
	if (order->taken)
		memmove(items, items + order->taken, order->held.count * sizeof(*items));
	order->taken = order->due = 0;
}

const struct op_perf_held *op_perf_order_next(struct op_perf_order *order)
{
	if (order->taken < order->due)
		return &order->held.items[order->taken++];
	drop_taken(order);
	return NULL;
}

void op_perf_order_release(struct op_perf_order *order)
{
	order->taken = order->held.count;
	drop_taken(order);
	op_perf_held_vector_release(&order->held);
}
