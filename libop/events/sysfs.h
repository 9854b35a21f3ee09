// The PMUs that the kernel lists in sysfs, and their events.
#pragma once

#include "libop/events/encoding.h"
#include "libutil/text.h"

#define OP_PMU_DIR "/sys/bus/event_source/devices"

struct op_pmu {
	char *path;
	struct op_encoding blank; // With no config yet. Its `precise` is the most that the PMU has.
	struct op_strings events;
};
OP_DEFINE_VECTOR(op_pmu_vector, struct op_pmu)

/** A zeroed one is empty. */
struct op_pmus {
	struct op_pmu_vector list;
	size_t core_count; // Those of the CPU's cores come first. A hybrid CPU has several.
};

/** A `dir` that is missing has none. */
struct op_error *op_pmus_read(struct op_pmus *pmus, const char *dir);
void op_pmus_release(struct op_pmus *pmus);

/** The PMU's own spelling of an event's name, or NULL. */
const char *op_pmu_event_named(const struct op_pmu *pmu, const char *name);
/** `terms` is a comma list of event names, and of fields as in event=0x3c. */
struct op_error *op_pmu_encode(const struct op_pmu *pmu, const char *terms,
			       struct op_encoding *ret);
void op_pmu_describe_event(const struct op_pmu *pmu, const char *name,
			   char ret[OP_EVENT_TEXT_SIZE]);
/** An arm64 PMU takes any code, and counts nothing for a common event that it does not list. */
bool op_pmu_lacks_code(const struct op_pmu *pmu, uint64_t config);
