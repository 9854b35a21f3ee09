// Records waiting: turns the records of switches into the event OFF_CPU. That goes into segments of
// its own, which only a report that asks for it reads.
#pragma once

#include "daemon/attribution.h"
#include "daemon/journal.h"
#include "daemon/source/source.h"

/** What it points to must outlive the recording. */
struct op_off_cpu_options {
	struct op_source *source;
	struct op_sink *next; // Takes all other records, and applies them to `processes`.
	struct op_process_table *processes;
	const struct op_attributor *attributor;
	struct op_journal_options journal; // As for the samples.
};

struct op_off_cpu;

struct op_error *op_off_cpu_new(const struct op_off_cpu_options *options, struct op_off_cpu **ret);
/** The source gives all its records to this. */
struct op_sink *op_off_cpu_sink(struct op_off_cpu *off_cpu);

// The rest accept NULL, and then do nothing.

void op_off_cpu_free(struct op_off_cpu *off_cpu);
/** Before a drain: try the stacks again that await a file or a record. */
struct op_error *op_off_cpu_retry(struct op_off_cpu *off_cpu);
/** After a drain: look at threads that wait, and whose state or stack no record has told. */
struct op_error *op_off_cpu_look(struct op_off_cpu *off_cpu);
/** Count the open waits up to now. Their stacks may then await files. */
struct op_error *op_off_cpu_catch_up(struct op_off_cpu *off_cpu);
/** Whether a stack taken by `time` still awaits something. */
bool op_off_cpu_waits(const struct op_off_cpu *off_cpu, uint64_t time);
struct op_error *op_off_cpu_flush(struct op_off_cpu *off_cpu, bool sync);
struct op_error *op_off_cpu_end_segment(struct op_off_cpu *off_cpu);
/** End the last segment, and warn of losses. */
struct op_error *op_off_cpu_finish(struct op_off_cpu *off_cpu);
