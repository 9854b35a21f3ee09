#include "libop/events/names.h"

#include <linux/perf_event.h>
#include <string.h>

#define IS_CLOCK(id)                                      \
	(PERF_COUNT_SW_##id == PERF_COUNT_SW_CPU_CLOCK || \
	 PERF_COUNT_SW_##id == PERF_COUNT_SW_TASK_CLOCK)
#define ENTRY(names, type, config, kind, is_kernel_only, rate, text) \
	{ names, PERF_TYPE_##type, config, kind, is_kernel_only, (rate) / 1000.0, text },
#define CACHE_ENTRY(name, cache, op, result, rate, text)                       \
	ENTRY(name, HW_CACHE,                                                  \
	      PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
		      PERF_COUNT_HW_CACHE_RESULT_##result << 16,               \
	      OP_EVENT_OTHER, false, rate, text)

#define OP_SOFTWARE(names, id, rate, text)         \
	ENTRY(names, SOFTWARE, PERF_COUNT_SW_##id, \
	      IS_CLOCK(id) ? OP_EVENT_TIMER : OP_EVENT_SOFTWARE, false, rate, text)
#define OP_IN_KERNEL(names, id, rate, text) \
	ENTRY(names, SOFTWARE, PERF_COUNT_SW_##id, OP_EVENT_SOFTWARE, true, rate, text)
#define OP_HARDWARE(names, id, rate, text)                                                       \
	ENTRY(names, HARDWARE, PERF_COUNT_HW_##id,                                               \
	      PERF_COUNT_HW_##id == PERF_COUNT_HW_CPU_CYCLES ? OP_EVENT_CYCLES : OP_EVENT_OTHER, \
	      false, rate, text)
#define OP_CACHE(prefix, cache, accesses, misses, text)                                           \
	CACHE_ENTRY(prefix "-loads", cache, READ, ACCESS, accesses, "Reads of " text)             \
	CACHE_ENTRY(prefix "-load-misses", cache, READ, MISS, misses, "Reads that missed " text)  \
	CACHE_ENTRY(prefix "-stores", cache, WRITE, ACCESS, accesses, "Writes to " text)          \
	CACHE_ENTRY(prefix "-store-misses", cache, WRITE, MISS, misses,                           \
		    "Writes that missed " text)                                                   \
	CACHE_ENTRY(prefix "-prefetches", cache, PREFETCH, ACCESS, misses, "Prefetches of " text) \
	CACHE_ENTRY(prefix "-prefetch-misses", cache, PREFETCH, MISS, misses,                     \
		    "Prefetches that missed " text)

static const struct op_portable portables[] = {
#include "events/portable.def"
};

static const struct op_original_event_name originals[] = {
#define OP_ORIGINAL(...) { __VA_ARGS__ },
#include "events/original_names.def"
};

bool op_next_word(const char **list, struct op_word *ret)
{
	int length = (int)strcspn(*list, " ");
	snprintf(ret->text, sizeof(ret->text), "%.*s", length, *list);
	*list += length + ((*list)[length] == ' ');
	return length;
}

struct op_word op_portable_name(const struct op_portable *portable)
{
	const char *names = portable->kind == OP_EVENT_CYCLES ? OP_CYCLES_NAME : portable->names;
	struct op_word word;
	op_next_word(&names, &word);
	return word;
}

bool op_has_word(const char *list, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = list; length && (at = strcasestr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return !strchr(word, ' ');
	return false;
}

const struct op_portable *op_portable_at(size_t index)
{
	return index < OP_COUNT(portables) ? &portables[index] : NULL;
}

const struct op_portable *op_portable_named(const char *name)
{
	for (size_t i = 0; i < OP_COUNT(portables); i++)
		if (op_has_word(portables[i].names, name))
			return &portables[i];
	return NULL;
}

const struct op_portable *op_portable_numbered(uint32_t type, uint64_t config)
{
	for (size_t i = 0; i < OP_COUNT(portables); i++)
		if (portables[i].type == type && portables[i].config == config)
			return &portables[i];
	return NULL;
}

const struct op_original_event_name *op_original_event_name_at(size_t index)
{
	return index < OP_COUNT(originals) ? &originals[index] : NULL;
}

const struct op_original_event_name *op_original_event_named(const char *name)
{
	for (size_t i = 0; i < OP_COUNT(originals); i++)
		if (op_has_word(originals[i].names, name))
			return &originals[i];
	return NULL;
}

static const struct op_portable *find_meaning(const char *name, bool may_be_near)
{
	const struct op_portable *meaning = op_portable_named(name);
	const struct op_original_event_name *original = op_original_event_named(name);
	const char *successors = original ? original->successors : "";
	for (struct op_word word; !meaning && op_next_word(&successors, &word);)
		meaning =
			op_portable_named(word.text + (may_be_near && *word.text == OP_NEAR_MARK));
	return meaning;
}

const struct op_portable *op_meaning_of(const char *name)
{
	return find_meaning(name, false);
}

const struct op_portable *op_nearest_meaning_of(const char *name)
{
	return find_meaning(name, true);
}
