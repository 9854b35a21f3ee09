#include "libop/events/suggest.h"

#include "libop/cpu_type.h"

static bool add_words(struct op_strings *names, const char *list)
{
	for (struct op_word word; op_next_word(&list, &word);)
		if (!op_strings_add(names, word.text))
			return false;
	return true;
}

static struct op_error *gather_names(const struct op_catalog *catalog, struct op_strings *names)
{
	for (size_t i = 0; op_portable_at(i); i++)
		OP_TRY_ALLOC(add_words(names, op_portable_at(i)->names));
	OP_VECTOR_FOR_EACH(table, &catalog->tables)
		for (struct op_table_event event = { 0 }; op_table_next(table, &event);)
			OP_TRY_ALLOC(op_strings_add(names, event.name));
	for (size_t i = 0; op_original_event_name_at(i); i++)
		OP_TRY_ALLOC(add_words(names, op_original_event_name_at(i)->names));
	OP_VECTOR_FOR_EACH(pmu, &catalog->pmus.list) {
		OP_VECTOR_FOR_EACH(event, &pmu->events.list) {
			OP_AUTO_FREE char *full =
				op_format("%s/%s/", op_base_name(pmu->path), *event);
			OP_TRY_ALLOC(full &&
				     op_strings_add(names, pmu->blank.is_core ? *event : full));
		}
	}
	return NULL;
}

// NULL unless the name is an event of some other CPU's.
static const char *find_owner(const char *name)
{
	OP_SCOPED(op_tables) all = { 0 };
	op_error_free(op_tables_load_all(&all));
	struct op_word bare;
	snprintf(bare.text, sizeof(bare.text), "%.*s", (int)strcspn(name, "."), name);
	struct op_table_event event;
	OP_VECTOR_FOR_EACH(table, &all)
		if (op_table_find(table, bare.text, &event))
			return table->description;
	return NULL;
}

struct op_error *op_suggest_event(struct op_catalog *catalog, const char *name)
{
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_catalog_load(catalog));
	OP_TRY(gather_names(catalog, &names));
	struct op_nearest nearest = { .typed = name };
	OP_VECTOR_FOR_EACH(each, &names.list)
		op_nearest_offer(&nearest, *each, *each);
	struct op_nearest slips = nearest;
	op_nearest_keep_slips(&slips);
	OP_SCOPED(op_buffer) list = { 0 };
	op_nearest_list(slips.count ? &slips : &nearest, "", &list);
	const char *owner = find_owner(name);
	return op_error_advise(
		op_error_new(ENOENT, "there is no event named \"%s\"%s%s", name,
			     owner ? " on this CPU, though there is on " : "", owner ? owner : ""),
		"The nearest: %s. ophelp and `opcontrol --list-events` list those that work.",
		op_buffer_text(&list));
}

struct op_error *op_suggest_cpu_type(const char *name)
{
	if (op_cpu_type_named(name))
		return op_error_advise(
			op_error_new(
				ENOENT,
				"libpfm4 for this architecture has no events of the CPU type %s",
				name),
			"It has only this architecture's 64-bit CPUs. Run ophelp on a machine of "
			"that kind.");
	OP_SCOPED(op_tables) all = { 0 };
	OP_TRY(op_tables_load_all(&all));
	struct op_nearest nearest = { .typed = name };
	op_cpu_types_offer(&nearest);
	OP_VECTOR_FOR_EACH(table, &all) {
		op_nearest_offer(&nearest, table->name, table->name);
		op_nearest_offer(&nearest, table->name, table->description);
	}
	OP_SCOPED(op_buffer) list = { 0 };
	op_nearest_list(&nearest, "", &list);
	return op_error_advise(op_error_new(ENOENT, "there is no CPU type \"%s\"", name),
			       "The nearest: %s.", op_buffer_text(&list));
}
