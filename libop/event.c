#include "libop/event.h"

#include <inttypes.h>
#include <strings.h>

#include "libutil/clock.h"
#include "libutil/text.h"

#define SPEC_FORM                                                                                  \
	"An event is name[:count[:unitmask[:kernel[:user]]]], as in " OP_TIMER_NAME ":500000:0:1:" \
	"1."
#define SPEC_FIELDS 5
#define MOST_COUNT (UINT64_C(1) << 48)

static const struct {
	const char *name;
	enum op_event_kind kind;
} event_names[] = {
#define OP_EVENT_NAME(name, kind) { name, kind },
#include "events/names.def"
#undef OP_EVENT_NAME
};

enum op_event_kind op_event_kind_of(const char *name)
{
	for (size_t i = 0; i < OP_COUNT(event_names); i++)
		if (strcasecmp(event_names[i].name, name) == 0)
			return event_names[i].kind;
	return OP_EVENT_UNKNOWN;
}

const char *op_event_description(enum op_event_kind kind)
{
	return kind == OP_EVENT_TIMER ? "Nanoseconds on a CPU, by the kernel's timer" :
					"CPU cycles outside of halt state";
}

uint64_t op_event_least_count(enum op_event_kind kind)
{
	// The kernel silently stretches a shorter timer. 3000 is the original's least for cycles.
	return kind == OP_EVENT_TIMER ? 10 * OP_MICROSECOND : 3000;
}

static struct op_error *parse_count(struct op_event_spec *spec, const char *text)
{
	if (!*text || (strcasecmp(spec->name, "TIMER") == 0 && strcmp(text, "0") == 0))
		return NULL;
	uint64_t least = op_event_least_count(spec->kind);
	if (op_parse_u64(text, 0, &spec->count) && spec->count >= least &&
	    spec->count <= MOST_COUNT)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "the count cannot be \"%s\"", text),
			       "Give the %s between samples, from %" PRIu64 " to %" PRIu64
			       ", or leave the count out.",
			       spec->kind == OP_EVENT_TIMER ? "nanoseconds" : "cycles", least,
			       MOST_COUNT);
}

static struct op_error *parse_unit_mask(struct op_event_spec *spec, const char *text)
{
	bool cycles = spec->kind == OP_EVENT_CYCLES;
	if (!*text ||
	    (cycles && (strcasecmp(text, "thread") == 0 || strcasecmp(text, "thread_p") == 0)))
		return NULL;
	// The Pentium 4's cycle event had the mask 1, and scripts still carry it.
	if (op_parse_u64(text, 0, &spec->unit_mask) && spec->unit_mask <= cycles)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "%s has no unit mask \"%s\"", spec->name, text),
			       "Use the mask 0.");
}

static struct op_error *parse_mode(const char *mode, const char *text, bool *ret)
{
	*ret = strcmp(text, "0") != 0;
	if (*ret && *text && strcmp(text, "1") != 0)
		return op_error_new(EINVAL, "the %s field is \"%s\", not 0 or 1", mode, text);
	return NULL;
}

static struct op_error *parse_spec(const char *text, struct op_event_spec *spec)
{
	OP_AUTO_FREE char *copy = strdup(text);
	OP_TRY_ALLOC(copy);
	char *rest = copy;
	const char *fields[SPEC_FIELDS];
	for (size_t i = 0; i < SPEC_FIELDS; i++)
		fields[i] = rest ? op_trim(strsep(&rest, ":")) : "";
	if (rest)
		return op_error_new(EINVAL, "it has more than %d fields", SPEC_FIELDS);

	*spec = (struct op_event_spec){ .kind = op_event_kind_of(fields[0]) };
	if (spec->kind == OP_EVENT_UNKNOWN)
		return op_error_advise(
			op_error_new(EINVAL, "there is no event named \"%s\"", fields[0]),
			"Use " OP_TIMER_NAME " or " OP_CYCLES_NAME
			"; `opcontrol --list-events` describes them.");
	snprintf(spec->name, sizeof(spec->name), "%s", fields[0]);
	OP_TRY(parse_count(spec, fields[1]));
	OP_TRY(parse_unit_mask(spec, fields[2]));
	OP_TRY(parse_mode("kernel", fields[3], &spec->kernel));
	OP_TRY(parse_mode("user", fields[4], &spec->user));
	if (!spec->kernel && !spec->user)
		return op_error_advise(
			op_error_new(EINVAL, "it counts in neither kernel nor user mode"),
			"Set one of the last two fields to 1.");
	return NULL;
}

static struct op_error *add_spec(struct op_event_specs *specs, const char *text)
{
	if (specs->count == OP_MAX_EVENTS)
		return op_error_advise(
			op_error_new(E2BIG, "there are more than %d events", OP_MAX_EVENTS),
			"Record the rest in another run.");
	struct op_event_spec spec = { 0 };
	OP_TRY(parse_spec(text, &spec));
	for (const struct op_event_spec *other = specs->items; other < specs->items + specs->count;
	     other++)
		if (other->kind == spec.kind && other->count == spec.count &&
		    other->kernel == spec.kernel && other->user == spec.user)
			return op_error_advise(
				op_error_new(EINVAL, "it repeats the event %s", other->name),
				"Give each event once.");
	specs->items[specs->count++] = spec;
	return NULL;
}

struct op_error *op_event_specs_add(struct op_event_specs *specs, const char *list)
{
	OP_SCOPED(op_strings) texts = { 0 };
	OP_TRY_ALLOC(op_strings_split(&texts, list));
	if (!texts.list.count)
		return op_error_advise(op_error_new(EINVAL, "the event is empty"), SPEC_FORM);
	OP_VECTOR_FOR_EACH(text, &texts.list)
		if (strcasecmp(*text, "default") != 0)
			OP_TRY(op_error_advise(
				op_error_within(add_spec(specs, *text), "bad event %s", *text),
				SPEC_FORM));
	return NULL;
}

void op_event_spec_format(const struct op_event_spec *spec, struct op_buffer *out)
{
	op_buffer_printf(out, "%s:", spec->name);
	if (spec->count)
		op_buffer_printf(out, "%" PRIu64, spec->count);
	op_buffer_printf(out, ":%" PRIu64 ":%d:%d", spec->unit_mask, spec->kernel, spec->user);
}

void op_event_format(const struct op_event *event, struct op_buffer *out)
{
	op_buffer_printf(out, "%s:%" PRIu64 ":%" PRIu64 ":%d:%d", event->name, event->count,
			 event->unit_mask, event->kernel, event->user);
}

bool op_event_same(const struct op_event *a, const struct op_event *b)
{
	bool same_count = a->count_is_default == b->count_is_default &&
			  (a->count_is_default || a->count == b->count);
	return strcasecmp(a->name, b->name) == 0 && same_count && a->unit_mask == b->unit_mask &&
	       a->kernel == b->kernel && a->user == b->user;
}

bool op_event_answers_to(const struct op_event *event, const char *name)
{
	enum op_event_kind kind = op_event_kind_of(name);
	if (kind == OP_EVENT_UNKNOWN)
		return strcasecmp(event->name, name) == 0;
	return kind == event->kind || kind == op_event_kind_of(event->stands_in_for);
}
