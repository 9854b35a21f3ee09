#include "utils/help/questions.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <strings.h>

#include "daemon/source/live_host.h"
#include "daemon/source/perf_probe.h"
#include "libop/cpu_type.h"

// These two are the original's.
#define DEFAULT_COUNT 100000
#define STACKS_FACTOR 15

static struct op_error *plan_here(const struct op_question *question,
				  const struct op_notices *notices, struct op_event_setups *ret)
{
	struct op_abilities can = op_perf_survey(question->specs.lack_count ? OP_TO_COUNT :
						 question->with_stacks	    ? OP_TO_SAMPLE_STACKS :
									      OP_TO_SAMPLE);
	can.source = "perf_event";
	can.cpu_khz = op_live_host().cpu_khz;
	OP_TRY(op_plan_events(&question->specs, question->catalog, &can, ret));
	op_announce_plan(&question->specs, ret, &can, notices);
	return NULL;
}

struct op_error *op_tell_default_event(const struct op_question *question)
{
	const char *type = question->catalog->cpu_type;
	const struct op_cpu_type_table *known = type ? op_cpu_type_table_of(type) : NULL;
	const char *name = known ? known->default_event : OP_CYCLES_NAME;
	struct op_event_setups setups;
	if (type && !question->catalog->tables.count) {
		fputs("TIMER:0:0:1:1\n", question->out);
	} else if (type) {
		fprintf(question->out, "%s:%d:%d:1:1\n", name, DEFAULT_COUNT,
			strcmp(name, "GLOBAL_POWER_EVENTS") == 0);
	} else {
		OP_TRY(plan_here(question, NULL, &setups));
		fprintf(question->out, "%s:%" PRIu64 ":0:1:1\n", setups.items[0].event.name,
			setups.items[0].event.count);
	}
	return NULL;
}

static struct op_error *check_spec(const struct op_question *question,
				   const struct op_event_spec *spec)
{
	struct op_event_setup setup;
	OP_TRY(op_catalog_resolve(question->catalog, spec, &setup));
	if (question->catalog->cpu_type && !question->catalog->tables.count &&
	    setup.encodings[0].is_core && !op_spec_means_cycles(spec))
		return op_error_advise(op_error_new(ENODEV,
						    "the CPU type timer has no counters for %s",
						    spec->name),
				       "`ophelp --cpu-type=timer` lists its events.");
	if (question->catalog->cpu_type)
		op_announce_successor(&setup, question->notices);
	uint64_t least = op_event_least_count(setup.event.kind) *
			 (question->with_stacks ? STACKS_FACTOR : 1);
	if (!spec->count || spec->count >= least)
		return NULL;
	return op_error_advise(op_error_new(ERANGE,
					    "the count of %s, %" PRIu64
					    ", is below its least, %" PRIu64 "%s",
					    spec->name, spec->count, least,
					    question->with_stacks ? " with call graphs" : ""),
			       "Give a larger one, or leave it out.");
}

struct op_error *op_tell_counters(const struct op_question *question)
{
	const struct op_event_specs *specs = &question->specs;
	const struct op_tables *tables = &question->catalog->tables;
	for (size_t i = 0; i < specs->count; i++)
		OP_TRY(check_spec(question, &specs->items[i]));
	struct op_event_setups setups;
	if (!question->catalog->cpu_type)
		OP_TRY(plan_here(question, question->notices, &setups));
	else if (tables->count && tables->items[0].counters &&
		 specs->count > tables->items[0].counters)
		op_notify(question->notices,
			  "this CPU has %u counters, so the events will take turns",
			  tables->items[0].counters);
	for (size_t i = 0; i < OP_MAX(specs->count, 1); i++)
		fprintf(question->out, "%zu ", i);
	fputc('\n', question->out);
	return NULL;
}

struct op_error *op_tell_code(const struct op_question *question)
{
	const struct op_event_spec *spec = question->specs.items;
	struct op_event_setup setup;
	OP_AUTO(op_error) *err = op_catalog_resolve(question->catalog, spec, &setup);
	OP_TRY(op_catalog_load(question->catalog));
	// An event has a code even if it has no default mask.
	OP_VECTOR_FOR_EACH(table, &question->catalog->tables) {
		struct op_table_event found;
		if (op_is_default_mask(spec->mask) && op_table_find(table, spec->name, &found)) {
			fprintf(question->out, "%" PRIu64 "\n", found.code);
			return NULL;
		}
	}
	OP_TRY(OP_TAKE(err));
	const struct op_encoding *encoding = setup.encodings;
	bool is_raw = encoding->is_core && encoding->type >= PERF_TYPE_RAW;
	op_announce_successor(&setup, question->notices);
	if (encoding->is_core && !is_raw)
		op_notify(question->notices, "this is the number of the kernel's portable event, "
					     "and not the CPU's own code");
	fprintf(question->out, "%" PRIu64 "\n",
		is_raw ? op_raw_parts_of(encoding->config[0], true).code : encoding->config[0]);
	return NULL;
}

struct op_error *op_tell_unit_mask(const struct op_question *question)
{
	const struct op_event_spec *spec = question->specs.items;
	struct op_event_setup setup;
	OP_TRY(op_catalog_resolve(question->catalog, spec, &setup));
	if (*spec->mask && !op_parse_u64(spec->mask, 10, &(uint64_t){ 0 }))
		fprintf(question->out, "%s\n", spec->mask);
	else
		fprintf(question->out, "%" PRIu64 "\n", setup.event.unit_mask);
	return NULL;
}

struct op_error *op_tell_extra_mask(const struct op_question *question)
{
	struct op_event_setup setup;
	OP_TRY(op_catalog_resolve(question->catalog, question->specs.items, &setup));
	uint64_t extra = *setup.event.mask_name ?
				 op_raw_parts_of(setup.encodings[0].config[0], true).extra :
				 0;
	fprintf(question->out, "%" PRIu64 "\n", extra ? extra : setup.event.unit_mask);
	return NULL;
}
