#include "libop/events/lookup.h"

#include <linux/perf_event.h>
#include <strings.h>

// Each way to find an event leaves the setup with no encodings if the name is not one of its own.
struct search {
	struct op_catalog *catalog;
	const char *name, *mask;
	struct op_event_setup *setup;
};

static struct op_encoding *add_encoding(const struct search *search, struct op_encoding encoding)
{
	struct op_event_setup *setup = search->setup;
	setup->encodings[setup->encoding_count] = encoding;
	return &setup->encodings[setup->encoding_count++];
}

static struct op_error *refuse_any_mask(const struct search *search)
{
	if (op_is_default_mask(search->mask))
		return NULL;
	return op_error_advise(
		op_error_new(EINVAL, "%s has no unit mask \"%s\"", search->name, search->mask),
		"It has none: use the mask 0.");
}

// Bound to a CPU, a portable event goes to that core's PMU. A raw one has to name it.
static struct op_error *add_for_each_core(const struct search *search, uint32_t type,
					  uint64_t config)
{
	const struct op_pmus *pmus = &search->catalog->pmus;
	OP_TRY(op_catalog_load_pmus(search->catalog));
	for (size_t i = 0; i < OP_MAX(pmus->core_count, 1); i++) {
		struct op_encoding *encoding = add_encoding(
			search, pmus->core_count ?
					pmus->list.items[i].blank :
					(struct op_encoding){ .type = type, .is_core = true });
		encoding->type = type == PERF_TYPE_RAW ? encoding->type : type;
		encoding->config[0] = config;
	}
	return NULL;
}

static struct op_error *find_portable(const struct search *search)
{
	const struct op_portable *portable = op_portable_named(search->name);
	if (!portable)
		return NULL;
	OP_TRY(refuse_any_mask(search));
	struct op_event *event = &search->setup->event;
	event->kind = portable->kind;
	search->setup->is_kernel_only = portable->is_kernel_only;
	OP_SET_TEXT(event->description, "%s", portable->description);
	if (portable->kind != OP_EVENT_CYCLES) // CYCLES is also the original's.
		OP_SET_TEXT(event->name, "%s", op_portable_name(portable).text);
	if (portable->type != PERF_TYPE_SOFTWARE)
		return add_for_each_core(search, portable->type, portable->config);
	add_encoding(search, (struct op_encoding){ .type = portable->type,
						   .config = { portable->config } });
	return NULL;
}

static struct op_error *find_raw(const struct search *search)
{
	uint64_t config, mask = 0;
	if (strncasecmp(search->name, "r", 1) != 0 || !op_parse_u64(search->name + 1, 16, &config))
		return NULL;
	// r00d1:1000:0x01 is r01d1, where configs have a mask.
	struct op_raw_parts parts = op_raw_parts_of(config, false);
	op_parse_u64(search->mask, 10, &mask);
	if (!parts.unit_mask && mask && op_raw_parts_of(mask << 8, false).unit_mask == mask)
		parts.unit_mask = mask;
	else if (!mask || mask != parts.unit_mask)
		OP_TRY(refuse_any_mask(search));
	struct op_event *event = &search->setup->event;
	event->unit_mask = parts.unit_mask;
	OP_SET_TEXT(event->description, "A raw event of the CPU's");
	OP_SET_TEXT(event->mask_description, "%s", parts.unit_mask ? "raw" : "");
	return add_for_each_core(search, PERF_TYPE_RAW, op_raw_config_of(parts));
}

static struct op_error *add_from_pmu(const struct search *search, const struct op_pmu *pmu,
				     const char *terms)
{
	OP_TRY(refuse_any_mask(search));
	op_pmu_describe_event(pmu, terms, search->setup->event.description);
	return op_pmu_encode(pmu, terms, add_encoding(search, pmu->blank));
}

// pmu/terms/. On a hybrid CPU, "cpu" stands for every kind of core.
static struct op_error *find_in_named_pmu(const struct search *search)
{
	char text[OP_EVENT_NAME_SIZE], *rest = text;
	OP_SET_TEXT(text, "%s", search->name);
	const char *name = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	if (!terms)
		return NULL;
	if (!rest || *rest || !*terms)
		return op_error_advise(
			op_error_new(EINVAL, "%s is not of the form pmu/terms/", search->name),
			"Write it as in msr/tsc/ or cpu/event=0x3c,umask=0/. The modes are fields "
			"of their own.");
	OP_TRY(op_catalog_load_pmus(search->catalog));
	OP_VECTOR_FOR_EACH(pmu, &search->catalog->pmus.list)
		if (strcasecmp(op_base_name(pmu->path), name) == 0 ||
		    (pmu->blank.is_core && strcasecmp(name, "cpu") == 0))
			OP_TRY(add_from_pmu(search, pmu, terms));
	return NULL;
}

