// The driver's stream, through the recorder with or without its switches; or, far quicker, through
// the meter of a boot.
#include "daemon/source/boot_meter.h"
#include "daemon/source/driver_stream.h"
#include "tests/fuzz/recording.h"

#define LONGEST_RUN (400 * OP_SECOND)
#define TEXT UINT64_C(0xffffffff81000000)
#define AT(offset)                                       \
	{                                                \
		TEXT + (offset), TEXT + (offset) + 0x100 \
	}

static const struct op_kernel_layout layout = {
	.text = { TEXT, TEXT + 0x10000 },
	.entry = AT(0),
	.landmarks = { { AT(0x100), OP_SERVES_HARDIRQ },
		       { AT(0x200), OP_SERVES_SOFTIRQ },
		       { AT(0x300), OP_LEAVES_INTERRUPT },
		       { AT(0x400), OP_STARTS_STACK } },
	.landmark_count = 4,
	.scheduler = { AT(0x500), AT(0x600) },
	.io_waits = { AT(0x700) },
	.device_paths = { AT(0x800) },
	.device_path_count = 1,
};

struct player {
	struct op_source base;
	struct op_live_kernel kernel;
	struct op_driver_stream stream;
	struct op_cursor rest;
	struct op_sink clock, *sink;
};

static void player_release(struct player *player)
{
	op_driver_stream_release(&player->stream);
	op_live_kernel_release(&player->kernel);
}

// We trust the kernel's clock: a wait is stored step by step, so one of centuries has no end.
static struct op_error *wrap_time(struct op_sink *clock, const struct op_record *record)
{
	struct op_sink *sink = OP_CONTAINER(clock, struct player, clock)->sink;
	struct op_record wrapped = *record;
	wrapped.time %= LONGEST_RUN;
	return sink->take(sink, &wrapped);
}

static struct op_error *play(struct op_source *base, struct op_sink *sink)
{
	struct player *player = OP_CONTAINER(base, struct player, base);
	player->sink = sink;
	return op_driver_stream_play(&player->stream, &player->rest, &player->clock);
}

static struct op_error *start(struct op_source *base, struct op_sink *sink)
{
	OP_TRY(op_give_kernel(&OP_CONTAINER(base, struct player, base)->kernel, sink));
	return play(base, sink);
}

static bool is_exhausted(struct op_source *base OP_UNUSED)
{
	return true;
}

static void leave_open(struct op_source *base OP_UNUSED)
{
}

static void run(const struct fuzz_input *input)
{
	static const uint8_t event_of_counter[OPROFILE_COUNTERS] = { 0, 1, UINT8_MAX };
	static struct op_source_ops ops = { .name = "driver",
					    .is_replay = true,
					    .start = start,
					    .drain = play,
					    .stop = play,
					    .is_exhausted = is_exhausted,
					    .close = leave_open };
	OP_SCOPED(player) player = {
		.base = { .ops = &ops, .fd = -1, .gives_switches = input->variant == 1 },
		.kernel.layout = layout,
		.stream = { .kernel = &player.kernel,
			    .event_of_counter = event_of_counter,
			    .event_count = 2 },
		.rest = input->bytes,
		.clock.take = wrap_time,
	};
	player.base.recording.callers = OP_ALL_CALLERS;
	player.base.recording.events =
		(struct op_events){ { { "A", .count = 1000 }, { "B", .count = 1 } }, 2 };
	if (input->variant < 2) {
		fuzz_record(input, &player.base, &ops);
		return;
	}
	OP_SCOPED(op_boot_meter) meter;
	op_boot_meter_init(&meter, &layout, &player.base.recording.boot);
	fuzz_ok(play(&player.base, &meter.sink));
}

const struct fuzz_target fuzz_driver = { "driver", 5, run };
