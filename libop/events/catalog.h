// Finds out which event a spec means, on this machine or on a named type of CPU.
#pragma once

#include "libop/events/names.h"
#include "libop/events/spec.h"
#include "libop/events/sysfs.h"
#include "libop/events/tables.h"

/** A zeroed one is this machine's. It reads sysfs and libpfm4's tables only when it needs them. */
struct op_catalog {
	const char *pmu_dir;  // In place of OP_PMU_DIR.
	const char *cpu_type; // NULL for this machine.
	struct op_pmus pmus;
	struct op_tables tables;
	bool has_pmus, has_tables;
};

/** Make it that of a CPU type of the original's, or of a table of libpfm4's. Borrows the name. */
struct op_error *op_catalog_set_cpu_type(struct op_catalog *catalog, const char *name);
struct op_error *op_catalog_load_pmus(struct op_catalog *catalog);
/** The PMUs, and the tables too. */
struct op_error *op_catalog_load(struct op_catalog *catalog);
void op_catalog_release(struct op_catalog *catalog);

/**
 * Fill in all but the event's count and modes. The error is ENOENT for an unknown name, and ENODEV
 * for a known one that this CPU has no event for.
 */
struct op_error *op_catalog_resolve(struct op_catalog *catalog, const struct op_event_spec *spec,
				    struct op_event_setup *ret);
/** Whether it is a cycle event, for which the timer may stand in. */
bool op_spec_means_cycles(const struct op_event_spec *spec);
