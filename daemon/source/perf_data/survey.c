#include "daemon/source/perf_data/survey.h"

#include <inttypes.h>

#include "daemon/source/perf_data/reader.h"
#include "libutil/progress.h"

struct surveyor {
	struct op_sink sink;
	struct op_perf_survey *survey;
	struct op_perf_reader reader;
	struct op_perf_stream stream;
	bool has_aux_trace, has_deferred_chains;
};

static void surveyor_release(struct surveyor *surveyor)
{
	op_perf_reader_release(&surveyor->reader);
	op_perf_stream_release(&surveyor->stream);
}

void op_perf_survey_release(struct op_perf_survey *survey)
{
	op_perf_totals_release(&survey->totals);
	op_id_map_release(&survey->running_pids);
	op_perf_path_uses_release(&survey->paths);
}

bool op_perf_survey_path_changed(const struct op_perf_survey *survey, const char *path)
{
	const struct op_perf_path_use *use =
		op_perf_path_uses_find(&survey->paths, op_hash_string(path));
	return use && use->has_changed;
}

bool op_perf_is_final_loss(const struct op_record *record)
{
	return record->type == OP_RECORD_TALLY && record->tally.cause == OP_LOST_IN_HARDWARE &&
	       !record->time;
}

static struct op_error *note_sample(struct op_perf_survey *survey, const struct op_record *record)
{
	const struct op_sample *sample = &record->sample;
	OP_TRY_ALLOC(op_perf_totals_extend(&survey->totals, sample->event + 1));
	struct op_perf_total *total = &survey->totals.items[sample->event];
	total->count++;
	total->weight += sample->weight;
	total->longest_period = OP_MAX(total->longest_period, sample->weight);
	survey->has_kernel_samples |= sample->in_kernel;
	survey->is_system_wide |= !record->pid;
	return NULL;
}

// What perf reads from /proc has no generation.
static struct op_error *note_file(struct op_perf_survey *survey, const struct op_mapping *mapping)
{
	struct op_perf_path_use *use =
		op_perf_path_uses_insert(&survey->paths, op_hash_string(mapping->path));
	OP_TRY_ALLOC(use);
	use->has_changed |=
		(use->inode && use->inode != mapping->inode) ||
		(use->generation && mapping->generation && use->generation != mapping->generation);
	use->inode = mapping->inode;
	use->generation = mapping->generation ? mapping->generation : use->generation;
	return NULL;
}

static struct op_error *note_mapping(struct op_perf_survey *survey, const struct op_record *record)
{
	const struct op_mapping *mapping = &record->mapping;
	// Its name ends in that of a symbol, whose address is in place of the offset.
	if (mapping->kind == OP_IMAGE_KERNEL) {
		snprintf(survey->kernel_symbol, sizeof(survey->kernel_symbol), "%s",
			 mapping->path + strlen(OP_PERF_KERNEL_NAME));
		survey->kernel_symbol_address = mapping->offset;
		survey->kernel_build_id = mapping->build_id;
	}
	if (mapping->kind != OP_IMAGE_FILE)
		return NULL;
	OP_TRY_ALLOC(record->time || op_id_map_put(&survey->running_pids, record->pid, 0));
	return mapping->inode ? note_file(survey, mapping) : NULL;
}

static struct op_error *note(struct op_sink *sink, const struct op_record *record)
{
	struct op_perf_survey *survey = OP_CONTAINER(sink, struct surveyor, sink)->survey;
	if (record->time && (!survey->first_time || record->time < survey->first_time))
		survey->first_time = record->time;
	survey->last_time = OP_MAX(survey->last_time, record->time);
	if (record->type == OP_RECORD_SAMPLE)
		return note_sample(survey, record);
	if (record->type == OP_RECORD_MAPPING)
		return note_mapping(survey, record);
	if (op_perf_is_final_loss(record))
		survey->lost_in_all += record->tally.count;
	else if (record->type == OP_RECORD_TALLY && record->tally.cause == OP_LOST_IN_RING)
		survey->lost_in_ring += record->tally.count;
	survey->is_system_wide |= record->type == OP_RECORD_FORK && record->pid == 1;
	return NULL;
}

