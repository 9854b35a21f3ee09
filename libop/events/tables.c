#include "libop/events/tables.h"

#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

#include "libop/events/spec.h"
#include "libutil/nearest.h"

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"
#define MOST_LISTED_MASKS 12
#define MOST_UNIT_MASK 0xff

static struct op_error *add_tables(struct op_tables *tables, const char *name, bool all)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };
		if (pfm_get_pmu_info(pmu, &info) || info.type != PFM_PMU_TYPE_CORE ||
		    !(all || (name ? strcasecmp(info.name, name) == 0 : info.is_present)))
			continue;
		// Intel's architectural events are present beside those of the model.
		if (!all && info.is_dfl && tables->count)
			continue;
		if (!all && tables->count && strcmp(tables->items[0].name, "ix86arch") == 0)
			tables->count = 0;
		OP_TRY_ALLOC(op_tables_push(
			tables, (struct op_table){ info.name, info.desc, info.first_event,
						   info.num_cntrs + info.num_fixed_cntrs }));
	}
	return NULL;
}

struct op_error *op_tables_load(struct op_tables *tables, const char *name)
{
	// The environment is libpfm4's only way to be told of another CPU.
	OP_TRY_ALLOC(!name || setenv(FORCE_VARIABLE, name, 1) == 0);
	pfm_initialize(); // If it knows no CPU here, no table is present.
	if (name)
		unsetenv(FORCE_VARIABLE);
	return add_tables(tables, name, false);
}

struct op_error *op_tables_load_all(struct op_tables *tables)
{
	return add_tables(tables, NULL, true);
}

static bool is_amd(const struct op_table *table)
{
	return op_starts_with(table->name, "amd");
}

static bool is_netburst(const struct op_table *table)
{
	return op_starts_with(table->name, "netburst");
}

static struct op_raw_parts parts_of(const struct op_table *table, uint64_t config)
{
	// The Pentium 4 has 16 bits of mask, in the upper half.
	if (is_netburst(table))
		return (struct op_raw_parts){ .code = config >> 57 & 0x3f,
					      .unit_mask = config >> 41 & 0xffff };
	return op_raw_parts_of(config, is_amd(table));
}

bool op_table_next(const struct op_table *table, struct op_table_event *event)
{
	int index = event->table ? pfm_get_event_next(event->index) : table->first_event;
	pfm_event_info_t info = { .size = sizeof(info) };
	if (index < 0 || pfm_get_event_info(index, PFM_OS_NONE, &info))
		return false;
	// Intel's codes may come with a mask above them.
	uint64_t code = is_amd(table) ? info.code : op_raw_parts_of(info.code, false).code;
	*event = (struct op_table_event){ .table = table,
					  .index = index,
					  .name = info.name,
					  .description = info.desc,
					  .code = code,
					  .attribute_count = info.nattrs };
	return true;
}

bool op_table_find(const struct op_table *table, const char *name, struct op_table_event *ret)
{
	for (*ret = (struct op_table_event){ 0 }; op_table_next(table, ret);)
		if (strcasecmp(ret->name, name) == 0)
			return true;
	return false;
}

// `masks` are in libpfm4's own syntax. Gives its error code.
static int encode(const struct op_table_event *event, const char *masks,
		  struct op_table_choice *ret)
{
	char text[4 * OP_EVENT_NAME_SIZE];
	snprintf(text, sizeof(text), "%s::%s%s%s", event->table->name, event->name,
		 *masks ? ":" : "", masks);
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	int code =
		pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
	struct op_raw_parts parts = parts_of(event->table, attr.config);
	*ret = (struct op_table_choice){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.mask = { .value = parts.unit_mask,
			  .extra = parts.extra,
			  .is_plain = !parts.extra && !attr.config1 &&
				      (parts.code == event->code || is_netburst(event->table)) },
	};
	return code;
}

struct op_error *op_table_masks_of(const struct op_table_event *event, struct op_table_masks *ret)
{
	for (int i = 0; i < event->attribute_count; i++) {
		pfm_event_attr_info_t info = { .size = sizeof(info) };
		if (pfm_get_event_attr_info(event->index, i, PFM_OS_NONE, &info) ||
		    info.type != PFM_ATTR_UMASK)
			continue;
		// Its code may be a bit's number, or may hold more than the mask, so it is encoded.
		// But that adds the defaults of any other groups of masks, and fails if they have
		// none.
		struct op_table_choice choice;
		bool fits = info.code <= MOST_UNIT_MASK && !is_netburst(event->table);
		if (encode(event, info.name, &choice))
			choice.mask = (struct op_table_mask){ .value = info.code & MOST_UNIT_MASK,
							      .is_plain = fits };
		else if (fits && choice.mask.is_plain &&
			 (choice.mask.value & info.code) == info.code)
			choice.mask.value = info.code;
		choice.mask.name = info.name;
		choice.mask.description = info.desc;
		OP_TRY_ALLOC(op_table_masks_push(ret, choice.mask));
	}
	return NULL;
}

static const struct op_table_mask *mask_named(const struct op_table_masks *masks, const char *name)
{
	OP_VECTOR_FOR_EACH(mask, masks)
		if (strcasecmp(mask->name, name) == 0)
			return mask;
	return NULL;
}

static const struct op_table_mask *plain_mask_of(const struct op_table_masks *masks, uint64_t value)
{
	OP_VECTOR_FOR_EACH(mask, masks)
		if (mask->is_plain && mask->value == value)
			return mask;
	return NULL;
}

