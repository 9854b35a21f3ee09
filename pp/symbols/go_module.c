// The layouts are those of pcHeader and moduledata in Go's runtime/symtab.go.
#include "pp/symbols/go_module.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MOST_BYTES (1024 * OP_MIB)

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

static size_t word_size(const struct op_binary *binary)
{
	return binary->elf.header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static uint64_t read_word(const struct op_binary *binary, struct op_cursor *in)
{
	return word_size(binary) == 8 ? op_cursor_le64(in) : op_cursor_le32(in);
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
static struct op_cursor bytes_at(const struct op_binary *binary, uint64_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf.elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_ALLOC) && address - header.sh_addr < header.sh_size)
			return op_cursor_from(bytes_of(section, &header), address - header.sh_addr);
	return (struct op_cursor){ 0 };
}

// In a position-independent file, a pointer's value may be only in its relocation.
static void relocate(const struct op_binary *binary, uint64_t start, struct op_u64s *words)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf.elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC) || header.sh_size > MOST_BYTES)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela each;
		for (int i = 0; data && gelf_getrela(data, i, &each); i++) {
			uint64_t word = (each.r_offset - start) / word_size(binary);
			if (word < words->count && !GELF_R_SYM(each.r_info))
				words->items[word] = each.r_addend;
		}
	}
}

static bool read_module(const struct op_binary *binary, const uint64_t *words,
			struct op_go_module *ret)
{
	// The names come right after the table's header.
	if (words[MODULE_NAMES] - words[MODULE_TABLE] - 1 >= 128)
		return false;
	struct op_cursor table = bytes_at(binary, words[MODULE_TABLE]), in = table;
	uint32_t magic = op_cursor_le32(&in);
	op_cursor_u16(&in);
	struct op_go_module module = { .has_start_lines = magic == MAGIC_1_20,
				       .quantum = op_cursor_u8(&in),
				       .text = words[MODULE_TEXT] };
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || op_cursor_u8(&in) != word_size(binary))
		return false;
	module.function_count = read_word(binary, &in);
	op_cursor_take(&in, 2 * word_size(binary));
	struct op_cursor *parts[] = { &module.names, &module.units, &module.files, &module.runs,
				      &module.functions };
	for (size_t i = 0; i < OP_COUNT(parts); i++)
		*parts[i] = op_cursor_from(table, read_word(binary, &in));
	if (module.function_count >= module.functions.size / 8)
		return false;
	// It fails if the record's layout has changed, or a linker has moved part of the code.
	struct op_cursor last = op_cursor_from(module.functions, 8 * module.function_count);
	if (module.text + op_cursor_le32(&last) != words[MODULE_MAX_PC])
		return false;
	module.function_data = bytes_at(
		binary, words[module.has_start_lines ? MODULE_DATA_1_20 : MODULE_DATA_1_18]);
	*ret = module;
	return true;
}

struct op_error *op_go_module_find(const struct op_binary *binary, struct op_go_module *ret)
{
	*ret = (struct op_go_module){ 0 };
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&binary->elf, ".go.module", &header);
	section = section ? section : op_elf_section(&binary->elf, ".noptrdata", &header);
	if (!section)
		return NULL;
	struct op_cursor in = bytes_of(section, &header);
	OP_SCOPED(op_u64s) words = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&words, in.size / word_size(binary)));
	OP_VECTOR_FOR_EACH(word, &words)
		*word = read_word(binary, &in);
	relocate(binary, header.sh_addr, &words);
	for (size_t at = 0; at + MODULE_WORDS <= words.count; at++)
		if (read_module(binary, &words.items[at], ret))
			return NULL;
	return op_error_advise(
		op_error_new(EBADMSG, "its Go tables are damaged, or not those of Go 1.18 to 1.26"),
		"Build it without -ldflags='-s -w'.");
}
