#include "daemon/caretaker.h"

#include "daemon/source/live_host.h"

#define LONGEST_PAUSE OP_MINUTE
// Samples seldom come faster, in bytes a second. A pause lets in a sixteenth of what is kept.
#define FASTEST_GROWTH OP_MIB

static void *run_pass(void *context)
{
	struct op_caretaker *caretaker = context;
	caretaker->err = op_upkeep_pass(&caretaker->upkeep);
	return NULL;
}

void op_caretaker_interrupt(struct op_caretaker *caretaker)
{
	if (caretaker->is_running) {
		atomic_store(&caretaker->upkeep.is_cancelled, true);
		pthread_join(caretaker->thread, NULL);
		atomic_store(&caretaker->upkeep.is_cancelled, false);
	}
	op_error_free(OP_TAKE(caretaker->err));
	caretaker->is_running = false;
	caretaker->due_at = 0;
}

void op_caretaker_release(struct op_caretaker *caretaker)
{
	op_caretaker_interrupt(caretaker);
	op_upkeep_release(&caretaker->upkeep);
}

static uint64_t pause_for(struct op_keep keep)
{
	uint64_t pause = LONGEST_PAUSE, seconds = keep.size / 16 / FASTEST_GROWTH;
	if (keep.size && seconds < pause / OP_SECOND)
		pause = seconds * OP_SECOND;
	if (keep.age)
		pause = OP_MIN(pause, keep.age / 16);
	return OP_MAX(pause, OP_SECOND);
}

// A recorder keeps the symbols and files of kernel code just once.
static bool list_in_use(const struct op_recorder *recorder, const char *boot_id,
			struct op_strings *names)
{
	OP_AUTO_FREE char *symbols = op_format(OP_KALLSYMS_PREFIX "%s*", boot_id);
	return symbols && op_strings_add(names, symbols) &&
	       op_strings_add(names, OP_MODULE_PREFIX "*") &&
	       op_recorder_list_kept(recorder, names);
}

static struct op_error *start_pass(struct op_caretaker *caretaker, struct op_keep keep,
				   const struct op_recorder *recorder)
{
	struct op_upkeep *upkeep = &caretaker->upkeep;
	struct op_host host = { 0 };
	op_live_boot_id(&host);
	upkeep->keep = keep;
	upkeep->now = (struct op_present){ op_boot_key(host.boot_id),
					   op_now(CLOCK_MONOTONIC) - op_live_clock_offset(),
					   op_time_asleep(), op_now(CLOCK_REALTIME) };
	op_strings_release(&upkeep->in_use);
	if (recorder && (keep.size || keep.age))
		OP_TRY_ALLOC(list_in_use(recorder, host.boot_id, &upkeep->in_use));
	errno = pthread_create(&caretaker->thread, NULL, run_pass, caretaker);
	caretaker->is_running = !errno;
	return errno ? op_error_errno("cannot start a thread to look after old samples") : NULL;
}

static struct op_error *take_results(struct op_caretaker *caretaker, struct op_recorder *recorder,
				     const struct op_notices *notices)
{
	const struct op_upkeep *upkeep = &caretaker->upkeep;
	OP_AUTO(op_error) *err = OP_TAKE(caretaker->err);
	caretaker->is_running = false;
	caretaker->due_at = upkeep->has_more ? 0 : caretaker->due_at;
	op_image_budget_set(op_session_dir_budget(upkeep->dir), upkeep->room_for_images);
	OP_VECTOR_FOR_EACH(note, &upkeep->notes.list)
		op_notify(notices, "%s", *note);
	if (recorder && upkeep->needs_new_segment)
		OP_TRY(op_recorder_end_segment(recorder));
	return err && err->code != ECANCELED ? OP_TAKE(err) : NULL;
}

void op_caretaker_tend(struct op_caretaker *caretaker, struct op_keep keep,
		       struct op_recorder *recorder, const struct op_notices *notices)
{
	OP_AUTO(op_error) *err = NULL;
	bool was_failing = caretaker->was_failing;
	if (caretaker->is_running && pthread_tryjoin_np(caretaker->thread, NULL) == 0) {
		err = take_results(caretaker, recorder, notices);
		caretaker->was_failing = err;
	}
	uint64_t now = op_now(CLOCK_MONOTONIC);
	if (!err && !caretaker->is_running && now >= caretaker->due_at) {
		caretaker->due_at = now + pause_for(keep);
		err = start_pass(caretaker, keep, recorder);
		caretaker->was_failing |= err != NULL;
	}
	if (!was_failing)
		op_notify_error(notices, OP_TAKE(err));
}