static void tell_of_damage(const struct op_perf_header *header, const struct op_perf_stream *stream,
			   const char *name, const struct op_notices *notices)
{
	if (header->is_unfinished)
		op_notify(notices,
			  "warning: perf did not finish %s, so it lacks its last samples and its "
			  "build ids; reading the first %" PRIu64 " bytes",
			  name, stream->at);
	else if (stream->is_broken)
		op_notify(notices,
			  "warning: %s is cut short or damaged at byte %" PRIu64
			  "; only the samples before that are read",
			  name, stream->at);
	else if (header->is_incomplete)
		op_notify(notices,
			  "warning: %s is cut short or damaged after byte %" PRIu64
			  "; samples, build ids or the names of events may be missing",
			  name, stream->at);
}

static void tell_of_unread(const struct surveyor *surveyor, const char *name,
			   const struct op_notices *notices)
{
	uint64_t fields = 0;
	OP_VECTOR_FOR_EACH(described, &surveyor->reader.header->attrs)
		fields |= described->attr.sample_type;
	const struct {
		bool is_there;
		const char *what;
	} features[] = {
		{ surveyor->has_aux_trace || (fields & PERF_SAMPLE_AUX),
		  "an AUX trace (Intel PT, Arm SPE or the like)" },
		{ fields & PERF_SAMPLE_BRANCH_STACK, "branch stacks (-b, -j or --call-graph lbr)" },
		{ surveyor->has_deferred_chains, "deferred call chains (--call-graph fp,defer)" },
	};
	for (size_t i = 0; i < OP_COUNT(features); i++)
		if (features[i].is_there)
			op_notify(notices, "warning: %s holds %s, which opimport does not read",
				  name, features[i].what);
}

// An event has an id for each ring, and only times can put the records of several rings in order.
static void tell_of_disorder(const struct op_perf_header *header,
			     const struct op_perf_survey *survey, const char *name,
			     const struct op_notices *notices)
{
	bool has_samples = false;
	OP_VECTOR_FOR_EACH(total, &survey->totals)
		has_samples |= total->count > 0;
	if (has_samples && !survey->last_time && header->attr_of_id.count > header->attrs.count)
		op_notify(notices,
			  "warning: %s has no times, so a task that moved between CPUs may have "
			  "samples unnamed or in the wrong program; record with -T",
			  name);
}

struct op_error *op_perf_survey_take(struct op_perf_survey *survey, struct op_perf_header *header,
				     int fd, const char *name, const struct op_notices *notices)
{
	OP_SCOPED(surveyor) surveyor = {
		.sink.take = note,
		.survey = survey,
		.reader.header = header,
		.stream = { .fd = fd, .at = header->data_start, .end = header->data_end },
	};
	OP_ACTIVITY(surveying, notices, .what = "Surveying", .subject = name, .counts_bytes = true);
	for (struct op_perf_raw raw;;) {
		op_activity_reach(&surveying, surveyor.stream.at, header->data_end);
		OP_TRY(op_perf_stream_next(&surveyor.stream, &raw));
		if (!raw.header.size)
			break;
		surveyor.has_aux_trace |= raw.header.type == OP_PERF_AUX_TRACE;
		surveyor.has_deferred_chains |= raw.header.type == OP_PERF_DEFERRED_CHAIN;
		OP_TRY(raw.header.type >= OP_PERF_FIRST_OWN ?
			       op_perf_header_take(header, &raw) :
			       op_perf_reader_pass(&surveyor.reader, &raw, &surveyor.sink));
	}
	OP_TRY_ALLOC(op_perf_totals_extend(&survey->totals, header->attrs.count));
	if (!survey->kernel_build_id.size)
		survey->kernel_build_id = op_perf_header_build_id(header, OP_PERF_KERNEL_NAME);
	survey->lacks_records = header->is_unfinished || surveyor.stream.is_broken;
	tell_of_damage(header, &surveyor.stream, name, notices);
	tell_of_unread(&surveyor, name, notices);
	tell_of_disorder(header, survey, name, notices);
	return NULL;
}
