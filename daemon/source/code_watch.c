#include "daemon/source/code_watch.h"

#include <fcntl.h>

#include "daemon/source/live_bpf.h"

// Unnamed code, such as a seccomp filter, can be sampled all the time.
#define LEAST_READING_INTERVAL (200 * OP_MILLISECOND)
// What a module causes that comes and goes between two readings.
#define UEVENTS_OF_A_VISIT 2

void op_code_watch_init(struct op_code_watch *watch, struct op_live_kernel *kernel)
{
	*watch = (struct op_code_watch){ .kernel = kernel, .uevents = -1 };
}

void op_code_watch_release(struct op_code_watch *watch)
{
	op_close(&watch->uevents);
	op_modules_release(&watch->modules);
}

static uint64_t count_uevents(const struct op_code_watch *watch)
{
	char text[32] = "";
	return pread(watch->uevents, text, sizeof(text) - 1, 0) > 0 ? strtoull(text, NULL, 10) : 0;
}

// BPF comes last, as a module's range may reach over it.
static struct op_error *give_all(const struct op_code_watch *watch,
				 const struct op_modules *modules, struct op_sink *sink)
{
	OP_TRY(op_give_kernel(watch->kernel, sink));
	OP_TRY(op_give_modules(watch->kernel, modules, sink));
	return op_give_bpf(&watch->kernel->bpf, sink);
}

struct op_error *op_code_watch_start(struct op_code_watch *watch, struct op_sink *sink)
{
	if (watch->kernel->has_symbols) {
		watch->uevents = open("/sys/kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC);
		watch->uevent_count = count_uevents(watch);
		OP_TRY(op_live_modules(&watch->modules, &(struct op_modules){ 0 }));
		OP_TRY(op_live_bpf(&watch->kernel->bpf, UINT64_MAX));
	}
	return give_all(watch, &watch->modules, sink);
}

static const struct op_module *same_load_in(const struct op_modules *modules,
					    const struct op_module *module)
{
	OP_VECTOR_FOR_EACH(other, modules)
		if (other->range.start == module->range.start &&
		    other->instance == module->instance && strcmp(other->name, module->name) == 0)
			return other;
	return NULL;
}

static bool overlap(struct op_address_range a, struct op_address_range b)
{
	return a.start < b.end && b.start < a.end;
}

// Whether one of `modules` that is not among `others` has held any of these addresses.
static bool is_contested(struct op_address_range range, const struct op_modules *modules,
			 const struct op_modules *others)
{
	OP_VECTOR_FOR_EACH(module, modules) {
		const struct op_module *twin = same_load_in(others, module);
		if ((!twin && overlap(range, module->range)) ||
		    ((!twin || !twin->init.end) && overlap(range, module->init)))
			return true;
	}
	return false;
}

// How many loads and unloads lie between `from` and `to`, counting those on the side of `from`.
static uint64_t count_changes(const struct op_modules *from, const struct op_modules *to)
{
	uint64_t count = 0;
	OP_VECTOR_FOR_EACH(module, from) {
		const struct op_module *twin = same_load_in(to, module);
		count += !twin || (module->init.end && !twin->init.end);
	}
	return count;
}

// Add those of `side` that cannot have shared their addresses in between.
static bool add_certain(struct op_modules *certain, const struct op_modules *side,
			const struct op_modules *other_side, bool had_visitor)
{
	OP_VECTOR_FOR_EACH(module, side) {
		const struct op_module *twin = same_load_in(other_side, module);
		struct op_module added = *module;
		if ((!twin || !twin->init.end) &&
		    (had_visitor || is_contested(module->init, other_side, side)))
			added.init = (struct op_address_range){ 0 };
		bool is_doubtful =
			!twin && (had_visitor || is_contested(module->range, other_side, side));
		if (!is_doubtful && !op_modules_push(certain, added))
			return false;
	}
	return true;
}

static struct op_error *read_again(struct op_code_watch *watch, uint64_t uevent_count,
				   struct op_sink *sink)
{
	OP_SCOPED(op_modules) before = watch->modules;
	OP_SCOPED(op_modules) certain = { 0 };
	struct op_modules *after = &watch->modules;
	*after = (struct op_modules){ 0 };
	OP_TRY(op_live_modules(
		after, uevent_count == watch->uevent_count ? &before : &(struct op_modules){ 0 }));
	watch->read_at = op_now(CLOCK_MONOTONIC) - watch->clock_offset;
	uint64_t uevents = uevent_count - watch->uevent_count,
		 changes = count_changes(&before, after) + count_changes(after, &before);
	watch->uevent_count = uevent_count;
	if (!changes)
		return NULL;
	// While the last doubt is open, samples may still come of modules that neither list has.
	bool had_visitor = watch->doubt_until || uevents >= changes + UEVENTS_OF_A_VISIT;
	OP_TRY_ALLOC(add_certain(&certain, &before, after, had_visitor) &&
		     add_certain(&certain, after, &before, had_visitor));
	watch->doubt_until = watch->read_at;
	return give_all(watch, &certain, sink);
}

struct op_error *op_code_watch_check(struct op_code_watch *watch, uint64_t time,
				     struct op_sink *sink)
{
	if (!watch->kernel->has_symbols)
		return NULL;
	if (watch->doubt_until && watch->drained_until >= watch->doubt_until) {
		watch->doubt_until = 0;
		OP_TRY(give_all(watch, &watch->modules, sink));
	}
	watch->drained_until = time;
	uint64_t count = count_uevents(watch);
	return count == watch->uevent_count ? NULL : read_again(watch, count, sink);
}

static bool is_known(const struct op_code_watch *watch, uint64_t address)
{
	if (op_range_holds(&watch->kernel->layout.text, address))
		return true;
	OP_VECTOR_FOR_EACH(function, &watch->kernel->bpf)
		if (op_range_holds(&function->range, address))
			return true;
	return false;
}

struct op_error *op_code_watch_prepare(struct op_code_watch *watch, const struct op_record *sample,
				       struct op_sink *sink)
{
	// A module's uevent comes only after its init function, which may run for long.
	if (!watch->kernel->has_symbols || sample->time < watch->read_at + LEAST_READING_INTERVAL ||
	    is_known(watch, sample->sample.address))
		return NULL;
	return read_again(watch, count_uevents(watch), sink);
}

struct op_error *op_code_watch_pass_bpf(struct op_code_watch *watch, const struct op_record *record,
					struct op_sink *sink)
{
	struct op_bpf_functions *functions = &watch->kernel->bpf;
	struct op_bpf_function function = { .range = { record->mapping.start,
						       record->mapping.end } };
	for (size_t i = functions->count; i-- > 0;)
		if (overlap(functions->items[i].range, function.range))
			functions->items[i] = functions->items[--functions->count];
	snprintf(function.name, sizeof(function.name), "%s", record->mapping.path);
	if (record->type == OP_RECORD_MAPPING)
		OP_TRY_ALLOC(op_bpf_functions_push(functions, function));
	return sink->take(sink, record);
}
