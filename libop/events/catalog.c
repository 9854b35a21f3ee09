#include "libop/events/catalog.h"

#include <strings.h>

#include "libop/cpu_type.h"
#include "libop/events/lookup.h"
#include "libop/events/suggest.h"

struct op_error *op_catalog_set_cpu_type(struct op_catalog *catalog, const char *name)
{
	const struct op_cpu_type_table *known = op_cpu_type_table_of(name);
	catalog->cpu_type = name;
	catalog->has_pmus = catalog->has_tables = true;
	if (strcasecmp(name, "timer") == 0)
		return NULL;
	OP_TRY(op_tables_load(&catalog->tables, known ? known->table : name));
	return catalog->tables.count ? NULL : op_suggest_cpu_type(name);
}

struct op_error *op_catalog_load_pmus(struct op_catalog *catalog)
{
	if (!catalog->has_pmus)
		OP_TRY(op_pmus_read(&catalog->pmus,
				    catalog->pmu_dir ? catalog->pmu_dir : OP_PMU_DIR));
	catalog->has_pmus = true;
	return NULL;
}

struct op_error *op_catalog_load(struct op_catalog *catalog)
{
	if (!catalog->has_tables)
		OP_TRY(op_tables_load(&catalog->tables, NULL));
	catalog->has_tables = true;
	return op_catalog_load_pmus(catalog);
}

void op_catalog_release(struct op_catalog *catalog)
{
	op_pmus_release(&catalog->pmus);
	op_tables_release(&catalog->tables);
}

static bool asks_for_whole(const struct op_original_event_name *original, const char *mask)
{
	return op_is_default_mask(mask) || op_has_word(original->masks, mask);
}

static struct op_error *find_successor(struct op_catalog *catalog, const struct op_event_spec *spec,
				       const struct op_original_event_name *original,
				       struct op_event_setup *setup)
{
	if (!asks_for_whole(original, spec->mask))
		return op_error_advise(
			op_error_new(
				EINVAL,
				"%s has no unit mask \"%s\" here, as it is another CPU's event",
				spec->name, spec->mask),
			"Use the mask 0 for the whole event, or find this CPU's own with ophelp.");
	const char *successors = original->successors;
	for (struct op_word word; op_next_word(&successors, &word);) {
		bool is_near = *word.text == OP_NEAR_MARK;
		*setup = (struct op_event_setup){ .successor_is_near = is_near };
		OP_SET_TEXT(setup->successor, "%s", word.text + is_near);
		OP_AUTO(op_error) *err = op_look_up_event(catalog, setup->successor, "", setup);
		if (err && err->code == ENOMEM)
			return OP_TAKE(err);
		if (err || !setup->encoding_count)
			continue;
		// It goes by the name that was asked for, as scripts look for that.
		struct op_event counted = setup->event, *event = &setup->event;
		*event = (struct op_event){ .kind = counted.kind };
		OP_SET_TEXT(event->name, "%s", spec->name);
		OP_SET_TEXT(event->description, "counted as %s: %.110s", setup->successor,
			    counted.description);
		if (counted.kind == OP_EVENT_CYCLES)
			OP_SET_TEXT(event->description, "%s", counted.description);
		if (strcasecmp(spec->name, OP_CYCLES_NAME) == 0) // It is our own name for them.
			*setup->successor = 0;
		return NULL;
	}
	return op_error_new(ENODEV, "this CPU has no event like the original's %s", spec->name);
}

bool op_spec_means_cycles(const struct op_event_spec *spec)
{
	const struct op_portable *meaning = op_meaning_of(spec->name);
	const struct op_original_event_name *original = op_original_event_named(spec->name);
	return meaning && meaning->kind == OP_EVENT_CYCLES &&
	       (original ? asks_for_whole(original, spec->mask) : op_is_default_mask(spec->mask));
}

static struct op_error *find(struct op_catalog *catalog, const struct op_event_spec *spec,
			     struct op_event_setup *setup)
{
	const struct op_original_event_name *original = op_original_event_named(spec->name);
	// The kernel knows best how to count cycles. But on Intel's CPUs, mask 1 is another clock.
	if (original && op_spec_means_cycles(spec) && strcmp(spec->mask, "1") != 0 &&
	    !catalog->cpu_type)
		return find_successor(catalog, spec, original, setup);
	OP_AUTO(op_error) *err = op_look_up_event(catalog, spec->name, spec->mask, setup);
	if (original && (err ? asks_for_whole(original, spec->mask) : !setup->encoding_count))
		return find_successor(catalog, spec, original, setup);
	if (!err && !setup->encoding_count)
		return op_suggest_event(catalog, spec->name);
	if (!err && op_spec_means_cycles(spec) && !setup->event.unit_mask)
		setup->event.kind = OP_EVENT_CYCLES;
	return OP_TAKE(err);
}

struct op_error *op_catalog_resolve(struct op_catalog *catalog, const struct op_event_spec *spec,
				    struct op_event_setup *ret)
{
	*ret = (struct op_event_setup){ 0 };
	OP_SET_TEXT(ret->event.name, "%s", spec->name);
	OP_TRY(find(catalog, spec, ret));
	const struct op_portable *meaning = op_nearest_meaning_of(spec->name);
	if (meaning && (op_is_default_mask(spec->mask) || *ret->successor))
		ret->event.per_cycle = meaning->per_cycle;
	ret->is_partial =
		ret->encodings[0].is_core && ret->encoding_count < catalog->pmus.core_count;
	return NULL;
}
