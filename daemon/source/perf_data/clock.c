#include "daemon/source/perf_data/clock.h"

#include "daemon/source/live_host.h"

// From the last record until perf has written the rest of the file.
#define FINISHING_TIME (5 * OP_SECOND)
// NTP steers the monotonic clock by up to 500 ppm, and perf's clock not at all.
#define DRIFT_DIVISOR 2000

struct op_perf_clock op_perf_clock_of(const struct op_perf_header *header,
				      const struct op_perf_survey *survey)
{
	struct op_host ours = op_live_host();
	bool is_host_known = *header->host.name;
	struct op_perf_clock clock = {
		.wall_offset = header->modified_at - survey->last_time,
		.is_of_this_host = strcmp(header->host.name, ours.name) == 0,
	};
	uint64_t booted_at = op_now(CLOCK_REALTIME) - op_now(CLOCK_MONOTONIC);
	uint64_t drift = survey->last_time / DRIFT_DIVISOR;
	// The file is dated as its last record would be, had that been made in this boot.
	clock.is_of_this_boot = clock.is_of_this_host && survey->last_time &&
				strcmp(header->host.kernel_release, ours.kernel_release) == 0 &&
				clock.wall_offset + drift + FINISHING_TIME >= booted_at &&
				clock.wall_offset <= booted_at + drift + FINISHING_TIME;
	// A copy has a later date, but no boot of this host was later than the present one.
	if (survey->last_time && (clock.is_of_this_host || !is_host_known))
		clock.wall_offset = OP_MIN(clock.wall_offset, booted_at + drift);
	if (header->wall_offset)
		clock.wall_offset = header->wall_offset;
	clock.finished_at =
		OP_MIN(header->modified_at, survey->last_time + clock.wall_offset + FINISHING_TIME);
	return clock;
}
