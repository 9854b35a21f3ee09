#include "utils/help/listing.h"

#include <strings.h>

#include "daemon/source/live_host.h"
#include "daemon/source/perf_probe.h"
#include "libop/cpu_type.h"

#define MANUAL_ADVICE "The CPU vendor's manual has the details of its own events."
#define TIMER_ADVICE                                                                        \
	"No hardware counters can be used here, so these are the kernel's own events. The " \
	"timer, " OP_TIMER_NAME ", stands in for cycles."
#define GUESS_ADVICE \
	" perf_event is closed to this user, so the list was not checked with the kernel."

struct lister {
	struct op_listing *listing;
	struct op_catalog *catalog;
	struct op_abilities can;
	bool has_counters;
};

void op_listing_release(struct op_listing *listing)
{
	OP_VECTOR_FOR_EACH(event, &listing->events)
		op_table_masks_release(&event->masks);
	op_listed_events_release(&listing->events);
	op_strings_release(&listing->strings);
}

static const char *display_name_of(const struct op_catalog *catalog, bool has_counters)
{
	const struct op_table *table = catalog->tables.count ? catalog->tables.items : NULL;
	const struct op_cpu_type *type = catalog->cpu_type ? op_cpu_type_named(catalog->cpu_type) :
					 has_counters	   ? NULL :
							     op_cpu_type_named("timer");
	const struct op_cpu_type_table *known = table ? op_cpu_type_table_of(table->name) : NULL;
	type = type ? type : known ? op_cpu_type_named(known->type) : NULL;
	return type ? type->display_name : table ? table->description : NULL;
}

static struct op_error *start(struct lister *lister)
{
	struct op_listing *listing = lister->listing;
	struct op_catalog *catalog = lister->catalog;
	lister->has_counters = catalog->tables.count;
	if (!catalog->cpu_type) {
		lister->can = op_perf_survey(OP_TO_COUNT);
		// The raw code stands for the tables' events, as the kernel does not check those.
		lister->has_counters = op_can_count(catalog, &lister->can, "cycles") ||
				       op_can_count(catalog, &lister->can, "r0");
		OP_TRY(lister->has_counters ? op_catalog_load(catalog) :
					      op_catalog_load_pmus(catalog));
	}
	const char *name = display_name_of(catalog, lister->has_counters);
	listing->cpu_name =
		name ? name : op_strings_keep(&listing->strings, op_live_host().cpu_name);
	OP_AUTO_FREE char *advice =
		op_format("%s%s", lister->has_counters ? MANUAL_ADVICE : TIMER_ADVICE,
			  lister->can.is_guess ? GUESS_ADVICE : "");
	OP_TRY_ALLOC(listing->cpu_name && advice &&
		     (listing->advice = op_strings_keep(&listing->strings, advice)));
	listing->counters = catalog->tables.count ? catalog->tables.items[0].counters : 0;
	return NULL;
}

struct op_error *op_listing_describe_cpu(struct op_listing *listing, struct op_catalog *catalog)
{
	return start(&(struct lister){ .listing = listing, .catalog = catalog });
}

static bool is_listed(const struct op_listing *listing, const char *name)
{
	OP_VECTOR_FOR_EACH(event, &listing->events)
		if (strcasecmp(event->name, name) == 0)
			return true;
	return false;
}