static struct op_error *find_in_sysfs(const struct search *search)
{
	const struct op_pmus *pmus = &search->catalog->pmus;
	OP_TRY(op_catalog_load_pmus(search->catalog));
	for (size_t i = 0; i < pmus->core_count; i++)
		if (op_pmu_event_named(&pmus->list.items[i], search->name))
			OP_TRY(add_from_pmu(search, &pmus->list.items[i], search->name));
	return NULL;
}

// libpfm4 may have a table for only one kind of core. On arm64 that is the first CPU's.
static struct op_error *find_in_sysfs_of_hybrid(const struct search *search)
{
	OP_TRY(op_catalog_load_pmus(search->catalog));
	return search->catalog->pmus.core_count > 1 && op_is_default_mask(search->mask) ?
		       find_in_sysfs(search) :
		       NULL;
}

static const struct op_pmu *pmu_for_table(const struct op_pmus *pmus, uint32_t type)
{
	const struct op_pmu *first = NULL;
	for (size_t i = 0; i < pmus->core_count; i++) {
		const struct op_pmu *pmu = &pmus->list.items[i];
		if (pmu->blank.type == type)
			return pmu;
		first = !pmu->blank.has_cpus || CPU_ISSET(0, &pmu->blank.cpus) ? pmu : first;
	}
	return first;
}

static struct op_error *add_from_table(const struct search *search,
				       const struct op_table_event *found, const char *mask)
{
	struct op_table_choice choice;
	OP_TRY(op_table_choose(found, mask, &choice));
	const struct op_pmu *pmu = pmu_for_table(&search->catalog->pmus, choice.type);
	if (pmu && op_pmu_lacks_code(pmu, choice.config))
		return op_error_new(ENODEV, "this CPU does not implement %s", found->name);
	struct op_encoding *encoding = add_encoding(
		search,
		pmu ? pmu->blank : (struct op_encoding){ .type = choice.type, .is_core = true });
	encoding->config[0] = choice.config;
	encoding->config[1] = choice.config1;

	struct op_event *event = &search->setup->event;
	event->unit_mask = choice.mask.value;
	OP_SET_TEXT(event->description, "%s", found->description);
	OP_SET_TEXT(event->mask_description, "%s",
		    choice.mask.description ? choice.mask.description : "");
	if (!choice.mask.is_plain && !op_is_default_mask(mask))
		OP_SET_TEXT(event->mask_name, "%s", choice.mask.name ? choice.mask.name : mask);
	return NULL;
}

// Intel and perf write the mask after a dot.
static struct op_error *find_in_tables(const struct search *search)
{
	char text[OP_EVENT_NAME_SIZE], *mask = text;
	OP_SET_TEXT(text, "%s", search->name);
	const char *name = strsep(&mask, ".");
	OP_TRY(op_catalog_load(search->catalog));
	OP_VECTOR_FOR_EACH(table, &search->catalog->tables) {
		struct op_table_event found;
		if (!op_table_find(table, name, &found) ||
		    search->setup->encoding_count == OP_MOST_CORE_KINDS)
			continue;
		OP_TRY(add_from_table(search, &found, mask ? mask : search->mask));
		uint64_t number;
		if (mask && !op_is_default_mask(search->mask) &&
		    !(op_parse_u64(search->mask, 10, &number) &&
		      number == search->setup->event.unit_mask) &&
		    strcasecmp(search->mask, mask) != 0)
			return op_error_advise(
				op_error_new(
					EINVAL,
					"%s has a unit mask in its name, and another in its field",
					search->name),
				"Give it once. Masks are joined by +.");
	}
	return NULL;
}

struct op_error *op_look_up_event(struct op_catalog *catalog, const char *name, const char *mask,
				  struct op_event_setup *setup)
{
	const struct search search = { catalog, name, mask, setup };
	struct op_error *(*const ways[])(const struct search *) = {
		find_in_named_pmu,	 find_portable,	 find_raw,
		find_in_sysfs_of_hybrid, find_in_tables, find_in_sysfs,
	};
	for (size_t i = 0; i < OP_COUNT(ways) && !setup->encoding_count; i++)
		OP_TRY(ways[i](&search));
	return NULL;
}
