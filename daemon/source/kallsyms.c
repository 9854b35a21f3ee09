#include "daemon/source/kallsyms.h"

#include "libdb/layout.h"
#include "libop/kernel_names.h"

#define MODULE_PAGE UINT64_C(4096)

struct symbol_reader {
	FILE *file;
	char *buffer, *line;
	size_t capacity;
	uint64_t slide;

	uint64_t address;
	char type;
	const char *name, *module; // The module is "" for the kernel itself.
};

static struct symbol_reader symbol_reader_open(struct op_kallsyms list)
{
	struct symbol_reader reader = { .file = fopen(list.path, "re"),
					.buffer = malloc(BUFSIZ),
					.slide = list.slide };
	// /proc would be read 1 KB at a time.
	if (reader.file)
		setvbuf(reader.file, reader.buffer, _IOFBF, BUFSIZ);
	return reader;
}

static void symbol_reader_release(struct symbol_reader *reader)
{
	op_drop_file(&reader->file);
	free(reader->buffer);
	free(reader->line);
}

// address type name[\t[module]]
static bool next_symbol(struct symbol_reader *reader)
{
	if (!reader->file || getline(&reader->line, &reader->capacity, reader->file) < 0)
		return false;
	char *rest = reader->line;
	reader->address = op_take_hex(&rest) + reader->slide;
	if (strnlen(rest, 3) < 3)
		return false;
	reader->type = rest[1];
	rest += 3;
	*strchrnul(rest, '\n') = 0;
	reader->name = rest;
	rest = strchr(rest, '\t');
	if (rest)
		*rest++ = 0;
	rest += rest && *rest == '[';
	reader->module = rest ? strsep(&rest, "]") : "";
	return true;
}

static const struct {
	const char *start; // With a final underscore, it stands for all names that begin so.
	const char *end;   // NULL for a function, which ends at the next.
	enum op_landmark_kind kind;
} landmark_names[] = {
#ifdef __x86_64__
	// Its section for interrupts' entry code holds that of page faults and traps too.
	{ "asm_common_interrupt", NULL, OP_SERVES_HARDIRQ },
	{ "asm_spurious_interrupt", NULL, OP_SERVES_HARDIRQ },
	{ "asm_sysvec_", NULL, OP_SERVES_HARDIRQ },
	{ "irqentry_exit", NULL, OP_LEAVES_INTERRUPT },
	{ "irqentry_exit_to_user_mode", NULL, OP_LEAVES_INTERRUPT },
	{ "raw_irqentry_exit_cond_resched", NULL, OP_LEAVES_INTERRUPT },
	{ "preempt_schedule_irq", NULL, OP_LEAVES_INTERRUPT },
	{ "asm_fred_entrypoint_", NULL, OP_STARTS_STACK },
	{ "ret_from_fork_asm", NULL, OP_STARTS_STACK },
#else
	{ "__irqentry_text_start", "__irqentry_text_end", OP_SERVES_HARDIRQ },
#endif
	{ "ret_from_fork", NULL, OP_STARTS_STACK },
	{ "__do_softirq", NULL, OP_SERVES_SOFTIRQ },
	{ "handle_softirqs", NULL, OP_SERVES_SOFTIRQ },
};

struct survey {
	struct op_kernel_layout *layout;
	const char *awaited[OP_MOST_LANDMARKS];
};

// Compilers add suffixes such as .constprop.0.
static inline bool is_named(const char *symbol, const char *name)
{
	return *symbol == *name && op_starts_with(symbol, name) &&
	       (op_ends_with(name, "_") || strchr(".", symbol[strlen(name)]));
}

static void open_landmark(struct survey *survey, uint64_t address, size_t which)
{
	struct op_kernel_layout *layout = survey->layout;
	struct op_landmark *last =
		layout->landmark_count ? &layout->landmarks[layout->landmark_count - 1] : NULL;
	if (last && last->kind == landmark_names[which].kind && last->range.end == address) {
		last->range.end = 0;
	} else if (layout->landmark_count < OP_MOST_LANDMARKS) {
		survey->awaited[layout->landmark_count] = landmark_names[which].end;
		layout->landmarks[layout->landmark_count++] =
			(struct op_landmark){ { address, 0 }, landmark_names[which].kind };
	}
}

static void note_landmarks(struct survey *survey, uint64_t address, const char *name)
{
	struct op_kernel_layout *layout = survey->layout;
	for (size_t i = 0; i < layout->landmark_count; i++) {
		struct op_address_range *range = &layout->landmarks[i].range;
		if (!range->end && (survey->awaited[i] ? is_named(name, survey->awaited[i]) :
							 address > range->start &&
								 !op_starts_with(name, "__pfx_")))
			range->end = address;
	}
	for (size_t i = 0; i < OP_COUNT(landmark_names); i++)
		if (is_named(name, landmark_names[i].start))
			open_landmark(survey, address, i);
}

static void note_function(struct op_address_range *range, const char *wanted, uint64_t address,
			  const char *name)
{
	if (range->start && !range->end && address > range->start)
		range->end = address;
	else if (*name == *wanted && strcmp(name, wanted) == 0)
		range->start = address;
}

static void note_device_paths(struct op_kernel_layout *layout, uint64_t address, const char *name)
{
	struct op_address_range *next = layout->device_paths + layout->device_path_count;
	if (layout->device_path_count && !next[-1].end && address > next[-1].start)
		next[-1].end = address;
	if (layout->device_path_count < OP_MOST_DEVICE_PATHS && op_device_path_of(name))
		layout->device_paths[layout->device_path_count++].start = address;
}