// Lists it if a spec of this name would work. `aliases` may be empty.
static struct op_error *offer(const struct lister *lister, const char *name, const char *aliases)
{
	struct op_listing *listing = lister->listing;
	struct op_event_setup setup;
	if (is_listed(listing, name) ||
	    !op_try_name(lister->catalog, lister->catalog->cpu_type ? NULL : &lister->can, name,
			 &setup))
		return NULL;
	OP_SCOPED(op_buffer) text = { 0 };
	op_buffer_printf(&text, "%s", setup.event.description);
	for (struct op_word word; op_next_word(&aliases, &word);)
		op_buffer_printf(&text, "%s%s",
				 strstr(op_buffer_text(&text), "; also ") ? ", " : "; also ",
				 word.text);
	for (size_t i = 0; setup.is_partial && i < setup.encoding_count; i++)
		op_buffer_printf(&text, "%s%s", i ? " and " : "; only on ", setup.encodings[i].pmu);
	struct op_abilities sampling = lister->can;
	sampling.use = OP_TO_SAMPLE;
	bool is_only_counted = !setup.encodings[0].is_core && *setup.encodings[0].pmu &&
			       op_try_setup(&setup, &sampling);
	if (is_only_counted)
		op_buffer_printf(&text, "; only for ocount");
	struct op_listed_event event = { .name = op_strings_keep(&listing->strings, name),
					 .description = op_strings_keep(&listing->strings,
									op_buffer_text(&text)),
					 .least_count = op_event_least_count(setup.event.kind),
					 .is_only_counted = is_only_counted };
	OP_TRY_ALLOC(!text.failed && event.name && event.description &&
		     op_listed_events_push(&listing->events, event));
	return NULL;
}

static struct op_error *add_portables(const struct lister *lister)
{
	const struct op_portable *portable;
	for (size_t i = 0; (portable = op_portable_at(i)); i++) {
		const char *names = portable->names;
		struct op_word first;
		op_next_word(&names, &first);
		if (lister->has_counters || portable->kind == OP_EVENT_TIMER ||
		    portable->kind == OP_EVENT_SOFTWARE)
			OP_TRY(offer(lister, first.text, names));
	}
	return NULL;
}

static struct op_error *add_table_event(const struct lister *lister,
					const struct op_table_event *found)
{
	struct op_event_spec spec = { 0 };
	snprintf(spec.name, sizeof(spec.name), "%s", found->name);
	struct op_event_setup setup;
	OP_AUTO(op_error) *err = op_catalog_resolve(lister->catalog, &spec, &setup);
	if ((err && err->code == ENODEV) || is_listed(lister->listing, found->name))
		return NULL;
	struct op_listed_events *events = &lister->listing->events;
	OP_TRY_ALLOC(op_listed_events_extend(events, events->count + 1));
	struct op_listed_event *event = &events->items[events->count - 1];
	struct op_table_choice usual;
	OP_AUTO(op_error) *no_default = op_table_choose(found, "", &usual);
	*event = (struct op_listed_event){
		.name = found->name,
		.description = found->description,
		.least_count = op_event_least_count(setup.event.kind),
		.default_mask_name = no_default || usual.mask.is_plain ? NULL : usual.mask.name,
		.default_mask = no_default ? 0 : usual.mask.value,
		.has_default_mask = !no_default,
	};
	return op_table_masks_of(found, &event->masks);
}

static struct op_error *add_sysfs_events(const struct lister *lister)
{
	OP_VECTOR_FOR_EACH(pmu, &lister->catalog->pmus.list) {
		OP_VECTOR_FOR_EACH(name, &pmu->events.list) {
			OP_AUTO_FREE char *full =
				op_format("%s/%s/", op_base_name(pmu->path), *name);
			OP_TRY_ALLOC(full);
			if (!pmu->blank.is_core || !op_portable_named(*name))
				OP_TRY(offer(lister, pmu->blank.is_core ? *name : full, ""));
		}
	}
	return NULL;
}

struct op_error *op_listing_build(struct op_listing *listing, struct op_catalog *catalog)
{
	struct lister lister = { .listing = listing, .catalog = catalog };
	OP_TRY(start(&lister));
	if (!catalog->cpu_type || !catalog->tables.count)
		OP_TRY(add_portables(&lister));
	for (size_t i = 0; lister.has_counters && i < catalog->tables.count; i++)
		for (struct op_table_event event = { 0 };
		     op_table_next(&catalog->tables.items[i], &event);)
			OP_TRY(add_table_event(&lister, &event));
	OP_TRY(add_sysfs_events(&lister));
	for (size_t i = 0;
	     lister.has_counters && !catalog->cpu_type && op_original_event_name_at(i); i++) {
		const char *names = op_original_event_name_at(i)->names;
		for (struct op_word word; op_next_word(&names, &word);)
			OP_TRY(offer(&lister, word.text, ""));
	}
	return NULL;
}
