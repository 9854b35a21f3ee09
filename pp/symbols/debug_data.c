#include "pp/symbols/debug_data.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#include "libutil/file.h"
#include "libutil/map.h"
#include "pp/symbols/die_index.h"
#include "pp/symbols/zstd_sections.h"

#define MOST_NESTING 512

OP_DEFINE_VECTOR(die_indexes, struct op_die_index)

// Filled when an address first needs them.
struct unit {
	bool is_indexed, is_searched_through;
	struct op_die_index functions;
	struct die_indexes inlined; // For each function: itself, and what is inlined in it.
};
OP_DEFINE_VECTOR(units, struct unit)

struct op_debug_data {
	Dwfl *relocator; // For a module. It then owns the next two.
	Elf *elf;
	Dwarf *dwarf;
	struct op_inflated_sections inflated;
	int shared_fd;
	Dwarf *shared;

	struct op_die_index unit_index;
	struct units units;
	struct op_id_map path_ids; // By the address of libdw's string.
	struct op_strings paths;
	const char *missing_split;
};

static void forget_functions(struct unit *unit)
{
	op_die_index_release(&unit->functions);
	OP_VECTOR_FOR_EACH(index, &unit->inlined)
		op_die_index_release(index);
	die_indexes_release(&unit->inlined);
}

void op_debug_data_free(struct op_debug_data *data)
{
	if (!data)
		return;
	OP_VECTOR_FOR_EACH(unit, &data->units)
		forget_functions(unit);
	units_release(&data->units);
	op_die_index_release(&data->unit_index);
	op_id_map_release(&data->path_ids);
	op_strings_release(&data->paths);
	if (!data->relocator) {
		dwarf_end(data->dwarf);
		elf_end(data->elf);
	}
	op_free_inflated_sections(&data->inflated);
	dwfl_end(data->relocator);
	dwarf_end(data->shared);
	op_close(&data->shared_fd);
	free(data);
}
OP_DEFINE_AUTO(op_debug_data)

static int find_no_other_file(Dwfl_Module *module OP_UNUSED, void **user OP_UNUSED,
			      const char *name OP_UNUSED, Dwarf_Addr base OP_UNUSED,
			      const char *path OP_UNUSED, const char *link OP_UNUSED,
			      GElf_Word crc OP_UNUSED, char **ret OP_UNUSED)
{
	return -1;
}

static void open_module(struct op_debug_data *data, const struct op_binary *binary)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	OP_AUTO_FD int fd = op_reopen(binary->fd);
	data->relocator = fd < 0 ? NULL : dwfl_begin(&callbacks);
	Dwfl_Module *module =
		data->relocator ? dwfl_report_offline(data->relocator, "", binary->path, fd) : NULL;
	if (!module)
		return;
	op_take_fd(&fd);
	Dwarf_Addr bias;
	dwfl_report_end(data->relocator, NULL, NULL);
	data->dwarf = dwfl_module_getdwarf(module, &bias);
	data->elf = data->dwarf ? dwarf_getelf(data->dwarf) : NULL;
}

