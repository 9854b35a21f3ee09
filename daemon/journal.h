// Puts finished samples into segments: flushes, starts new segments, and outlives a full disk.
#pragma once

#include "daemon/process/process_table.h"
#include "daemon/trace.h"
#include "daemon/unwind/unwinder.h"
#include "libdb/session_dir.h"

/** Since the recording began. */
struct op_totals {
	uint64_t samples, whole_stacks;
	uint64_t first_event_weight, first_event_running;
	uint64_t tallies[OP_TALLIES];
};

void op_totals_add(struct op_totals *sum, const struct op_totals *part);

struct op_journal_options {
	struct op_session_dir *dir;
	const struct op_recording *recording;
	const struct op_notices *notices;
	const struct op_trace *trace;
	bool measures_load; // Of this machine, at each flush.
	bool is_durable;    // Sync each segment to the disk as it ends.
};

struct op_journal;

/** What `options` points to must outlive the journal. */
struct op_error *op_journal_new(const struct op_journal_options *options, struct op_journal **ret);
void op_journal_free(struct op_journal *journal); // Accepts NULL.

/** `application` is NULL if the task's executable is unknown. */
struct op_error *op_journal_add(struct op_journal *journal, const struct op_record *sample,
				const struct op_task *task, const struct op_image *application,
				const struct op_stack *stack);

/** A task and a stack as one segment numbers them. A zeroed one is of none. */
struct op_journal_place {
	uint64_t segment;
	uint32_t task, stack;
};

/** Bring *place up to date, which is quick if it is so already. */
struct op_error *op_journal_find_place(struct op_journal *journal, const struct op_task *task,
				       const struct op_image *application,
				       const struct op_stack *stack,
				       struct op_journal_place *place);
/** Add an entry, whose task and stack are those of `place`, and which begins at `time`. */
struct op_error *op_journal_add_at(struct op_journal *journal, const struct op_journal_place *place,
				   struct op_entry entry, uint64_t time);

void op_journal_tally(struct op_journal *journal, enum op_tally cause, uint64_t count);
/** Store the count of what `other` could not write, as it may never be able to. The totals stay. */
void op_journal_take_over_unwritten(struct op_journal *journal, struct op_journal *other);
void op_journal_add_time(struct op_journal *journal, uint32_t event,
			 const struct op_event_time *time);
const struct op_totals *op_journal_totals(const struct op_journal *journal);

/** Note the time, and write if that is due. A failed write costs a notice and is tried again. */
struct op_error *op_journal_advance(struct op_journal *journal, uint64_t time, uint64_t wall);
/** Write now, and with `sync`, wait for the disk. */
struct op_error *op_journal_flush(struct op_journal *journal, bool sync);
/** Write, and mark the segment as complete. Later samples go to a new one. */
struct op_error *op_journal_end_segment(struct op_journal *journal, struct op_cpu_use use);
