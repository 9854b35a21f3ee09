#include "daemon/source/perf_data/kernel.h"

#include "daemon/source/perf_data/binaries.h"

struct symbols_name {
	char text[2 * OP_BUILD_ID_MAX + 16];
};

// Symbols are kept by offset, so one build has the same in every boot.
static struct symbols_name symbols_name_of(const struct op_build_id *id)
{
	struct symbols_name name;
	snprintf(name.text, sizeof(name.text), "kallsyms-%s", op_build_id_text(id).hex);
	return name;
}

void op_perf_kernel_release(struct op_perf_kernel *kernel)
{
	op_buffer_release(&kernel->symbols);
	op_modules_release(&kernel->loaded);
}

// Leaves the kernel as it is if the list at `path` is of no use.
static struct op_error *read_symbols(struct op_perf_kernel *kernel,
				     const struct op_perf_survey *survey, const char *path)
{
	struct op_kallsyms list = { .path = path };
	uint64_t listed_address = op_kallsyms_find(list, survey->kernel_symbol);
	if (!listed_address)
		return NULL;
	list.slide = survey->kernel_symbol_address - listed_address;
	OP_SCOPED(op_bpf_functions) bpf = { 0 }; // The file has those of its own time.
	struct op_kernel_layout layout;
	OP_TRY(op_kallsyms_survey(list, &layout, &bpf, &kernel->symbols));
	if (kernel->symbols.size)
		kernel->layout = layout;
	return NULL;
}

static const char *why_nameless(const struct op_perf_survey *survey, bool is_running)
{
	if (!survey->kernel_symbol_address)
		return "the kernel's addresses were hidden from perf; record as root";
	if (!survey->kernel_build_id.size)
		return "the file has no build id, as after -z, a pipe or a cut, and nothing else "
		       "shows that it is of the running kernel; record with --buildid-mmap";
	return is_running ? "the kernel's addresses are hidden from this user; import as root" :
			    "the running kernel is another, and perf's cache in ~/.debug lacks the "
			    "recorded one; run `perf archive` where it was recorded, and unpack "
			    "that there";
}

struct op_error *op_perf_kernel_open(struct op_perf_kernel *kernel,
				     const struct op_perf_survey *survey, bool is_of_this_boot,
				     const struct op_notices *notices)
{
	if (!survey->has_kernel_samples)
		return NULL;
	kernel->build_id = survey->kernel_build_id;
	struct op_build_id running = op_live_kernel_build_id();
	if (!kernel->build_id.size && is_of_this_boot && survey->kernel_symbol_address &&
	    op_kallsyms_find(OP_LIVE_KALLSYMS, survey->kernel_symbol) ==
		    survey->kernel_symbol_address)
		kernel->build_id = running;
	bool is_running = op_perf_is_build(&kernel->build_id, &running);
	if (is_running && survey->kernel_symbol_address) {
		OP_TRY(read_symbols(kernel, survey, OP_LIVE_KALLSYMS.path));
		OP_TRY(op_live_modules(&kernel->loaded, &(struct op_modules){ 0 }));
	}
	OP_AUTO_FREE char *cached = op_perf_cached_path(&kernel->build_id, "kallsyms");
	if (cached && survey->kernel_symbol_address && !kernel->symbols.size)
		OP_TRY(read_symbols(kernel, survey, cached));
	if (!kernel->symbols.size)
		op_notify(notices, "warning: kernel samples will have no names: %s",
			  why_nameless(survey, is_running));
	return NULL;
}

struct op_error *op_perf_give_kernel(const struct op_perf_kernel *kernel, struct op_sink *sink)
{
	struct symbols_name name = symbols_name_of(&kernel->build_id);
	struct op_record record = { .type = OP_RECORD_MAPPING };
	record.mapping = (struct op_mapping){ .kind = OP_IMAGE_KERNEL,
					      .end = UINT64_MAX,
					      .path = OP_NAMELESS_KERNEL_IMAGE,
					      .build_id = kernel->build_id };
	if (kernel->symbols.size) {
		record.mapping.start = kernel->layout.text.start;
		record.mapping.end = kernel->layout.text.end;
		record.mapping.path = OP_KALLSYMS_IMAGE;
		record.mapping.symbols_name = name.text;
		record.mapping.symbols = op_buffer_text(&kernel->symbols);
	}
	return sink->take(sink, &record);
}

// perf gives the path of its file, or its name in brackets. Ours is "/name".
static void name_module(const char *perfs_name, char *path, size_t size)
{
	const char *name = *perfs_name == '[' ? perfs_name + 1 : op_base_name(perfs_name);
	snprintf(path, size, "/%.*s", (int)strcspn(name, "./]"), name);
	for (char *dash = path; (dash = strchr(dash, '-'));)
		*dash = '_';
}

// Other modules are named from their files, which the recorder keeps.
static void read_if_loaded(const struct op_perf_kernel *kernel, const struct op_mapping *module,
			   struct op_buffer *symbols)
{
	OP_VECTOR_FOR_EACH(loaded, &kernel->loaded) {
		if (!op_perf_is_build(&module->build_id, &loaded->build_id))
			continue;
		struct op_mapping now = *module;
		now.start = loaded->range.start;
		now.end = loaded->range.end;
		now.build_id = loaded->build_id;
		OP_AUTO(op_error) *err = op_live_read_symbols(&now, symbols);
		if (err)
			op_buffer_release(symbols);
		return;
	}
}

struct op_error *op_perf_give_module(const struct op_perf_kernel *kernel,
				     const struct op_mapping *mapping, struct op_sink *sink)
{
	// These are parts of the kernel, which perf lists apart.
	if (op_starts_with(mapping->path, "__entry_") ||
	    op_starts_with(mapping->path, "[__builtin"))
		return NULL;
	char path[80];
	name_module(mapping->path, path, sizeof(path));
	struct op_record record = { .type = OP_RECORD_MAPPING };
	record.mapping = (struct op_mapping){ .kind = OP_IMAGE_MODULE,
					      .start = mapping->start,
					      .end = mapping->end,
					      .path = path,
					      .build_id = mapping->build_id };
	OP_SCOPED(op_buffer) symbols = { 0 };
	read_if_loaded(kernel, &record.mapping, &symbols);
	OP_TRY_ALLOC(!symbols.failed);
	struct symbols_name name = symbols_name_of(&mapping->build_id);
	record.mapping.symbols_name = symbols.size ? name.text : "";
	record.mapping.symbols = symbols.size ? op_buffer_text(&symbols) : NULL;
	return sink->take(sink, &record);
}
