#include "daemon/source/live_kernel.h"

#include <inttypes.h>

#include "libop/vmlinux.h"
#include "libutil/file.h"

struct op_build_id op_live_build_id(const char *notes_path)
{
	OP_SCOPED(op_buffer) notes = { 0 };
	op_error_free(op_read_file(AT_FDCWD, notes_path, OP_MIB, &notes));
	return op_build_id_in_notes(notes.data, notes.size);
}

struct op_build_id op_live_kernel_build_id(void)
{
	return op_live_build_id("/sys/kernel/notes");
}

struct op_error *op_live_kernel_open(struct op_live_kernel *kernel,
				     const struct op_settings *settings,
				     const struct op_recording *recording,
				     const struct op_notices *notices)
{
	bool samples_kernel = false;
	for (size_t i = 0; i < recording->events.count; i++)
		samples_kernel |= recording->events.items[i].kernel;
	if (!samples_kernel)
		return NULL;
	kernel->build_id = op_live_kernel_build_id();
	snprintf(kernel->boot_id, sizeof(kernel->boot_id), "%s", recording->host.boot_id);
	OP_TRY(op_kallsyms_survey(OP_LIVE_KALLSYMS, &kernel->layout, &kernel->bpf,
				  &kernel->symbols));
	kernel->has_symbols = kernel->layout.text.end;
	// The kernel's own word comes first: a range from vmlinux is wrong under KASLR.
	if (!kernel->has_symbols)
		kernel->layout.text =
			(struct op_address_range){ settings->kernel_start, settings->kernel_end };

	if (!kernel->layout.text.end)
		op_notify(notices, "kernel addresses are hidden: kernel samples will have no "
				   "names; run as root, with kernel.kptr_restrict below 2");
	else if (settings->vmlinux)
		op_notify_error(notices, op_vmlinux_check(settings->vmlinux, &kernel->build_id,
							  recording->host.kernel_release));
	return NULL;
}

void op_live_kernel_release(struct op_live_kernel *kernel)
{
	op_bpf_functions_release(&kernel->bpf);
	op_buffer_release(&kernel->symbols);
}

struct op_error *op_give_kernel(struct op_live_kernel *kernel, struct op_sink *sink)
{
	char symbols_name[64];
	snprintf(symbols_name, sizeof(symbols_name), "kallsyms-%s", kernel->boot_id);
	bool is_placed = kernel->layout.text.end;
	struct op_record record = { .type = OP_RECORD_MAPPING };
	record.mapping = (struct op_mapping){
		.kind = OP_IMAGE_KERNEL,
		.start = kernel->layout.text.start,
		.end = is_placed ? kernel->layout.text.end : UINT64_MAX,
		.path = kernel->has_symbols ? OP_KALLSYMS_IMAGE : OP_NAMELESS_KERNEL_IMAGE,
		.symbols_name = kernel->has_symbols ? symbols_name :
				is_placed	    ? "" :
						      NULL,
		.ready_symbols = &kernel->symbols,
		.build_id = kernel->build_id,
	};
	return sink->take(sink, &record);
}

static uint64_t version_of_symbols(const struct op_module_code *code)
{
	if (code->symbols)
		return op_hash_string(code->symbols);
	return code->build_id.size ?
		       op_hash_bytes(code->build_id.bytes, code->build_id.size) + code->is_init :
		       op_now(CLOCK_MONOTONIC);
}

struct op_error *op_give_module(const struct op_live_kernel *kernel,
				const struct op_module_code *code, struct op_sink *sink)
{
	char path[80], symbols_name[160];
	snprintf(path, sizeof(path), "/%s", code->name);
	snprintf(symbols_name, sizeof(symbols_name), "kallsyms-%s-%s-%" PRIx64, kernel->boot_id,
		 op_base_name(code->name), version_of_symbols(code));
	struct op_record record = { .type = OP_RECORD_MAPPING };
	record.mapping = (struct op_mapping){
		.kind = OP_IMAGE_MODULE,
		.start = code->range.start,
		.end = code->range.end,
		.offset = code->is_init ? OP_MODULE_INIT_OFFSET : 0,
		.path = path,
		.cookie = code->cookie,
		.symbols_name = symbols_name,
		.symbols = code->symbols,
		.build_id = code->build_id,
	};
	return sink->take(sink, &record);
}
