#include "daemon/load_meter.h"

#include "libutil/file.h"

// The columns of /proc/stat. Those of guests follow, and are already in the first two.
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IO_WAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

static bool read_load(struct op_load *ret)
{
	char text[256], *at = text + strlen("cpu ");
	if (!op_read_line("/proc/stat", text, sizeof(text)) || !op_starts_with(text, "cpu "))
		return false;
	uint64_t ticks_per_second = OP_MAX(sysconf(_SC_CLK_TCK), 1);
	*ret = (struct op_load){ 0 };
	for (int column = 0; column < COLUMNS; column++) {
		uint64_t time = strtoull(at, &at, 10) * 1000 / ticks_per_second;
		ret->total += time;
		ret->io_wait += column == IO_WAIT ? time : 0;
		ret->busy += column == IDLE || column == IO_WAIT ? 0 : time;
	}
	return true;
}

// The kernel's I/O wait can go down.
static uint64_t gain(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

void op_load_meter_read(struct op_load_meter *meter, struct op_load *sum)
{
	struct op_load now;
	if (!read_load(&now))
		return;
	if (meter->last.total) {
		struct op_load added = { gain(now.busy, meter->last.busy),
					 gain(now.io_wait, meter->last.io_wait),
					 gain(now.total, meter->last.total) };
		sum->busy += added.busy;
		sum->io_wait += added.io_wait;
		sum->total += OP_MAX(added.total, added.busy + added.io_wait);
	}
	meter->last = now;
}
