#include "pp/profile/emptiness.h"

#include <inttypes.h>

#include "libop/settings.h"
#include "libutil/file.h"
#include "libutil/nearest.h"

#define MOST_LISTED 8
#define SUGGESTED_SAMPLES 20
#define NO_CPUS                                                                                  \
	"perf.data has CPUs only after perf record -a or --sample-cpu, and folded stacks never " \
	"do."

static struct op_error *explain_short_run(const struct op_profile_event *first)
{
	const struct op_event *event = &first->event;
	const char *unit = op_event_unit(event->kind);
	uint64_t least = op_event_least_count(event->kind), counted = first->time.counted;
	if (!counted && first->time.enabled && !first->time.running)
		return op_error_advise(op_error_new(ENODATA,
						    "No sample found: %s never had a counter",
						    event->name),
				       "Use fewer events, or end other users of the counters.");
	if (!counted && first->time.running && event->kind != OP_EVENT_TIMER)
		return op_error_advise(op_error_new(ENODATA,
						    "No sample found: the event %s never happened",
						    event->name),
				       "ocount shows how often each event happens.");
	if (!counted)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: nothing that was profiled ran"),
			"Profile it while it is busy.");
	if (counted >= 4 * event->count && !event->kernel)
		return op_error_advise(
			op_error_new(ENODATA,
				     "No sample found: only user mode was sampled, and the time "
				     "went to the kernel or to very short processes"),
			"Record as root, with the kernel field of the event at 1.");
	if (counted >= 4 * event->count)
		return op_error_advise(
			op_error_new(ENODATA,
				     "No sample found: no task ran for a whole period of %" PRIu64
				     " %s in the modes that were sampled",
				     event->count, unit),
			"Use a smaller count, or --system-wide.");
	return op_error_advise(
		op_error_new(ENODATA,
			     "No sample found: the run was shorter than %s (%" PRIu64
			     " %s on a CPU, with a period of %" PRIu64 ")",
			     counted < event->count ? "one period" : "a few periods", counted, unit,
			     event->count),
		"Run it for longer, or use a shorter period, as in: operf -e %s:%" PRIu64,
		event->name, OP_MAX(counted / SUGGESTED_SAMPLES, least));
}

static struct op_error *explain_no_samples(const struct op_profile *profile)
{
	const struct op_circumstances *circumstances = &profile->circumstances;
	for (enum op_tally tally = 0; tally < OP_TASK_RECORDS_LOST; tally++) {
		struct op_cause cause = op_cause_of_tally(tally);
		if (circumstances->tallies[tally] && cause.remedy)
			return op_error_advise(
				op_error_new(ENODATA,
					     "No sample found: %" PRIu64 " were taken, but %s",
					     circumstances->tallies[tally], cause.what),
				"%s", cause.remedy);
	}
	if (circumstances->original_files && !circumstances->segments && !circumstances->damaged)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: the sample files are all empty"),
			"Record again.");
	if (op_time_range_is_given(&profile->query.spec->range) && !circumstances->damaged)
		return op_error_advise(
			op_error_new(ESRCH, "No sample found: nothing ran in that range of time"),
			"opreport --timeline shows when something did.");
	if (circumstances->live)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: the recording is under way, and "
					      "has written none yet"),
			"Run the workload, then `opcontrol --dump`, or wait for operf to end.");
	if (circumstances->damaged || circumstances->incomplete || !profile->events.count)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: the session is damaged, or its "
					      "recorder died before it wrote any"),
			"Record again.");
	if (profile->events.items[0].event.kind == OP_EVENT_OFF_CPU)
		return op_error_advise(op_error_new(ENODATA, "No sample found: no thread waited"),
				       "Leave out event:" OP_OFF_CPU_NAME
				       " to see where they ran.");
	if (circumstances->unread_segments)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: what was profiled hardly ran"),
			"To see where it waited: opreport --wall, or opreport --tree "
			"event:" OP_OFF_CPU_NAME);
	if (circumstances->tallies[OP_SKIPPED_IDLE])
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: the machine was idle all along"),
			"Run the workload between the start and the stop.");
	return explain_short_run(&profile->events.items[0]);
}

static void list_idle_terms(const struct op_spec *spec, bool with_exclusions, struct op_buffer *out)
{
	for (enum op_tag tag = OP_TAG_EVENT; tag < OP_TAGS; tag++)
		OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
			if (!term->has_matched &&
			    (with_exclusions || tag != OP_TAG_IMAGE_EXCLUDE) &&
			    tag != OP_TAG_UNDER && tag != OP_TAG_NOT_UNDER)
				op_buffer_printf(out, "%s%s%s", out->size ? " or " : "",
						 op_tag_prefix(tag), term->text);
}

static void list_contents(const struct op_profile *profile, struct op_buffer *out)
{
	op_buffer_printf(out, " Events:");
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (each->event.kind != OP_EVENT_ON_CPU)
			op_buffer_printf(out, " %s:%" PRIu64, each->event.name, each->event.count);
	if (profile->circumstances.unread_segments &&
	    !op_recording_is_of_waits(&profile->circumstances.newest))
		op_buffer_printf(out, " " OP_OFF_CPU_NAME);
	op_buffer_printf(out, ". Images:");
	size_t listed = 0;
	OP_VECTOR_FOR_EACH(build, &profile->builds) {
		const struct op_image_info *info = &profile->images.items[build->image].info;
		if (*info->path == '/' && listed++ < MOST_LISTED)
			op_buffer_printf(out, " %s", info->path);
	}
	op_buffer_printf(out, "%s. opreport -f, with no spec, lists them all.",
			 listed > MOST_LISTED ? " .." : "");
}

