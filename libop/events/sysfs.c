#include "libop/events/sysfs.h"

#include <limits.h>
#include <strings.h>

#include "libutil/file.h"
#include "libutil/nearest.h"
#include "libutil/ranges.h"

#define LINE_SIZE 4096
#define ARM_COMMON_EVENTS 0x40

static bool read_attribute(const struct op_pmu *pmu, const char *dir, const char *name,
			   char line[LINE_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%s/%s", pmu->path, dir, name);
	return op_read_line(path, line, LINE_SIZE);
}

static struct op_error *list_names(const struct op_pmu *pmu, const char *dir,
				   struct op_strings *names)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", pmu->path, dir);
	OP_TRY_ALLOC(path);
	OP_SCOPED(op_strings) all = { 0 };
	if (access(path, R_OK) == 0)
		OP_TRY(op_list_directory(AT_FDCWD, path, &all));
	// NAME.scale and the like describe an event.
	OP_VECTOR_FOR_EACH(name, &all.list)
		if (!strchr(*name, '.'))
			OP_TRY_ALLOC(op_strings_add(names, *name));
	return NULL;
}

static bool read_cpus(const struct op_pmu *pmu, const char *name, cpu_set_t *ret)
{
	char line[LINE_SIZE];
	if (!read_attribute(pmu, ".", name, line))
		return false;
	struct op_range range;
	for (const char *at = line; op_next_range(&at, &range);)
		for (uint64_t cpu = range.first; cpu <= range.last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, ret);
	return true;
}

static void op_pmu_release(struct op_pmu *pmu)
{
	free(pmu->path);
	op_strings_release(&pmu->events);
}

static struct op_error *add_pmu(struct op_pmus *pmus, const char *dir, const char *name)
{
	OP_SCOPED(op_pmu) pmu = { .path = op_format("%s/%s", dir, name) };
	OP_TRY_ALLOC(pmu.path);
	struct op_encoding *blank = &pmu.blank;
	char line[LINE_SIZE];
	uint64_t number;
	if (!read_attribute(&pmu, ".", "type", line) || !op_parse_u64(line, 10, &number))
		return NULL;
	blank->type = number;
	snprintf(blank->pmu, sizeof(blank->pmu), "%s", name);
	blank->is_core = read_cpus(&pmu, "cpus", &blank->cpus) || strcmp(name, "cpu") == 0;
	blank->is_shared = !blank->is_core && read_cpus(&pmu, "cpumask", &blank->cpus);
	blank->has_cpus = blank->is_shared;
	if (read_attribute(&pmu, "caps", "max_precise", line) && op_parse_u64(line, 10, &number))
		blank->precise = number;
	OP_TRY(list_names(&pmu, "events", &pmu.events));
	OP_TRY_ALLOC(op_pmu_vector_push(&pmus->list, pmu));
	pmus->core_count += blank->is_core;
	pmu = (struct op_pmu){ 0 };
	return NULL;
}

static int compare_pmus(const void *left, const void *right)
{
	const struct op_pmu *a = left, *b = right;
	int order = OP_COMPARE(b->blank.is_core, a->blank.is_core);
	return order ? order : strverscmp(a->path, b->path);
}

struct op_error *op_pmus_read(struct op_pmus *pmus, const char *dir)
{
	OP_SCOPED(op_strings) names = { 0 };
	if (access(dir, R_OK) == 0)
		OP_TRY(op_list_directory(AT_FDCWD, dir, &names));
	OP_VECTOR_FOR_EACH(name, &names.list)
		OP_TRY(add_pmu(pmus, dir, *name));
	op_pmu_vector_sort(&pmus->list, compare_pmus);
	if (pmus->core_count > OP_MOST_CORE_KINDS)
		return op_error_advise(op_error_new(E2BIG,
						    "this CPU has more than %d kinds of core",
						    OP_MOST_CORE_KINDS),
				       "Use software events, such as " OP_TIMER_NAME ".");
	for (size_t i = 0; pmus->core_count > 1 && i < pmus->core_count; i++)
		pmus->list.items[i].blank.has_cpus = true;
	return NULL;
}

void op_pmus_release(struct op_pmus *pmus)
{
	OP_VECTOR_FOR_EACH(pmu, &pmus->list)
		op_pmu_release(pmu);
	op_pmu_vector_release(&pmus->list);
}

static const char *spelling_in(const struct op_strings *names, const char *name)
{
	OP_VECTOR_FOR_EACH(each, &names->list)
		if (strcasecmp(*each, name) == 0)
			return *each;
	return NULL;
}

const char *op_pmu_event_named(const struct op_pmu *pmu, const char *name)
{
	return spelling_in(&pmu->events, name);
}

struct encoder {
	const struct op_pmu *pmu;
	struct op_strings fields;
	struct op_encoding *encoding;
};

static void encoder_release(struct encoder *encoder)
{
	op_strings_release(&encoder->fields);
}

