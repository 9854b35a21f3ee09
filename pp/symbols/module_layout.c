#include "pp/symbols/module_layout.h"

#include "libdb/model.h"
#include "libop/kernel_names.h"
#include "libutil/map.h"

#define AMBIGUOUS UINT32_MAX

struct file_symbol {
	GElf_Sym entry;
	const char *name;
};
OP_DEFINE_VECTOR(file_symbols, struct file_symbol)

static struct op_error *read_functions(const struct op_binary *file, struct file_symbols *symbols)
{
	GElf_Shdr header;
	Elf_Scn *table = op_elf_section(&file->elf, ".symtab", &header);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	struct file_symbol symbol;
	for (int i = 0; data && gelf_getsym(data, i, &symbol.entry); i++) {
		int type = GELF_ST_TYPE(symbol.entry.st_info);
		symbol.name = elf_strptr(file->elf.elf, header.sh_link, symbol.entry.st_name);
		if ((type == STT_FUNC || type == STT_NOTYPE) && symbol.name &&
		    op_names_function(symbol.name))
			OP_TRY_ALLOC(file_symbols_push(symbols, symbol));
	}
	return NULL;
}

static bool note_name(struct op_name_map *indexes, const char *name, uint32_t index)
{
	return op_name_map_put(indexes, name, op_name_map_find(indexes, name) ? AMBIGUOUS : index);
}

// By section: its offset, as told by a name that is unique both in the file and in the kernel.
static struct op_error *find_anchors(const struct op_binary *file, const struct op_symbols *loaded,
				     struct op_u64_map *anchors)
{
	OP_SCOPED(file_symbols) symbols = { 0 };
	OP_SCOPED(op_name_map) in_file = { 0 };
	OP_SCOPED(op_name_map) in_kernel = { 0 };
	OP_TRY(read_functions(file, &symbols));
	for (size_t i = 0; i < symbols.count; i++)
		OP_TRY_ALLOC(note_name(&in_file, symbols.items[i].name, i));
	for (size_t i = 0; i < loaded->count; i++)
		OP_TRY_ALLOC(!loaded->items[i].name ||
			     note_name(&in_kernel, loaded->items[i].name, i));
	OP_MAP_FOR_EACH(slot, &in_file) {
		const uint32_t *twin = op_name_map_find(&in_kernel, slot->key);
		if (slot->value == AMBIGUOUS || !twin || *twin == AMBIGUOUS)
			continue;
		const GElf_Sym *entry = &symbols.items[slot->value].entry;
		OP_TRY_ALLOC(op_u64_map_put(anchors, entry->st_shndx,
					    loaded->items[*twin].address - entry->st_value));
	}
	return NULL;
}

// arm64's loader gives these their sizes.
static bool grows_when_loaded(const char *section)
{
	return op_ends_with(section, ".plt") || strcmp(section, ".text.ftrace_trampoline") == 0;
}

// The kernel packs the sections of code in the file's order, and those for init apart.
struct op_error *op_module_lay_out(const struct op_binary *file, const struct op_symbols *loaded,
				   struct op_module_layout *layout)
{
	OP_SCOPED(op_u64_map) anchors = { 0 };
	OP_TRY(find_anchors(file, loaded, &anchors));
	struct {
		uint64_t end;
		bool is_in_doubt;
	} parts[2] = { { .end = 0 }, { .end = OP_MODULE_INIT_OFFSET } };
	size_t names = 0;
	elf_getshdrstrndx(file->elf.elf, &names);
	GElf_Shdr header;
	for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf.elf, each));) {
		if (!gelf_getshdr(each, &header) ||
		    (~header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)))
			continue;
		struct op_module_section section = {
			elf_ndxscn(each), elf_strptr(file->elf.elf, names, header.sh_name),
			.size = header.sh_size
		};
		if (!section.name)
			break;
		__typeof__(*parts) *part = &parts[op_starts_with(section.name, ".init")];
		const uint64_t *anchor = op_u64_map_find(&anchors, section.index);
		uint64_t alignment = OP_MAX(header.sh_addralign, 1);
		section.offset =
			anchor ? *anchor : (part->end + alignment - 1) / alignment * alignment;
		part->end = section.offset + section.size;
		part->is_in_doubt =
			(part->is_in_doubt && !anchor) || grows_when_loaded(section.name);
		OP_TRY_ALLOC(part->is_in_doubt || op_module_layout_push(layout, section));
	}
	return NULL;
}

struct op_error *op_module_add_symbols(const struct op_binary *file,
				       const struct op_module_layout *layout,
				       struct op_symbols *symbols)
{
	OP_SCOPED(file_symbols) functions = { 0 };
	OP_TRY(read_functions(file, &functions));
	OP_VECTOR_FOR_EACH(section, layout) {
		OP_VECTOR_FOR_EACH(function, &functions) {
			const GElf_Sym *entry = &function->entry;
			if (entry->st_shndx != section->index)
				continue;
			struct op_symbol symbol = {
				.address = section->offset + entry->st_value,
				.end = section->offset + (entry->st_size ?
								  entry->st_value + entry->st_size :
								  section->size),
				.name = function->name,
				.is_sized = entry->st_size,
				.is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
			};
			OP_TRY_ALLOC(op_symbols_push(symbols, symbol));
		}
	}
	return NULL;
}

const struct op_module_section *op_module_section_at(const struct op_module_layout *layout,
						     uint64_t offset)
{
	OP_VECTOR_FOR_EACH(section, layout)
		if (offset - section->offset < section->size)
			return section;
	return NULL;
}