// A word with an unknown tag counts as an image.
static void guess_word(const struct op_profile *profile, const struct op_term *term,
		       struct op_buffer *out)
{
	const char *colon = strchr(term->text, ':');
	OP_AUTO_FREE char *tag = colon ? strndup(term->text, colon + 1 - term->text) : NULL;
	struct op_nearest nearest = { .typed = tag ? tag : op_base_name(term->text) };
	for (enum op_tag each = 0; tag && each < OP_TAG_OPERAND; each++)
		op_nearest_offer(&nearest, op_tag_prefix(each), op_tag_prefix(each));
	for (size_t i = 0; !tag && i < profile->builds.count; i++) {
		const char *path = profile->images.items[profile->builds.items[i].image].info.path;
		op_nearest_offer(&nearest, path, op_base_name(path));
	}
	op_nearest_keep_slips(&nearest);
	if (!nearest.count)
		return;
	op_buffer_printf(out, " Did you mean ");
	op_nearest_list(&nearest, "", out);
	op_buffer_printf(out, "?");
}

static bool has_idle_term(const struct op_spec *spec, enum op_tag tag)
{
	OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
		if (!term->has_matched)
			return true;
	return false;
}

static void add_hints(const struct op_profile *profile, struct op_buffer *out)
{
	static const char *const listings[OP_TAGS] = {
		[OP_TAG_COMM] = "--by=thread",	 [OP_TAG_TID] = "--by=thread",
		[OP_TAG_TGID] = "--by=process",	 [OP_TAG_CGROUP] = "--by=cgroup",
		[OP_TAG_CPU] = "--separate=cpu",
	};
	const struct op_spec *spec = profile->query.spec;
	for (enum op_tag tag = 0; tag < OP_TAGS; tag++) {
		if (tag == OP_TAG_CPU && has_idle_term(spec, tag) &&
		    profile->circumstances.lacks_cpus)
			op_buffer_printf(out, " " NO_CPUS);
		else if ((tag == OP_TAG_TID || tag == OP_TAG_TGID) && has_idle_term(spec, tag) &&
			 strcmp(profile->circumstances.newest.source, OP_FOLDED_SOURCE) == 0)
			op_buffer_printf(out,
					 " Folded stacks hold no ids of threads or processes.");
		else if (listings[tag] && has_idle_term(spec, tag) &&
			 profile->circumstances.segments)
			op_buffer_printf(out, " For %s see opreport %s.", op_tag_prefix(tag),
					 listings[tag]);
		OP_VECTOR_FOR_EACH(term, &spec->terms[tag])
			if (tag >= OP_TAG_IMAGE && !term->has_matched)
				guess_word(profile, term, out);
	}
}

static bool asks_about_tasks(const struct op_spec *spec)
{
	return spec->terms[OP_TAG_TGID].count || spec->terms[OP_TAG_TID].count ||
	       spec->terms[OP_TAG_CPU].count || spec->terms[OP_TAG_COMM].count ||
	       spec->terms[OP_TAG_CGROUP].count;
}

struct op_error *op_explain_emptiness(const struct op_profile *profile)
{
	if (!profile->circumstances.recorded)
		return explain_no_samples(profile);
	OP_SCOPED(op_buffer) idle = { 0 };
	OP_SCOPED(op_buffer) contents = { 0 };
	list_idle_terms(profile->query.spec, false, &idle);
	add_hints(profile, &contents);
	list_contents(profile, &contents);
	struct op_error *err = op_error_new(ESRCH, OP_TOO_STRICT);
	if (profile->circumstances.original_files && asks_about_tasks(profile->query.spec))
		op_buffer_printf(&contents, " The original's sessions know threads and CPUs only "
					    "where they were recorded separated, and no names of "
					    "threads or cgroups.");
	if (idle.size)
		return op_error_advise(err, "Nothing matches %s.%s", op_buffer_text(&idle),
				       op_buffer_text(&contents));
	return op_error_advise(err, "No sample passes all the terms%s at once.%s",
			       profile->query.exclude_dependent ? " and -x" : "",
			       op_buffer_text(&contents));
}

void op_warn_of_idle_terms(const struct op_profile *profile, const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) idle = { 0 };
	OP_SCOPED(op_buffer) hints = { 0 };
	if (profile->circumstances.lacks_cpus && (profile->query.spec->terms[OP_TAG_CPU].count ||
						  (profile->separation & OP_SEPARATE_CPU)))
		op_notify(notices, "warning: the CPU of imported samples is not known. " NO_CPUS);
	list_idle_terms(profile->query.spec, true, &idle);
	add_hints(profile, &hints);
	if (idle.size)
		op_notify(notices, "warning: no sample matches %s.%s", op_buffer_text(&idle),
			  op_buffer_text(&hints));
}