// Takes `err`. With a `typed` name, the remedy gives the nearest first.
static struct op_error *advise_masks(struct op_error *err, const struct op_table_masks *masks,
				     const char *typed)
{
	if (!masks->count)
		return op_error_advise(err, "It has none: use the mask 0.");
	struct op_nearest nearest = { .typed = typed };
	OP_SCOPED(op_buffer) text = { 0 };
	for (size_t i = 0; typed && i < masks->count; i++)
		op_nearest_offer(&nearest, masks->items[i].name, masks->items[i].name);
	if (typed) {
		op_buffer_printf(&text, "The nearest: ");
		op_nearest_list(&nearest, "", &text);
	}
	for (size_t i = 0; !typed && i < OP_MIN(masks->count, MOST_LISTED_MASKS); i++)
		op_buffer_printf(&text, "%s%s (0x%02" PRIx64 ")", i ? ", " : "Its masks include ",
				 masks->items[i].name, masks->items[i].value);
	return op_error_advise(err, "%s. ophelp describes them all.", op_buffer_text(&text));
}

static struct op_error *choose_default(const struct op_table_event *event,
				       const struct op_table_masks *masks,
				       struct op_table_choice *ret)
{
	const struct op_table_mask *zero = plain_mask_of(masks, 0);
	// ANY_P is the form of an event that any counter takes.
	const char *const candidates[] = { "ANY_P", "",	   zero ? zero->name : "",
					   "ANY",   "ALL", "ALL_BRANCHES" };
	for (size_t i = 0; i < OP_COUNT(candidates); i++)
		if (encode(event, candidates[i], ret) == PFM_SUCCESS)
			return NULL;
	return advise_masks(op_error_new(EINVAL, "%s needs a unit mask", event->name), masks, NULL);
}

static struct op_error *choose_number(const struct op_table_event *event,
				      const struct op_table_masks *masks, uint64_t number,
				      struct op_table_choice *ret)
{
	OP_SCOPED(op_buffer) names = { 0 };
	uint64_t covered = 0;
	OP_VECTOR_FOR_EACH(mask, masks) {
		if (!mask->is_plain || (mask->value & ~number))
			continue;
		covered |= mask->value;
		op_buffer_printf(&names, "%s%s", names.size ? ":" : "", mask->name);
	}
	char raw[24];
	snprintf(raw, sizeof(raw), "0x%" PRIx64, number);
	if (covered == number &&
	    encode(event, is_netburst(event->table) ? op_buffer_text(&names) : raw, ret) ==
		    PFM_SUCCESS)
		return NULL;
	// Some events have their one mask built in.
	if (!masks->count && encode(event, "", ret) == PFM_SUCCESS && ret->mask.value == number)
		return NULL;
	OP_SCOPED(op_table_masks) sharers = { 0 };
	OP_VECTOR_FOR_EACH(mask, masks)
		if (mask->value == number)
			OP_TRY_ALLOC(op_table_masks_push(&sharers, *mask));
	if (sharers.count > 1)
		return advise_masks(
			op_error_new(
				EINVAL,
				"several unit masks of %s have the number %s, so it takes a name",
				event->name, raw),
			&sharers, NULL);
	if (!sharers.count || encode(event, sharers.items[0].name, ret))
		return advise_masks(
			op_error_new(EINVAL, "%s has no unit mask %s", event->name, raw), masks,
			NULL);
	ret->mask.name = sharers.items[0].name;
	return NULL;
}

static struct op_error *choose_names(const struct op_table_event *event,
				     const struct op_table_masks *masks, const char *names,
				     struct op_table_choice *ret)
{
	OP_SCOPED(op_buffer) text = { 0 };
	OP_AUTO_FREE char *copy = strdup(names);
	OP_TRY_ALLOC(copy);
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, "+.");
		// A modifier, such as c=1, is for libpfm4 to check. The modes are not its business.
		bool is_modifier = strchr(name, '=') && strncasecmp(name, "u=", 2) != 0 &&
				   strncasecmp(name, "k=", 2) != 0;
		if (!is_modifier && !mask_named(masks, name))
			return advise_masks(op_error_new(EINVAL, "%s has no unit mask \"%s\"",
							 event->name, name),
					    masks, name);
		op_buffer_printf(&text, "%s%s", text.size ? ":" : "", name);
	}
	OP_TRY_ALLOC(!text.failed);
	int code = encode(event, op_buffer_text(&text), ret);
	if (code)
		return advise_masks(op_error_new(EINVAL, "%s cannot have the unit mask %s: %s",
						 event->name, names, pfm_strerror(code)),
				    masks, NULL);
	const struct op_table_mask *only = mask_named(masks, names);
	ret->mask.name = only ? only->name : NULL;
	return NULL;
}

struct op_error *op_table_choose(const struct op_table_event *event, const char *mask,
				 struct op_table_choice *ret)
{
	OP_SCOPED(op_table_masks) masks = { 0 };
	OP_TRY(op_table_masks_of(event, &masks));
	uint64_t number;
	OP_TRY(op_is_default_mask(mask)	       ? choose_default(event, &masks, ret) :
	       op_parse_u64(mask, 10, &number) ? choose_number(event, &masks, number, ret) :
						 choose_names(event, &masks, mask, ret));
	const struct op_table_mask *only = ret->mask.name ? mask_named(&masks, ret->mask.name) :
					   ret->mask.is_plain ?
							    plain_mask_of(&masks, ret->mask.value) :
							    NULL;
	// A mask from one of several groups is not the whole.
	only = only && only->value == ret->mask.value ? only : NULL;
	ret->mask.name = only ? only->name : NULL;
	ret->mask.description = only ? only->description : masks.count ? OP_MANY_MASKS : NULL;
	return NULL;
}