// The kernel's own symbols come first, in the order of their addresses.
static void note_kernel_symbol(struct survey *survey, uint64_t address, const char *name)
{
	struct op_kernel_layout *layout = survey->layout;
	if (is_named(name, "__entry_text_start"))
		layout->entry.start = address;
	else if (is_named(name, "__entry_text_end"))
		layout->entry.end = address;
	layout->text.end = address + 1;
	note_landmarks(survey, address, name);
	note_function(&layout->scheduler[0], "__schedule", address, name);
	note_function(&layout->scheduler[1], "schedule", address, name);
	note_function(&layout->io_waits[0], "io_schedule", address, name);
	note_function(&layout->io_waits[1], "io_schedule_timeout", address, name);
	note_device_paths(layout, address, name);
}

uint64_t op_kallsyms_find(struct op_kallsyms list, const char *name)
{
	OP_SCOPED(symbol_reader) reader = symbol_reader_open(list);
	while (next_symbol(&reader))
		if (!*reader.module && strcmp(reader.name, name) == 0)
			return reader.address;
	return 0;
}

uint64_t op_kallsyms_key(const char *name, const char *module, uint64_t size)
{
	return op_hash_pair(op_hash_string(name), *module ? op_hash_string(module) : size);
}

void op_kallsyms_index(struct op_kallsyms list, struct op_u64_map *ret)
{
	OP_SCOPED(symbol_reader) reader = symbol_reader_open(list);
	char last[512] = ""; // The first name at its address, which is the one that stacks show.
	uint64_t last_address = 0;
	bool has_room = true;
	while (has_room && next_symbol(&reader)) {
		if (*reader.module) {
			has_room =
				op_u64_map_put(ret, op_kallsyms_key(reader.name, reader.module, 0),
					       reader.address);
		} else if (reader.address != last_address) {
			has_room = !op_names_function(last) ||
				   op_u64_map_put(
					   ret,
					   op_kallsyms_key(last, "", reader.address - last_address),
					   last_address);
			*stpncpy(last, reader.name, sizeof(last) - 1) = 0;
			last_address = reader.address;
		}
	}
}

// By hand, as printf would add a third to the time that reading the kernel's list takes.
void op_put_symbol(struct op_buffer *out, uint64_t offset, char type, const char *name)
{
	size_t digits = (67 - __builtin_clzll(offset | 1)) / 4, length = name ? strlen(name) : 0;
	size_t size = digits + (name ? length + 4 : 3);
	uint8_t *line = op_buffer_reserve(out, size);
	if (!line)
		return;
	for (size_t i = digits; i-- > 0; offset >>= 4)
		line[i] = "0123456789abcdef"[offset & 15];
	line[digits] = line[digits + 2] = ' ';
	line[digits + 1] = name ? type : '-';
	if (name)
		memcpy(line + digits + 3, name, length + 1);
	line[size - 1] = '\n';
	op_buffer_commit(out, size);
}

// The linker's stubs follow a module's exit function, and would be counted toward it.
static bool ends_code(const char *name)
{
	return strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0 ||
	       strcmp(name, "cleanup_module") == 0;
}

static bool put_if_code(struct op_buffer *out, const struct symbol_reader *symbol, uint64_t offset)
{
	if (!strchr("tTwW", symbol->type) || !op_names_function(symbol->name))
		return false;
	op_put_symbol(out, offset, symbol->type, ends_code(symbol->name) ? NULL : symbol->name);
	return true;
}

struct op_error *op_kallsyms_survey(struct op_kallsyms list, struct op_kernel_layout *layout,
				    struct op_bpf_functions *bpf, struct op_buffer *symbols)
{
	// It comes early in the list, but after other names for the same address.
	uint64_t start = op_kallsyms_find(list, "_stext");
	*layout = (struct op_kernel_layout){ .text.start = start };
	if (!start)
		return NULL;
	struct survey survey = { .layout = layout };
	OP_SCOPED(symbol_reader) reader = symbol_reader_open(list);
	while (next_symbol(&reader)) {
		if (!*reader.module && reader.address >= start) {
			note_kernel_symbol(&survey, reader.address, reader.name);
			put_if_code(symbols, &reader, reader.address - start);
		} else if (strcmp(reader.module, "bpf") == 0) {
			struct op_bpf_function function = { .range = { reader.address,
								       reader.address } };
			snprintf(function.name, sizeof(function.name), "%s", reader.name);
			OP_TRY_ALLOC(op_bpf_functions_push(bpf, function));
		}
	}
	if (symbols->size)
		op_buffer_printf(symbols, OP_SYMBOLS_END);
	OP_TRY_ALLOC(!symbols->failed);
	return NULL;
}

struct op_error *op_kallsyms_extract(struct op_kallsyms list, const struct op_mapping *mapping,
				     struct op_buffer *out)
{
	const char *module = mapping->kind == OP_IMAGE_MODULE ? op_base_name(mapping->path) : "";
	uint64_t last = 0;
	OP_SCOPED(symbol_reader) reader = symbol_reader_open(list);
	while (next_symbol(&reader)) {
		uint64_t offset = reader.address - mapping->start + mapping->offset;
		if (reader.address >= mapping->start && reader.address < mapping->end &&
		    strcmp(reader.module, module) == 0 && put_if_code(out, &reader, offset))
			last = OP_MAX(last, offset);
	}
	if (!out->size)
		return op_error_new(ENODATA, "%s does not list it", list.path);
	// Nothing tells where a module's last function ends, but its code ends with a page.
	if (*module)
		op_put_symbol(out, (last / MODULE_PAGE + 1) * MODULE_PAGE, 0, NULL);
	op_buffer_printf(out, OP_SYMBOLS_END);
	return NULL;
}
