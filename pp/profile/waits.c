#include "pp/profile/waits.h"

#include <strings.h>

#include "pp/profile/report.h"
#include "pp/profile/selection.h"

static size_t count_terms_of_waits(const struct op_spec *spec)
{
	size_t count = 0;
	OP_VECTOR_FOR_EACH(term, &spec->terms[OP_TAG_EVENT])
		count += strcasecmp(term->text, OP_OFF_CPU_NAME) == 0;
	return count;
}

static bool is_only_for_waits(const struct op_query *query)
{
	size_t events = query->spec->terms[OP_TAG_EVENT].count;
	return query->waits == OP_WAITS_FOR_WALL || query->spec->terms[OP_TAG_STATE].count ||
	       (events && count_terms_of_waits(query->spec) == events);
}

bool op_query_reads(const struct op_query *query, const struct op_recording *recording)
{
	if (!op_recording_is_of_waits(recording))
		return !is_only_for_waits(query);
	return query->waits != OP_WAITS_IF_NAMED || is_only_for_waits(query) ||
	       count_terms_of_waits(query->spec);
}

bool op_query_takes_event(const struct op_query *query, const struct op_event *event)
{
	if (event->kind != OP_EVENT_ON_CPU)
		return op_match_event(query->spec, event);
	return query->waits >= OP_WAITS_FOR_WALL &&
	       (!query->spec->terms[OP_TAG_EVENT].count || count_terms_of_waits(query->spec));
}

static bool splits_a_threads_time(const struct op_spec *spec)
{
	return op_spec_looks_at_stacks(spec) || spec->terms[OP_TAG_STATE].count ||
	       spec->terms[OP_TAG_LIB_IMAGE].count || spec->terms[OP_TAG_COUNT].count ||
	       spec->terms[OP_TAG_UNIT_MASK].count ||
	       spec->terms[OP_TAG_EVENT].count > count_terms_of_waits(spec);
}

struct op_error *op_require_waits(const struct op_profile *profile)
{
	if (profile->query.waits == OP_WAITS_FOR_WALL && splits_a_threads_time(profile->query.spec))
		return op_error_advise(
			op_error_new(EINVAL, "--wall gives all of a thread's time, so it cannot "
					     "select by event, by state or by code"),
			"Give event:" OP_OFF_CPU_NAME " in place of --wall.");
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (each->event.kind == OP_EVENT_OFF_CPU)
			return NULL;
	if (!is_only_for_waits(&profile->query) ||
	    (!profile->events.count && !profile->circumstances.unread_segments))
		return NULL;
	return op_error_advise(op_error_new(ENODATA, "%s needs waits, and none were recorded",
					    profile->query.waits == OP_WAITS_FOR_WALL ?
						    "--wall" :
					    profile->query.spec->terms[OP_TAG_STATE].count ?
						    "state:" :
						    "event:" OP_OFF_CPU_NAME),
			       "Record with `operf --off-cpu` or `opcontrol --off-cpu`.");
}

unsigned int op_wait_lacks_of(const struct op_profile *profile)
{
	unsigned int lacks = 0;
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (each->event.kind == OP_EVENT_OFF_CPU && each->recorded.count)
			lacks |= each->event.unit_mask;
	return lacks;
}

char *op_describe_weighting(const struct op_profile *profile)
{
	uint64_t weighted = profile->circumstances.tallies[OP_WEIGHTED_WAITING], total = 0;
	OP_VECTOR_FOR_EACH(each, &profile->events)
		total += each->event.kind == OP_EVENT_OFF_CPU ? each->recorded.count : 0;
	if (!weighted || !total)
		return NULL;
	// An archive of a few threads keeps the tally of all.
	total += profile->circumstances.tallies[OP_SKIPPED_FILTERED];
	OP_AUTO_FREE char *when =
		op_wait_lacks_of(profile) & OP_LACKS_STACKS ?
			strdup("Only some waits had their stacks taken") :
			op_format("Above %d switches a second on a CPU, only some stacks are taken",
				  OP_MOST_WAIT_STACKS);
	return when ? op_format("%s: %.3f s (%.1f%%) of the waiting is sampled and weighted, by "
				"the stack and state of a like wait of the same thread. The times "
				"themselves are measured",
				when, op_seconds(weighted * OP_MICROSECOND),
				op_percent(weighted, total)) :
		      NULL;
}

void op_give_caveats_of_waits(const struct op_profile *profile, const struct op_notices *notices)
{
	op_warn_of_wait_lacks(op_wait_lacks_of(profile), notices);
	OP_AUTO_FREE char *weighting = op_describe_weighting(profile);
	if (weighting)
		op_notify(notices, "note: %s.", weighting);
	uint64_t left_out = profile->circumstances.tallies[OP_SKIPPED_FILTERED];
	if (profile->query.waits == OP_WAITS_FOR_WALL && left_out)
		op_notify(notices,
			  "warning: the image filter, or the spec of an archive, left out %.3f s. "
			  "If it chose by state or by code, these are only parts of each thread's "
			  "time.",
			  op_seconds(left_out * OP_MICROSECOND));
}
