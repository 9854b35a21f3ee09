#include "pp/profile/caveats.h"

#include <inttypes.h>

#include "pp/profile/jit_frames.h"
#include "pp/profile/report.h"
#include "pp/profile/waits.h"

#define NOTABLE_CUT_PERCENT 1.0

static void warn_of_cuts(const struct op_profile *profile, const struct op_notices *notices)
{
	uint64_t cuts[OP_CUT_ROOTS] = { 0 }, total = 0, unasked = 0;
	bool has_samples = false; // Beside them, microseconds of waiting would hide any cut.
	OP_VECTOR_FOR_EACH(each, &profile->events)
		has_samples |= !op_event_is_timed(&each->event) && each->recorded.count;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		if (has_samples &&
		    op_event_is_timed(&profile->events.items[group->key.event].event))
			continue;
		cuts[group->key.cut] += group->amount.count;
		total += group->amount.count;
	}
	if (cuts[OP_CUT_NOT_RECORDED])
		op_notify(notices,
			  "warning: %.0f%% of the samples were recorded without callers. %s",
			  op_percent(cuts[OP_CUT_NOT_RECORDED], total),
			  op_cause_of_cut(OP_CUT_NOT_RECORDED).remedy);
	enum op_cut worst = OP_CUT_DEPTH + 1;
	for (enum op_cut cut = worst; cut < OP_CUT_ROOTS; cut++) {
		unasked += cuts[cut];
		worst = cuts[cut] > cuts[worst] ? cut : worst;
	}
	if (op_percent(unasked, total) >= NOTABLE_CUT_PERCENT)
		op_notify(notices,
			  "warning: %.1f%% of the stacks are cut, so outer callers count too "
			  "little; mostly, %s. %s opreport --health has more.",
			  op_percent(unasked, total), op_cause_of_cut(worst).what,
			  op_cause_of_cut(worst).remedy);
}

const char *op_caveat_of_masked_code(const struct op_profile *profile)
{
	size_t software_events = 0; // They need no interrupt.
	OP_VECTOR_FOR_EACH(each, &profile->timed_events)
		software_events += each->event.kind == OP_EVENT_SOFTWARE;
	if (software_events && software_events == profile->timed_events.count)
		return NULL;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t image = op_profile_frame(profile, group->key.stack).image;
		if (profile->circumstances.lacks_nmi &&
		    op_image_is_kernel(profile->images.items[image].info.kind))
			return "samples did not come by NMI, so kernel code that runs with "
			       "interrupts off is unseen. Its time lands where they are turned on "
			       "again, as in _raw_spin_unlock_irqrestore and finish_task_switch.";
	}
	return NULL;
}

void op_explain_lack_of_arcs(const struct op_profile *profile, const struct op_notices *notices)
{
	const char *why = "callers were not recorded.";
	if (op_profile_has_stacks(profile))
		why = profile->query.exclude_dependent ?
			      "no call has both its ends in the application's own image. "
			      "Leave out -x." :
			      "every stack ends at its first frame. opreport --health says "
			      "why.";
	if (profile->arcs.count)
		why = "the binaries of all callers are missing. Give --image-path a directory with "
		      "them.";
	else if (profile->circumstances.original_files)
		why = "the original OProfile recorded none here: call graphs were off, or the code "
		      "had no frame pointers. Record again with `operf --callgraph`, which needs "
		      "none.";
	op_notify(notices, "warning: the call graph has no arcs: %s", why);
}

static void warn_of_events(const struct op_profile *profile, const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) shares = { 0 };
	OP_VECTOR_FOR_EACH(each, &profile->timed_events) {
		const struct op_event *event = &each->event;
		if (op_was_multiplexed(each))
			op_buffer_printf(&shares, "%s%s:%" PRIu64 " %.0f%%",
					 shares.size ? ", " : "", event->name, event->count,
					 100 * op_share_of_time(each));
		if (!each->recorded.count)
			op_notify(notices,
				  "note: %s:%" PRIu64
				  " has no samples, and so no column: it counted %" PRIu64
				  " %s in all.",
				  event->name, event->count, each->time.counted,
				  op_event_unit(event->kind));
	}
	if (shares.size && !profile->query.estimates)
		op_notify(notices,
			  "note: events had a counter for only part of the time (%s), and their "
			  "samples are not "
			  "scaled up for that. opreport --health gives scaled totals.",
			  op_buffer_text(&shares));
}

// Beside the microseconds of waits, any loss of samples would look like none.
static void warn_of_losses(const struct op_profile *profile, const struct op_notices *notices)
{
	const struct op_circumstances *circumstances = &profile->circumstances;
	uint64_t tallies[OP_TALLIES], samples = 0, filtered = 0;
	memcpy(tallies, circumstances->tallies, sizeof(tallies));
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches) {
		samples += stretch->samples;
		filtered += stretch->tallies[OP_SKIPPED_FILTERED];
	}
	bool omits_waits = samples && !circumstances->original_files;
	if (omits_waits)
		tallies[OP_SKIPPED_FILTERED] = filtered;
	op_warn_of_losses(tallies, omits_waits ? samples : circumstances->recorded, notices);
}

void op_give_caveats(const struct op_profile *profile, bool uses_stacks,
		     const struct op_notices *notices)
{
	const struct op_circumstances *circumstances = &profile->circumstances;
	warn_of_losses(profile, notices);
	if (!circumstances->damaged)
		op_warn_of_shortfall(&circumstances->coverage, circumstances->tallies, notices);
	const struct op_query *query = &profile->query;
	if (circumstances->original_files && query->has_separation &&
	    query->separation & ~circumstances->newest.separation)
		op_notify(notices, "warning: the original OProfile kept apart only what was asked "
				   "for when it recorded, so --separate cannot give more.");
	warn_of_events(profile, notices);
	op_give_caveats_of_waits(profile, notices);
	if (uses_stacks && !circumstances->original_files)
		warn_of_cuts(profile, notices);
	OP_SCOPED(op_strings) of_jit = { 0 };
	if (op_list_jit_caveats(profile, &of_jit))
		OP_VECTOR_FOR_EACH(caveat, &of_jit.list)
			op_notify(notices, "warning: %s.", *caveat);
	const char *masked = op_caveat_of_masked_code(profile);
	if (masked)
		op_notify(notices, "note: %s", masked);
}
