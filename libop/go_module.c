// The layouts are those of pcHeader, moduledata and _func in Go's runtime.
#include "libop/go_module.h"

#include "libutil/vector.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MOST_BYTES (512 * OP_MIB)
#define MOST_CANDIDATES 4096
#define INLINE_INDEX_RUNS 2 // PCDATA_InlTreeIndex
#define INLINE_TREE_DATA 3  // FUNCDATA_InlTree

// Words of the module's record. It has no symbol, but starts with the address of the table.
enum {
	MODULE_TABLE,
	MODULE_NAMES,
	MODULE_MAX_PC = 21,
	MODULE_TEXT,
	MODULE_DATA_1_18 = 38,
	MODULE_DATA_1_20 = 40,
	MODULE_WORDS,
};

static size_t word_size(const struct op_elf *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static uint64_t read_word(const struct op_elf *file, struct op_cursor *in)
{
	return word_size(file) == 8 ? op_cursor_le64(in) : op_cursor_le32(in);
}

static struct op_cursor bytes_of(Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data =
		section && header->sh_size <= MOST_BYTES ? elf_rawdata(section, NULL) : NULL;
	return data && data->d_buf ?
		       (struct op_cursor){ .data = data->d_buf, .size = data->d_size } :
		       (struct op_cursor){ 0 };
}

// To the end of the section.
static struct op_cursor bytes_at(const struct op_elf *file, uint64_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_ALLOC) && address - header.sh_addr < header.sh_size)
			return op_cursor_from(bytes_of(section, &header), address - header.sh_addr);
	return (struct op_cursor){ 0 };
}

// In a position-independent file, a pointer's value may be only in its relocation.
static void relocate(const struct op_elf *file, uint64_t start, struct op_u64s *words)
{
	struct op_load_relocations walk = { .elf = file->elf };
	while (op_next_load_relocation(&walk)) {
		uint64_t word = (walk.each.r_offset - start) / word_size(file);
		if (word < words->count && !GELF_R_SYM(walk.each.r_info))
			words->items[word] = walk.each.r_addend;
	}
}

// The names come right after the table's header.
static bool may_be_module(const uint64_t *words)
{
	return words[MODULE_NAMES] - words[MODULE_TABLE] - 1 < 128 && words[MODULE_TEXT] &&
	       words[MODULE_TEXT] < words[MODULE_MAX_PC] &&
	       words[MODULE_MAX_PC] - words[MODULE_TEXT] <= UINT32_MAX;
}

static bool read_module(const struct op_elf *file, const uint64_t *words, struct op_go_module *ret)
{
	struct op_cursor table = bytes_at(file, words[MODULE_TABLE]), in = table;
	uint32_t magic = op_cursor_le32(&in);
	op_cursor_u16(&in);
	struct op_go_module module = { .has_start_lines = magic == MAGIC_1_20,
				       .quantum = op_cursor_u8(&in),
				       .text = words[MODULE_TEXT] };
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || op_cursor_u8(&in) != word_size(file))
		return false;
	module.function_count = read_word(file, &in);
	op_cursor_take(&in, 2 * word_size(file));
	struct op_cursor *parts[] = { &module.names, &module.units, &module.files, &module.runs,
				      &module.functions };
	for (size_t i = 0; i < OP_COUNT(parts); i++)
		*parts[i] = op_cursor_from(table, read_word(file, &in));
	if (module.function_count >= module.functions.size / 8)
		return false;
	// It fails if the record's layout has changed, or a linker has moved part of the code.
	struct op_cursor last = op_cursor_from(module.functions, 8 * module.function_count);
	if (module.text + op_cursor_le32(&last) != words[MODULE_MAX_PC])
		return false;
	module.data_address = words[module.has_start_lines ? MODULE_DATA_1_20 : MODULE_DATA_1_18];
	*ret = module;
	return true;
}

