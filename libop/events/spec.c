#include "libop/events/spec.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "libop/events/names.h"

#define MOST_COUNT (UINT64_C(1) << 48)
#define NAME_PUNCTUATION "_-+.=/"

enum field {
	NAME,
	COUNT,
	MASK,
	KERNEL,
	USER,
	FIELDS
};

static const char *form_of(const struct op_event_specs *specs)
{
	return specs->lack_count ?
		       "An event is name[:unitmask[:kernel[:user]]], as in page-faults:0:1:1." :
		       "An event is name[:count[:unitmask[:kernel[:user]]]], as in " OP_TIMER_NAME
		       ":500000:0:1:1.";
}

static bool is_between_slashes(const char *at, bool was_before)
{
	return *at == '/' ? !was_before && strchr(at + 1, '/') : was_before;
}

// White space may stand beside punctuation, as in "cpu/event=1, umask=2/".
static struct op_error *parse_word(const char *what, const char *text, char ret[OP_EVENT_NAME_SIZE])
{
	size_t length = 0;
	bool is_inside = false;
	for (const char *at = text; *at; at++) {
		is_inside = is_between_slashes(at, is_inside);
		if (*at == ' ' && length &&
		    (strchr(",=+", ret[length - 1]) || strchr(" ,=+", at[1])))
			continue;
		if (!isalnum((uint8_t)*at) && !strchr(NAME_PUNCTUATION, *at) &&
		    !(is_inside && *at == ','))
			return op_error_new(EINVAL, "its %s cannot hold \"%c\"", what, *at);
		if (length == OP_EVENT_NAME_SIZE - 1)
			return op_error_new(EINVAL, "its %s is longer than %zu characters", what,
					    length);
		ret[length++] = *at;
	}
	ret[length] = 0;
	return NULL;
}

static struct op_error *parse_count(struct op_event_spec *spec, const char *text)
{
	if (!*text || (strcasecmp(spec->name, "TIMER") == 0 && strcmp(text, "0") == 0))
		return NULL;
	if (op_parse_u64(text, 0, &spec->count) && spec->count && spec->count <= MOST_COUNT)
		return NULL;
	struct op_error *err = op_error_new(EINVAL, "the count cannot be \"%s\"", text);
	if (isalpha((uint8_t)*text)) // As in perf's cycles:u, or a mask with no count before it.
		return err;
	return op_error_advise(err,
			       "Give the events between samples, from 1 to %" PRIu64
			       ", or leave the count out.",
			       MOST_COUNT);
}

static struct op_error *parse_mask(struct op_event_spec *spec, const char *text)
{
	uint64_t number;
	// Some masks have names such as 4K_TLB_RELOAD.
	if (!isdigit((uint8_t)*text) || !op_parse_u64(text, 0, &number))
		return parse_word("unit mask", text, spec->mask);
	snprintf(spec->mask, sizeof(spec->mask), "%" PRIu64, number);
	return NULL;
}

static struct op_error *parse_mode(const char *mode, const char *text, bool *ret)
{
	*ret = strcmp(text, "0") != 0;
	if (*ret && *text && strcmp(text, "1") != 0)
		return op_error_new(EINVAL, "the %s field is \"%s\", not 0 or 1", mode, text);
	return NULL;
}

static struct op_error *parse_spec(const char *text, bool lacks_count, struct op_event_spec *spec)
{
	OP_AUTO_FREE char *copy = strdup(text);
	OP_TRY_ALLOC(copy);
	char *rest = copy;
	const char *fields[FIELDS];
	for (enum field i = 0; i < FIELDS; i++)
		fields[i] = rest && !(i == COUNT && lacks_count) ? op_trim(strsep(&rest, ":")) : "";
	if (rest)
		return op_error_new(EINVAL, "it has more than %d fields", FIELDS - lacks_count);
	if (!*fields[NAME])
		return op_error_new(EINVAL, "it has no name");

	*spec = (struct op_event_spec){ .has_modes = *fields[KERNEL] || *fields[USER] };
	OP_TRY(parse_word("name", fields[NAME], spec->name));
	OP_TRY(parse_count(spec, fields[COUNT]));
	OP_TRY(parse_mask(spec, fields[MASK]));
	OP_TRY(parse_mode("kernel", fields[KERNEL], &spec->kernel));
	OP_TRY(parse_mode("user", fields[USER], &spec->user));
	if (!spec->kernel && !spec->user)
		return op_error_advise(
			op_error_new(EINVAL, "it counts in neither kernel nor user mode"),
			"Set one of the last two fields to 1.");
	return NULL;
}

static bool repeats(const struct op_event_spec *a, const struct op_event_spec *b)
{
	if (a->count != b->count || a->kernel != b->kernel || a->user != b->user)
		return false;
	if (!op_is_default_mask(a->mask) || !op_is_default_mask(b->mask))
		return strcasecmp(a->name, b->name) == 0 && strcasecmp(a->mask, b->mask) == 0;
	return strcasecmp(a->name, b->name) == 0 ||
	       (op_meaning_of(a->name) && op_meaning_of(a->name) == op_meaning_of(b->name));
}

static struct op_error *add_spec(struct op_event_specs *specs, const char *text)
{
	if (specs->count == OP_MAX_EVENTS)
		return op_error_advise(
			op_error_new(E2BIG, "there are more than %d events", OP_MAX_EVENTS),
			"Record the rest in another run.");
	struct op_event_spec spec = { 0 };
	OP_TRY(parse_spec(text, specs->lack_count, &spec));
	for (size_t i = 0; i < specs->count; i++)
		if (repeats(&specs->items[i], &spec))
			return op_error_advise(op_error_new(EINVAL, "it repeats the event %s",
							    specs->items[i].name),
					       "Give each event once.");
	specs->items[specs->count++] = spec;
	return NULL;
}

bool op_event_list_split(struct op_strings *items, const char *list)
{
	OP_SCOPED(op_buffer) escaped = { 0 };
	bool is_inside = false;
	for (const char *at = list; *at; at++) {
		is_inside = is_between_slashes(at, is_inside);
		if (is_inside && *at == ',' && at[-1] != '\\')
			op_buffer_add(&escaped, "\\", 1);
		op_buffer_add(&escaped, at, 1);
	}
	return !escaped.failed && op_strings_split(items, op_buffer_text(&escaped));
}

struct op_error *op_event_specs_add(struct op_event_specs *specs, const char *list)
{
	OP_SCOPED(op_strings) texts = { 0 };
	OP_TRY_ALLOC(op_event_list_split(&texts, list));
	if (!texts.list.count)
		return op_error_advise(op_error_new(EINVAL, "the event is empty"), "%s",
				       form_of(specs));
	OP_VECTOR_FOR_EACH(text, &texts.list)
		if (strcasecmp(*text, "default") != 0)
			OP_TRY(op_error_advise(
				op_error_within(add_spec(specs, *text), "bad event %.200s", *text),
				"%s", form_of(specs)));
	return NULL;
}

void op_event_spec_format(const struct op_event_spec *spec, struct op_buffer *out)
{
	op_buffer_printf(out, "%s:", spec->name);
	if (spec->count)
		op_buffer_printf(out, "%" PRIu64, spec->count);
	op_buffer_printf(out, ":%s:%d:%d", *spec->mask ? spec->mask : "0", spec->kernel,
			 spec->user);
}
