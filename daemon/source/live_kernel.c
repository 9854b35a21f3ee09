#include "daemon/source/live_kernel.h"

#include <inttypes.h>

#include "libutil/file.h"

#define LEAST_CHECK_INTERVAL (20 * OP_MILLISECOND)

static struct op_build_id read_build_id(const char *notes_path)
{
	OP_SCOPED(op_buffer) notes = { 0 };
	op_error_free(op_read_file(AT_FDCWD, notes_path, OP_MIB, &notes));
	return op_build_id_in_notes(notes.data, notes.size);
}

struct op_build_id op_live_kernel_build_id(void)
{
	return read_build_id("/sys/kernel/notes");
}

void op_live_kernel_init(struct op_live_kernel *kernel, const struct op_settings *settings,
			 const struct op_recording *recording)
{
	enum op_layout_detail detail = recording->callers ? OP_LAYOUT_ENTRY : OP_LAYOUT_TEXT;
	if (recording->scope == OP_SCOPE_SYSTEM)
		detail = OP_LAYOUT_INTERRUPTS;
	*kernel = (struct op_live_kernel){ .layout = op_kallsyms_layout(detail),
					   .build_id = op_live_kernel_build_id() };
	snprintf(kernel->boot_id, sizeof(kernel->boot_id), "%s", recording->host.boot_id);
	kernel->has_symbols = kernel->layout.text.end;
	// The kernel's own word comes first: a range from vmlinux is wrong under KASLR.
	if (!kernel->has_symbols)
		kernel->layout.text =
			(struct op_address_range){ settings->kernel_start, settings->kernel_end };
}

void op_live_kernel_release(struct op_live_kernel *kernel)
{
	op_modules_release(&kernel->modules);
}

static int compare_modules(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_module *)a)->range.start,
			  ((const struct op_module *)b)->range.start);
}

// name size users dependencies state address
static struct op_error *read_modules(struct op_modules *modules)
{
	OP_SCOPED(op_buffer) text = { 0 };
	op_error_free(op_read_file(AT_FDCWD, "/proc/modules", 16 * OP_MIB, &text));
	for (char *rest = text.size ? (char *)text.data : NULL; rest;) {
		char *line = strsep(&rest, "\n");
		const char *fields[6];
		for (size_t i = 0; i < OP_COUNT(fields); i++)
			fields[i] = line ? strsep(&line, " ") : "";
		struct op_module module = { .range.start = strtoull(fields[5], NULL, 16) };
		module.range.end = module.range.start + strtoull(fields[1], NULL, 10);
		snprintf(module.name, sizeof(module.name), "%s", fields[0]);
		if (module.range.start)
			OP_TRY_ALLOC(op_modules_push(modules, module));
	}
	// The size includes data, which since Linux 6.4 lies elsewhere. So later ones must win.
	op_modules_sort(modules, compare_modules);
	return NULL;
}

static struct op_error *give_module(const struct op_live_kernel *kernel,
				    const struct op_module *module, uint64_t time,
				    struct op_sink *sink)
{
	char path[128], symbols_name[256];
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	struct op_build_id build_id = read_build_id(path);
	snprintf(path, sizeof(path), "/%s", module->name);
	snprintf(symbols_name, sizeof(symbols_name), "kallsyms-%s-%s-%" PRIx64, kernel->boot_id,
		 module->name, build_id.size ? op_hash_bytes(build_id.bytes, build_id.size) : time);
	struct op_record record = { .type = OP_RECORD_MAPPING, .time = time };
	record.mapping = (struct op_mapping){
		.kind = OP_IMAGE_MODULE,
		.start = module->range.start,
		.end = module->range.end,
		.path = path,
		.symbols_name = symbols_name,
		.build_id = build_id,
	};
	return sink->take(sink, &record);
}

static struct op_error *give_kernel(const struct op_live_kernel *kernel, uint64_t time,
				    struct op_sink *sink)
{
	char symbols_name[64];
	snprintf(symbols_name, sizeof(symbols_name), "kallsyms-%s", kernel->boot_id);
	bool is_placed = kernel->layout.text.end;
	struct op_record record = { .type = OP_RECORD_MAPPING, .time = time };
	record.mapping = (struct op_mapping){
		.kind = OP_IMAGE_KERNEL,
		.start = kernel->layout.text.start,
		.end = is_placed ? kernel->layout.text.end : UINT64_MAX,
		.path = kernel->has_symbols ? OP_KALLSYMS_IMAGE : OP_NAMELESS_KERNEL_IMAGE,
		.symbols_name = kernel->has_symbols ? symbols_name :
				is_placed	    ? "" :
						      NULL,
		.build_id = kernel->build_id,
	};
	return sink->take(sink, &record);
}

struct op_error *op_live_kernel_refresh(struct op_live_kernel *kernel, uint64_t time,
					struct op_sink *sink)
{
	OP_SCOPED(op_modules) modules = { 0 };
	OP_TRY(read_modules(&modules));
	bool is_same = kernel->checked_at && modules.count == kernel->modules.count &&
		       (!modules.count || memcmp(modules.items, kernel->modules.items,
						 modules.count * sizeof(*modules.items)) == 0);
	kernel->checked_at = time;
	if (is_same)
		return NULL;
	op_modules_release(&kernel->modules);
	kernel->modules = modules;
	modules = (struct op_modules){ 0 };
	OP_TRY(give_kernel(kernel, time, sink));
	OP_VECTOR_FOR_EACH(module, &kernel->modules)
		OP_TRY(give_module(kernel, module, time, sink));
	return NULL;
}

struct op_error *op_live_kernel_notice(struct op_live_kernel *kernel, uint64_t address,
				       uint64_t time, struct op_sink *sink)
{
	if (!kernel->has_symbols || op_range_holds(&kernel->layout.text, address) ||
	    time < kernel->checked_at + LEAST_CHECK_INTERVAL)
		return NULL;
	// Even within a known module: another may have taken its place.
	return op_live_kernel_refresh(kernel, time, sink);
}

bool op_live_kernel_serves_interrupt(const struct op_live_kernel *kernel,
				     const struct op_chain *chain)
{
	for (size_t i = 0; i < chain->count; i++) {
		uint64_t address = op_chain_at(chain, i);
		if (op_range_holds(&kernel->layout.hard_interrupts, address) ||
		    op_range_holds(&kernel->layout.soft_interrupts, address))
			return true;
	}
	return false;
}

// It gives up at the interrupted instruction: the sampled one, or the one below an entry frame.
bool op_live_kernel_chain_is_broken(const struct op_live_kernel *kernel,
				    const struct op_chain *chain)
{
	const struct op_address_range *entry = &kernel->layout.entry;
	if (!entry->end || !chain->count ||
	    op_range_holds(entry, op_chain_at(chain, chain->count - 1)))
		return false;
	return chain->count == 1 || op_range_holds(entry, op_chain_at(chain, chain->count - 2));
}
