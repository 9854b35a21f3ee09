#include "pp/symbols/stubs.h"

#include "libutil/cursor.h"
#include "libutil/map.h"

#define MOST_BYTES (64 * OP_MIB)
#define JUMP_SIZE 6
#define INDIRECT_PREFIX "*ABS*+0x" // BFD's name for a function that is chosen at load time.

OP_DEFINE_MAP(slot_map, uint64_t, const char *, op_hash_u64, op_equal_u64)

static const char *name_at(const struct op_symbols *symbols, uint64_t address)
{
	const struct op_symbol *symbol = op_symbols_find(symbols, address);
	return symbol && symbol->address == address ? symbol->name : NULL;
}

static const char *keep_stub_name(struct op_strings *names, const char *target, size_t length)
{
	OP_AUTO_FREE char *name = op_format("%.*s@plt", (int)length, target);
	return name ? op_strings_keep(names, name) : NULL;
}

static struct op_error *rename_stubs(struct op_symbols *symbols, struct op_strings *names)
{
	OP_VECTOR_FOR_EACH(symbol, symbols) {
		const char *name = symbol->name, *target = NULL;
		size_t length = 0;
		if (name && op_starts_with(name, INDIRECT_PREFIX)) {
			target = name_at(symbols,
					 strtoull(name + strlen(INDIRECT_PREFIX), NULL, 16));
			length = target ? strcspn(target, "@") : 0;
		} else if (name && (op_ends_with(name, "$plt") || op_ends_with(name, "$pltgot"))) {
			target = name; // As mold names them.
			length = strrchr(name, '$') - name;
		}
		OP_TRY_ALLOC(!length || (symbol->name = keep_stub_name(names, target, length)));
	}
	return NULL;
}

static const char *linked_name(Elf *elf, size_t table, const GElf_Rela *relocation)
{
	Elf_Scn *section = elf_getscn(elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;
	return gelf_getshdr(section, &header) && header.sh_size <= MOST_BYTES &&
			       gelf_getsym(elf_getdata(section, NULL),
					   (int)GELF_R_SYM(relocation->r_info), &symbol) ?
		       elf_strptr(elf, header.sh_link, symbol.st_name) :
		       NULL;
}

// What the loader puts in each slot that a stub may jump through.
static struct op_error *read_slots(Elf *elf, const struct op_symbols *symbols,
				   struct slot_map *slots)
{
	struct op_load_relocations walk = { .elf = elf };
	while (op_next_load_relocation(&walk)) {
		uint64_t type = GELF_R_TYPE(walk.each.r_info);
		const char *name = NULL;
		if (type == R_X86_64_IRELATIVE)
			name = name_at(symbols, walk.each.r_addend);
		else if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT)
			name = linked_name(elf, walk.header.sh_link, &walk.each);
		OP_TRY_ALLOC(!name || !*name || slot_map_put(slots, walk.each.r_offset, name));
	}
	return NULL;
}

// A stub is 8 or 16 bytes. Before its jump may come an endbr64, and with mold a move to r11d.
static size_t start_of_stub(const uint8_t *bytes, size_t jump)
{
	size_t wide = jump & ~(size_t)15;
	return memcmp(bytes + wide, "\xf3\x0f\x1e\xfa", 4) == 0 ? wide : jump & ~(size_t)7;
}

static struct op_error *find_stubs(const struct op_binary *code, const char *section_name,
				   const struct op_symbols *symbols, struct slot_map *slots,
				   struct op_symbols *found)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&code->elf, section_name, &header);
	Elf_Data *data =
		section && header.sh_size <= MOST_BYTES ? elf_rawdata(section, NULL) : NULL;
	for (size_t at = 0; data && at + JUMP_SIZE <= data->d_size; at++) {
		struct op_cursor in = { .data = data->d_buf, .size = data->d_size, .pos = at };
		if (memcmp(op_cursor_take(&in, 2), "\xff\x25", 2) != 0)
			continue;
		uint64_t slot = header.sh_addr + at + JUMP_SIZE + (int32_t)op_cursor_le32(&in);
		struct op_symbol stub = { .address = header.sh_addr + start_of_stub(in.data, at),
					  .end = header.sh_addr + header.sh_size };
		// The first stub of .plt is the loader's.
		if (stub.address == header.sh_addr && at == JUMP_SIZE)
			continue;
		if (name_at(symbols, stub.address))
			continue;
		if (!slots->count)
			OP_TRY(read_slots(code->elf.elf, symbols, slots));
		const char **target = slot_map_find(slots, slot);
		stub.name = target ? *target : NULL;
		OP_TRY_ALLOC(op_symbols_push(found, stub));
		if (!slots->count)
			break;
	}
	return NULL;
}

struct op_error *op_name_stubs(const struct op_binary *code, struct op_symbols *symbols,
			       struct op_strings *names)
{
	OP_TRY(rename_stubs(symbols, names));
	if (code->elf.header.e_machine != EM_X86_64)
		return NULL;
	// BFD knows the layouts of neither mold nor static programs.
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	OP_SCOPED(slot_map) slots = { 0 };
	OP_SCOPED(op_symbols) found = { 0 };
	for (size_t i = 0; i < OP_COUNT(sections); i++)
		OP_TRY(find_stubs(code, sections[i], symbols, &slots, &found));
	OP_VECTOR_FOR_EACH(stub, &found) {
		// One with no name still ends the one before it.
		OP_TRY_ALLOC(!stub->name || (stub->name = keep_stub_name(
						     names, stub->name, strcspn(stub->name, "@"))));
		OP_TRY_ALLOC(op_symbols_push(symbols, *stub));
	}
	if (found.count)
		op_symbols_finish(symbols);
	return NULL;
}