static struct op_error *unknown_term(const struct encoder *encoder, const char *name)
{
	struct op_nearest nearest = { .typed = name };
	OP_VECTOR_FOR_EACH(each, &encoder->pmu->events.list)
		op_nearest_offer(&nearest, *each, *each);
	OP_VECTOR_FOR_EACH(each, &encoder->fields.list)
		op_nearest_offer(&nearest, *each, *each);
	OP_SCOPED(op_buffer) names = { 0 };
	op_nearest_list(&nearest, "", &names);
	return op_error_advise(op_error_new(EINVAL, "the PMU %s has no event or field \"%s\"",
					    encoder->pmu->blank.pmu, name),
			       "%s%s%sSee events and format in %s.",
			       names.size ? "Did you mean " : "", op_buffer_text(&names),
			       names.size ? "? " : "", encoder->pmu->path);
}

static uint64_t *word_named(struct op_encoding *encoding, const char *name)
{
	static const char *const names[OP_CONFIG_WORDS] = { "config", "config1", "config2" };
	for (size_t i = 0; i < OP_CONFIG_WORDS; i++)
		if (strcasecmp(names[i], name) == 0)
			return &encoding->config[i];
	return NULL;
}

// A format such as "config:0-7,32-35" gives the bits that take the value, from its lowest up.
static struct op_error *set_field(const struct encoder *encoder, const char *name, uint64_t value)
{
	char line[LINE_SIZE], *bits = line;
	const char *field = spelling_in(&encoder->fields, name);
	if (word_named(encoder->encoding, name))
		snprintf(line, sizeof(line), "%s:0-63", name);
	else if (!field || !read_attribute(encoder->pmu, "format", field, line))
		return unknown_term(encoder, name);
	uint64_t *word = word_named(encoder->encoding, strsep(&bits, ":"));
	if (!word || !bits)
		return op_error_advise(
			op_error_new(ENOTSUP, "the field %s lies in %s, which is unknown here",
				     name, line),
			"Leave it out.");
	struct op_range range;
	unsigned int width = 0;
	for (const char *at = bits; op_next_range(&at, &range);)
		for (uint64_t bit = range.first; bit <= range.last && bit < 64;
		     bit++, value >>= 1, width++)
			*word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	if (value)
		return op_error_advise(
			op_error_new(EINVAL, "the field %s has only %u bits", name, width),
			"Give a smaller value.");
	return NULL;
}

// `typed` are the user's terms, which fill in those that an event leaves open as FIELD=?.
static struct op_error *apply_terms(const struct encoder *encoder, const char *list,
				    const char *typed)
{
	OP_SCOPED(op_strings) terms = { 0 };
	OP_TRY_ALLOC(op_strings_split(&terms, list));
	OP_VECTOR_FOR_EACH(term, &terms.list) {
		char *text = *term, line[LINE_SIZE];
		const char *name = strsep(&text, "=");
		const char *event = text || typed ? NULL : op_pmu_event_named(encoder->pmu, name);
		uint64_t value = 1;
		if (event && read_attribute(encoder->pmu, "events", event, line)) {
			OP_TRY(apply_terms(encoder, line, list));
			continue;
		}
		if (typed && text && *text == '?') {
			snprintf(line, sizeof(line), ",%s=", name);
			if (strcasestr(typed, line))
				continue;
			return op_error_advise(
				op_error_new(EINVAL, "it needs a value for %s", name),
				"Write %s/%s%sNUMBER/.", encoder->pmu->blank.pmu, typed, line);
		}
		if (text)
			OP_TRY(op_parse_number(name, text, 0, UINT64_MAX, &value));
		OP_TRY(set_field(encoder, name, value));
	}
	return NULL;
}

struct op_error *op_pmu_encode(const struct op_pmu *pmu, const char *terms, struct op_encoding *ret)
{
	*ret = pmu->blank;
	OP_SCOPED(encoder) encoder = { .pmu = pmu, .encoding = ret };
	OP_TRY(list_names(pmu, "format", &encoder.fields));
	return apply_terms(&encoder, terms, NULL);
}

void op_pmu_describe_event(const struct op_pmu *pmu, const char *name, char ret[OP_EVENT_TEXT_SIZE])
{
	char terms[LINE_SIZE], scale[LINE_SIZE], unit[LINE_SIZE], file[NAME_MAX + 1];
	const char *event = op_pmu_event_named(pmu, name);
	if (!event || !read_attribute(pmu, "events", event, terms)) {
		snprintf(ret, OP_EVENT_TEXT_SIZE, "An event of the PMU %s", pmu->blank.pmu);
		return;
	}
	int length =
		snprintf(ret, OP_EVENT_TEXT_SIZE, "%.100s of the PMU %s", terms, pmu->blank.pmu);
	snprintf(file, sizeof(file), "%s.scale", event);
	bool has_scale = read_attribute(pmu, "events", file, scale);
	snprintf(file, sizeof(file), "%s.unit", event);
	if (has_scale && read_attribute(pmu, "events", file, unit))
		snprintf(ret + length, OP_EVENT_TEXT_SIZE - length, ", in units of %g %.32s",
			 strtod(scale, NULL), unit);
}

bool op_pmu_lacks_code(const struct op_pmu *pmu, uint64_t config)
{
	if (!op_starts_with(pmu->blank.pmu, "armv") || config >= ARM_COMMON_EVENTS)
		return false;
	OP_VECTOR_FOR_EACH(event, &pmu->events.list) {
		char line[LINE_SIZE];
		uint64_t code;
		if (read_attribute(pmu, "events", *event, line) && op_starts_with(line, "event=") &&
		    op_parse_u64(line + strlen("event="), 16, &code) && code == config)
			return false;
	}
	return pmu->events.list.count;
}
