#include "daemon/source/kallsyms.h"

#include <inttypes.h>

#include "libdb/layout.h"
#include "libutil/text.h"

// More than any kernel's text. The true end is in the stored symbols, where reports find it.
#define TEXT_LIMIT (128 * OP_MIB)
#define X86_64_MODULES_START UINT64_C(0xffffffffc0000000)
#define MODULE_PAGE UINT64_C(4096)

struct symbol_reader {
	FILE *file;
	char *line;
	size_t capacity;

	uint64_t address;
	char type;
	const char *name, *module; // The module is "" for the kernel itself.
};

static struct symbol_reader symbol_reader_open(void)
{
	return (struct symbol_reader){ .file = fopen("/proc/kallsyms", "re") };
}

static void symbol_reader_release(struct symbol_reader *reader)
{
	op_drop_file(&reader->file);
	free(reader->line);
}

// address type name[\t[module]]
static bool next_symbol(struct symbol_reader *reader)
{
	if (!reader->file || getline(&reader->line, &reader->capacity, reader->file) < 0)
		return false;
	char *rest;
	reader->address = strtoull(reader->line, &rest, 16);
	if (strnlen(rest, 3) < 3)
		return false;
	reader->type = rest[1];
	rest += 3;
	reader->name = strsep(&rest, "\t\n");
	rest += rest && *rest == '[';
	reader->module = rest ? strsep(&rest, "]\n") : "";
	return true;
}

struct op_kernel_layout op_kallsyms_layout(enum op_layout_detail detail)
{
	struct op_kernel_layout layout = { 0 };
	const struct {
		const char *name;
		uint64_t *address;
	} wanted[] = {
		{ "_stext", &layout.text.start },
		{ "__entry_text_start", &layout.entry.start },
		{ "__entry_text_end", &layout.entry.end },
		{ "__irqentry_text_start", &layout.hard_interrupts.start },
		{ "__irqentry_text_end", &layout.hard_interrupts.end },
		{ "__softirqentry_text_start", &layout.soft_interrupts.start },
		{ "__softirqentry_text_end", &layout.soft_interrupts.end },
	};
	const size_t counts[] = { [OP_LAYOUT_TEXT] = 1,
				  [OP_LAYOUT_ENTRY] = 3,
				  [OP_LAYOUT_INTERRUPTS] = OP_COUNT(wanted) };
	size_t count = counts[detail], found = 0;
	OP_SCOPED(symbol_reader) reader = symbol_reader_open();
	while (found < count && next_symbol(&reader)) {
		for (size_t i = 0; i < count && reader.name[0] == '_'; i++) {
			if (strcmp(reader.name, wanted[i].name) == 0) {
				*wanted[i].address = reader.address;
				found++;
			}
		}
	}
	layout.text.end = layout.text.start ? layout.text.start + TEXT_LIMIT : 0;
#ifdef __x86_64__
	// KASLR may put the text just below the modules.
	layout.text.end = OP_MIN(layout.text.end, X86_64_MODULES_START);
#endif
	return layout;
}

static bool is_function(const struct symbol_reader *reader)
{
	const char *name = reader->name;
	// The rest are padding before functions, and the linker's marks.
	return strchr("tTwW", reader->type) && name[0] != '$' && !op_starts_with(name, "__pfx_") &&
	       !op_ends_with(name, "_text_start") && !op_ends_with(name, "_text_end");
}

// The linker's stubs follow a module's exit function, and would be counted toward it.
static bool ends_code(const char *name)
{
	return strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0 ||
	       strcmp(name, "cleanup_module") == 0;
}

struct op_error *op_kallsyms_extract(const struct op_mapping *mapping, struct op_buffer *out)
{
	const char *module = mapping->kind == OP_IMAGE_MODULE ? op_base_name(mapping->path) : "";
	uint64_t last = 0;
	OP_SCOPED(symbol_reader) reader = symbol_reader_open();
	while (next_symbol(&reader)) {
		if (reader.address < mapping->start || reader.address >= mapping->end ||
		    strcmp(reader.module, module) != 0 || !is_function(&reader))
			continue;
		uint64_t offset = reader.address - mapping->start;
		if (ends_code(reader.name))
			op_buffer_printf(out, "%" PRIx64 " -\n", offset);
		else
			op_buffer_printf(out, "%" PRIx64 " %c %s\n", offset, reader.type,
					 reader.name);
		last = OP_MAX(last, offset);
	}
	if (!out->size)
		return op_error_new(ENODATA, "/proc/kallsyms does not list it");
	// Nothing tells where a module's last function ends, but its code ends with a page.
	if (*module)
		op_buffer_printf(out, "%" PRIx64 " -\n", (last / MODULE_PAGE + 1) * MODULE_PAGE);
	op_buffer_printf(out, OP_SYMBOLS_END);
	return NULL;
}