// libdw inflates every section that it knows as it opens the file. These tell of variables.
static void hide_unneeded_sections(Elf *elf)
{
	static const char *const names[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro",
		".debug_macinfo", ".debug_frame",    ".debug_pubnames"
	};
	for (size_t i = 0; i < OP_COUNT(names); i++) {
		GElf_Shdr header;
		Elf_Scn *section =
			op_elf_section(&(struct op_elf){ .elf = elf }, names[i], &header);
		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
}

static struct op_error *open_linked(struct op_debug_data *data, const struct op_binary *binary)
{
	// Mapped, so that only the units which are asked about take memory.
	GElf_Shdr header;
	bool is_plain = op_elf_section(&binary->elf, ".debug_info", &header) &&
			!(header.sh_flags & SHF_COMPRESSED);
	data->elf = elf_begin(binary->fd, is_plain ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, NULL);
	if (!data->elf)
		return NULL;
	hide_unneeded_sections(data->elf);
	OP_TRY_ALLOC(op_inflate_zstd_sections(data->elf, &data->inflated));
	data->dwarf = dwarf_begin_elf(data->elf, DWARF_C_READ, NULL);
	return NULL;
}

// dwz moves what several files share into one more. Outside a root, libdw finds it by itself.
static void open_shared(struct op_debug_data *data, const struct op_binary *binary,
			const char *root)
{
	struct op_build_id id = op_binary_shared_debug_link(binary).build_id;
	OP_AUTO_FREE char *path = id.size ? op_debug_path_of(root, &id) : NULL;
	data->shared_fd = path ? op_open_regular(AT_FDCWD, path) : -1;
	data->shared = data->shared_fd < 0 ? NULL : dwarf_begin(data->shared_fd, DWARF_C_READ);
	if (data->shared)
		dwarf_setalt(data->dwarf, data->shared);
}

struct op_error *op_debug_data_open(const struct op_binary *binary, const char *root,
				    struct op_debug_data **ret)
{
	OP_AUTO(op_debug_data) *data = malloc(sizeof(*data));
	OP_TRY_ALLOC(data);
	*data = (struct op_debug_data){ .shared_fd = -1 };
	bool is_module = binary->elf.header.e_type == ET_REL;
	if (is_module)
		open_module(data, binary);
	else
		OP_TRY(open_linked(data, binary));
	if (!data->dwarf)
		return op_error_new(EBADMSG, "the debug data of %s cannot be read: %s",
				    binary->path, is_module ? dwfl_errmsg(-1) : dwarf_errmsg(-1));
	if (root)
		open_shared(data, binary, root);
	// By the units' own ranges, as clang writes no .debug_aranges.
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(data->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		OP_TRY_ALLOC(!die.cu || op_die_index_add(&data->unit_index, &die, 0));
	op_die_index_sort(&data->unit_index);
	OP_TRY_ALLOC(units_extend(&data->units, data->unit_index.dies.count));
	*ret = OP_TAKE(data);
	return NULL;
}

bool op_debug_section_address(const struct op_debug_data *data, const char *name, uint64_t *ret)
{
	GElf_Shdr header;
	if (!op_elf_any_section(&(struct op_elf){ .elf = data->elf }, name, &header))
		return false;
	*ret = header.sh_addr;
	return true;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct op_error *set_file(struct op_debug_data *data, Dwarf_Die *unit, const char *file,
				 struct op_source_line *ret)
{
	ret->file = file;
	if (!file || *file == '/')
		return NULL;
	uint32_t *known = op_id_map_insert(&data->path_ids, (uintptr_t)file);
	OP_TRY_ALLOC(known);
	if (!*known) {
		// A relative directory of compilation is on some of its files already.
		const char *dir = string_of(unit, DW_AT_comp_dir);
		bool is_whole =
			!dir || !*dir || (op_starts_with(file, dir) && file[strlen(dir)] == '/');
		OP_AUTO_FREE char *path = is_whole ? strdup(file) : op_format("%s/%s", dir, file);
		OP_TRY_ALLOC(path && op_strings_add(&data->paths, path));
		*known = data->paths.list.count;
	}
	ret->file = data->paths.list.items[*known - 1];
	return NULL;
}

struct op_error *op_debug_line(struct op_debug_data *data, uint64_t address,
			       struct op_source_line *ret)
{
	*ret = (struct op_source_line){ 0 };
	uint32_t found = op_die_index_find(&data->unit_index, address);
	Dwarf_Die *unit = found ? &data->unit_index.dies.items[found - 1].die : NULL;
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	int line;
	if (!row || dwarf_lineno(row, &line))
		return NULL;
	ret->line = line;
	return set_file(data, unit, dwarf_linesrc(row, NULL, NULL), ret);
}

// Nearly all functions lie at the top or in namespaces, and types make up most of a unit.
static bool index_functions(struct op_die_index *index, Dwarf_Die *outer, bool goes_everywhere,
			    int depth)
{
	Dwarf_Die die;
	if (depth > MOST_NESTING || dwarf_child(outer, &die))
		return true;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram && !op_die_index_add(index, &die, 0))
			return false;
		if ((goes_everywhere || tag == DW_TAG_namespace) &&
		    !index_functions(index, &die, goes_everywhere, depth + 1))
			return false;
	} while (dwarf_siblingof(&die, &die) == 0);
	return true;
}

static bool index_inlined(struct op_die_index *index, Dwarf_Die *outer, uint32_t function,
			  int depth)
{
	Dwarf_Die die;
	if (depth > MOST_NESTING || dwarf_child(outer, &die))
		return true;
	do {
		int tag = dwarf_tag(&die);
		size_t before = index->dies.count;
		if (tag == DW_TAG_inlined_subroutine && !op_die_index_add(index, &die, function))
			return false;
		bool is_added = index->dies.count > before;
		if ((is_added || tag == DW_TAG_lexical_block) &&
		    !index_inlined(index, &die, is_added ? before + 1 : function, depth + 1))
			return false;
	} while (dwarf_siblingof(&die, &die) == 0);
	return true;
}

// Split debug data has the unit's contents in a file of its own.
static Dwarf_Die contents_of(struct op_debug_data *data, Dwarf_Die *top)
{
	uint8_t type;
	Dwarf_Die split;
	if (dwarf_cu_info(top->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return *top;
	if (split.cu)
		return split;
	const char *name = string_of(top, DW_AT_dwo_name);
	data->missing_split = name ? name : string_of(top, DW_AT_GNU_dwo_name);
	return *top;
}

const char *op_debug_missing_split(const struct op_debug_data *data)
{
	return data->missing_split;
}

// Sets *ret to the function's number plus one, or to 0.
static struct op_error *find_function(struct op_debug_data *data, struct unit *unit, Dwarf_Die *top,
				      uint64_t address, uint32_t *ret)
{
	while (!(*ret = op_die_index_find(&unit->functions, address)) &&
	       !unit->is_searched_through) {
		Dwarf_Die contents = contents_of(data, top);
		unit->is_searched_through = unit->is_indexed;
		unit->is_indexed = true;
		forget_functions(unit);
		OP_TRY_ALLOC(index_functions(&unit->functions, &contents, unit->is_searched_through,
					     0) &&
			     die_indexes_extend(&unit->inlined, unit->functions.dies.count));
		op_die_index_sort(&unit->functions);
	}
	return NULL;
}

// dwarf_decl_file() takes file 0 for none, and DWARF 5 uses it.
static struct op_error *read_position(struct op_debug_data *data, Dwarf_Attribute *file,
				      Dwarf_Attribute *line, struct op_source_line *ret)
{
	Dwarf_Word index, number;
	Dwarf_Half version;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (dwarf_formudata(file, &index) || dwarf_formudata(line, &number) ||
	    !dwarf_cu_die(file->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	ret->line = number;
	return set_file(data, &unit, dwarf_filesrc(files, index, NULL, NULL), ret);
}

static struct op_error *add_scope(struct op_debug_data *data, Dwarf_Die *die,
				  struct op_scopes *scopes)
{
	struct op_scope_at scope = { .name = string_of(die, DW_AT_linkage_name) };
	scope.name = scope.name ? scope.name : string_of(die, DW_AT_MIPS_linkage_name);
	scope.name = scope.name ? scope.name : string_of(die, DW_AT_name);
	Dwarf_Attribute file, line;
	OP_TRY(read_position(data, dwarf_attr_integrate(die, DW_AT_decl_file, &file),
			     dwarf_attr_integrate(die, DW_AT_decl_line, &line), &scope.declared));
	OP_TRY(read_position(data, dwarf_attr(die, DW_AT_call_file, &file),
			     dwarf_attr(die, DW_AT_call_line, &line), &scope.called_from));
	OP_TRY_ALLOC(op_scopes_push(scopes, scope));
	return NULL;
}

struct op_error *op_debug_scopes(struct op_debug_data *data, uint64_t address,
				 struct op_scopes *scopes)
{
	scopes->count = 0;
	uint32_t found = op_die_index_find(&data->unit_index, address), function;
	if (!found)
		return NULL;
	struct unit *unit = &data->units.items[found - 1];
	OP_TRY(find_function(data, unit, &data->unit_index.dies.items[found - 1].die, address,
			     &function));
	if (!function)
		return NULL;
	struct op_die_index *index = &unit->inlined.items[function - 1];
	if (!index->dies.count) {
		Dwarf_Die *die = &unit->functions.dies.items[function - 1].die;
		OP_TRY_ALLOC(op_die_index_add(index, die, 0) && index_inlined(index, die, 1, 0));
		op_die_index_sort(index);
	}
	for (uint32_t at = op_die_index_find(index, address); at;
	     at = index->dies.items[at - 1].outer)
		OP_TRY(add_scope(data, &index->dies.items[at - 1].die, scopes));
	return NULL;
}