struct op_error *op_go_module_find(const struct op_elf *file, struct op_go_module *ret)
{
	*ret = (struct op_go_module){ 0 };
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(file, ".go.module", &header);
	section = section ? section : op_elf_section(file, ".noptrdata", &header);
	if (!section)
		return NULL;
	struct op_cursor in = bytes_of(section, &header);
	OP_SCOPED(op_u64s) words = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&words, in.size / word_size(file)));
	OP_VECTOR_FOR_EACH(word, &words)
		*word = read_word(file, &in);
	relocate(file, header.sh_addr, &words);
	for (size_t at = 0, tried = 0; at + MODULE_WORDS <= words.count && tried < MOST_CANDIDATES;
	     at++)
		if (may_be_module(&words.items[at]) && ++tried &&
		    read_module(file, &words.items[at], ret))
			return NULL;
	return op_error_advise(
		op_error_new(EBADMSG, "its Go tables are damaged, or not those of Go 1.18 to 1.26"),
		"Build it without -ldflags='-s -w'.");
}

void op_go_module_read_data(struct op_go_module *module, const struct op_elf *file)
{
	if (module->function_count)
		module->data = bytes_at(file, module->data_address);
}

static uint64_t entry_of(const struct op_go_module *module, uint64_t index)
{
	return module->text + op_go_u32_at(module->functions, 2 * index);
}

static struct op_cursor runs_at(const struct op_go_module *module, uint32_t offset)
{
	return offset ? op_cursor_from(module->runs, offset) : (struct op_cursor){ 0 };
}

bool op_go_function_at(const struct op_go_module *module, uint64_t index,
		       struct op_go_function *ret)
{
	struct op_cursor in =
		op_cursor_from(module->functions, op_go_u32_at(module->functions, 2 * index + 1));
	*ret = (struct op_go_function){ .entry = entry_of(module, index),
					.end = entry_of(module, index + 1) };
	bool is_sound = module->text + op_cursor_le32(&in) == ret->entry;
	ret->name = op_cursor_le32(&in);
	op_cursor_take(&in, 8);
	ret->frame_runs = runs_at(module, op_cursor_le32(&in));
	ret->file_runs = runs_at(module, op_cursor_le32(&in));
	ret->line_runs = runs_at(module, op_cursor_le32(&in));
	uint64_t run_count = op_cursor_le32(&in);
	ret->unit = op_cursor_le32(&in);
	ret->start_line = module->has_start_lines ? op_cursor_le32(&in) : 0;
	op_cursor_take(&in, 1);
	ret->flags = op_cursor_u8(&in);
	op_cursor_take(&in, 1);
	if (op_cursor_u8(&in) > INLINE_TREE_DATA && run_count > INLINE_INDEX_RUNS) {
		ret->inline_runs = runs_at(module, op_go_u32_at(in, INLINE_INDEX_RUNS));
		ret->inline_tree = op_go_u32_at(in, run_count + INLINE_TREE_DATA);
	}
	return is_sound && !in.overrun && ret->entry < ret->end;
}

bool op_go_function_find(const struct op_go_module *module, uint64_t address,
			 struct op_go_function *ret)
{
	uint64_t low = 0, high = module->function_count;
	while (low < high) {
		uint64_t middle = (low + high) / 2;
		if (entry_of(module, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && op_go_function_at(module, low - 1, ret) && address < ret->end;
}

// Runs are pairs of a change in the value and the length of code that it holds for.
struct op_go_run op_go_run_at(const struct op_go_module *module, struct op_cursor runs,
			      uint64_t offset)
{
	uint64_t end = 0;
	for (uint32_t value = -1;;) {
		uint32_t change = op_cursor_delta(&runs);
		uint64_t length = op_cursor_varint(&runs);
		if (runs.overrun || (!change && end) || !length)
			return (struct op_go_run){ -1, end };
		value += change;
		end += length * module->quantum;
		if (offset < end)
			return (struct op_go_run){ (int32_t)value, end };
	}
}
