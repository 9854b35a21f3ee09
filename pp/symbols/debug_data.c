#include "pp/symbols/debug_data.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "libutil/file.h"
#include "libutil/map.h"
#include "pp/symbols/die_index.h"
#include "pp/symbols/qualified_name.h"
#include "pp/symbols/split_files.h"

#define MOST_NESTING 512

OP_DEFINE_VECTOR(die_indexes, struct op_die_index)

// Filled when an address first needs them.
struct unit {
	bool is_indexed, is_searched_through;
	struct op_split_unit *split; // NULL for a whole unit.
	struct op_die_index functions;
	struct die_indexes inlined; // For each function: itself, and what is inlined in it.
};
OP_DEFINE_VECTOR(units, struct unit)

struct op_debug_data {
	struct op_debug_owner owner;
	Dwfl *relocator; // For a module.
	Elf *elf;	 // As it is relocated.
	struct op_dwarf_file file, shared_file;
	struct op_dwarf_view view, shared_view;
	bool lacks_shared;
	struct op_split_files split_files;

	struct op_die_index unit_index;
	struct units units;
	struct op_id_map string_ids; // By the address of what each was made from.
	struct op_strings strings;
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
	OP_VECTOR_FOR_EACH(unit, &data->units) {
		forget_functions(unit);
		if (unit->split)
			op_split_unit_release(unit->split);
		free(unit->split);
	}
	units_release(&data->units);
	op_die_index_release(&data->unit_index);
	op_id_map_release(&data->string_ids);
	op_strings_release(&data->strings);
	op_split_files_release(&data->split_files);
	op_dwarf_view_release(&data->view);
	op_dwarf_view_release(&data->shared_view);
	op_dwarf_file_release(&data->file);
	op_dwarf_file_release(&data->shared_file);
	dwfl_end(data->relocator);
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

// Takes `err`, which may be NULL, and gives it back only if memory has run out.
static struct op_error *warn(struct op_debug_data *data, const char *lacking, struct op_error *err)
{
	if (!err || err == &op_out_of_memory)
		return err;
	if (data->owner.file->was_blamed)
		op_error_free(err);
	else
		op_notify_error(data->owner.search->notices,
				op_error_within(err, "%s lacks %s", data->owner.path, lacking));
	data->owner.file->was_blamed = true;
	return NULL;
}

static struct op_error *warn_of_damage(struct op_debug_data *data)
{
	return warn(data, "some lines and inlined functions",
		    op_error_new(EBADMSG, "the debug data in %s is damaged: %s",
				 data->owner.file->path, dwarf_errmsg(-1)));
}

static struct op_error *read_module(struct op_debug_data *data, const struct op_binary *binary)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	// libdw inflates them all at once.
	if (op_elf_size_of_sections(&binary->elf, "debug_", OP_DWARF_LIMIT) > OP_DWARF_LIMIT)
		return op_error_new(EFBIG, "its sections are over the limit of 4 GB");
	OP_AUTO_FD int fd = op_reopen(binary->fd);
	data->relocator = fd < 0 ? NULL : dwfl_begin(&callbacks);
	Dwfl_Module *module =
		data->relocator ? dwfl_report_offline(data->relocator, "", binary->path, fd) : NULL;
	if (!module)
		return op_error_new(EBADMSG, "%s", dwfl_errmsg(-1));
	op_take_fd(&fd);
	Dwarf_Addr bias;
	dwfl_report_end(data->relocator, NULL, NULL);
	data->elf = dwarf_getelf(dwfl_module_getdwarf(module, &bias));
	return data->elf ? op_dwarf_file_borrow(&data->file, data->elf, false) :
			   op_error_new(EBADMSG, "%s", dwfl_errmsg(-1));
}

static struct op_error *open_own(struct op_debug_data *data)
{
	const struct op_binary *binary = data->owner.file;
	struct op_error *err = binary->elf.header.e_type == ET_REL ?
				       read_module(data, binary) :
				       op_dwarf_file_read(&data->file, binary, false);
	err = err ? err : op_dwarf_view_open(&data->view, &data->file.parts);
	return op_error_within(err, "the debug data in %s cannot be read", binary->path);
}

// dwz moves what several files share into one more.
static struct op_error *open_shared(struct op_debug_data *data)
{
	OP_AUTO(op_binary) *shared = NULL;
	OP_TRY(op_find_shared_debug(&data->owner, &shared));
	if (!shared)
		return NULL;
	struct op_error *err = op_dwarf_file_read(&data->shared_file, shared, false);
	err = err ? err : op_dwarf_view_open(&data->shared_view, &data->shared_file.parts);
	if (!err)
		dwarf_setalt(data->view.dwarf, data->shared_view.dwarf);
	return op_error_within(err, "the debug data in %s cannot be read", shared->path);
}

// By the units' own ranges, as clang writes no .debug_aranges.
static struct op_error *index_units(struct op_debug_data *data)
{
	Dwarf_Die die;
	int status;
	for (Dwarf_CU *unit = NULL;
	     !(status = dwarf_get_units(data->view.dwarf, unit, &unit, NULL, NULL, &die, NULL));) {
		uint64_t id = 0;
		if (!die.cu || dwarf_tag(&die) == DW_TAG_invalid) {
			OP_TRY(warn_of_damage(data));
			continue;
		}
		OP_TRY_ALLOC(op_die_index_add(&data->unit_index, &die, 0));
		dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
		data->split_files.id += id;
	}
	op_die_index_sort(&data->unit_index);
	OP_TRY_ALLOC(units_extend(&data->units, data->unit_index.dies.count));
	return status < 0 ? warn_of_damage(data) : NULL;
}

struct op_error *op_debug_data_open(struct op_debug_owner owner, struct op_debug_data **ret)
{
	OP_AUTO(op_debug_data) *data = malloc(sizeof(*data));
	OP_TRY_ALLOC(data);
	*data = (struct op_debug_data){ .owner = owner, .split_files.owner = &data->owner };
	OP_TRY(warn(data, "lines and inlined functions", open_own(data)));
	if (!data->view.dwarf)
		return NULL;
	struct op_error *err = open_shared(data);
	data->lacks_shared = err;
	OP_TRY(warn(data, "inlined functions", err));
	OP_TRY(index_units(data));
	*ret = OP_TAKE(data);
	return NULL;
}

// Sets *ret to the unit's file, or to NULL if it is whole or its file is not found.
static struct op_error *open_split(struct op_debug_data *data, Dwarf_Die *top,
				   struct op_split_unit *unit, const struct op_split_file **ret)
{
	struct op_skeleton skeleton;
	struct op_error *err = NULL;
	*ret = NULL;
	if (op_skeleton_read(top, &data->file.parts, &skeleton))
		err = op_split_files_open(&data->split_files, &skeleton, unit, ret);
	if (err)
		*ret = NULL;
	if (err != &op_out_of_memory && !data->owner.search->shows_inlining)
		op_error_free(OP_TAKE(err));
	return warn(data, "inlined functions", err);
}

struct op_error *op_debug_visit_split_files(struct op_debug_data *data,
					    op_split_file_visitor *visit, const void *context)
{
	OP_VECTOR_FOR_EACH(each, &data->unit_index.dies) {
		OP_SCOPED(op_split_unit) unit = { 0 };
		const struct op_split_file *file;
		OP_TRY(open_split(data, &each->die, &unit, &file));
		if (!file)
			continue;
		OP_AUTO_FREE char *archived =
			file->is_package ? op_split_path_of(NULL, data->split_files.id, ".dwp") :
					   op_split_path_of(NULL, unit.skeleton.id, ".dwo");
		OP_TRY_ALLOC(archived);
		OP_TRY(visit(context, file->path, archived));
	}
	return NULL;
}

bool op_debug_section_address(const struct op_debug_data *data, const char *name, uint64_t *ret)
{
	GElf_Shdr header;
	if (!data->elf || !op_elf_any_section(&(struct op_elf){ .elf = data->elf }, name, &header))
		return false;
	*ret = header.sh_addr;
	return true;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(op_inherited_attribute(*die, name, &attribute));
}

static struct op_error *set_file(struct op_debug_data *data, Dwarf_Die *unit, const char *file,
				 struct op_source_line *ret)
{
	ret->file = file;
	if (!file || *file == '/')
		return NULL;
	uint32_t *known = op_id_map_insert(&data->string_ids, (uintptr_t)file);
	OP_TRY_ALLOC(known);
	if (!*known) {
		// A relative directory of compilation is on some of its files already.
		Dwarf_Attribute room;
		const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &room));
		bool is_whole =
			!dir || !*dir || (op_starts_with(file, dir) && file[strlen(dir)] == '/');
		OP_AUTO_FREE char *path = is_whole ? strdup(file) : op_format("%s/%s", dir, file);
		OP_TRY_ALLOC(path && op_strings_add(&data->strings, path));
		*known = data->strings.list.count;
	}
	ret->file = data->strings.list.items[*known - 1];
	return NULL;
}

struct op_error *op_debug_line(struct op_debug_data *data, uint64_t address,
			       struct op_source_line *ret)
{
	*ret = (struct op_source_line){ 0 };
	uint32_t found = op_die_index_find(&data->unit_index, address);
	Dwarf_Die *unit = found ? &data->unit_index.dies.items[found - 1].die : NULL;
	Dwarf_Lines *rows;
	size_t count;
	if (unit && dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrclines(unit, &rows, &count))
		return warn_of_damage(data);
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

static struct op_error *seek_split(struct op_debug_data *data, struct unit *unit, Dwarf_Die *top)
{
	OP_SCOPED(op_split_unit) split = { 0 };
	const struct op_split_file *file;
	OP_TRY(open_split(data, top, &split, &file));
	if (!file)
		return NULL;
	OP_TRY_ALLOC(unit->split = malloc(sizeof(split)));
	*unit->split = split;
	split = (struct op_split_unit){ 0 };
	return NULL;
}

// Sets *ret to the function's number plus one, or to 0.
static struct op_error *find_function(struct unit *unit, Dwarf_Die *top, uint64_t address,
				      uint32_t *ret)
{
	while (!(*ret = op_die_index_find(&unit->functions, address)) &&
	       !unit->is_searched_through) {
		unit->is_searched_through = unit->is_indexed;
		unit->is_indexed = true;
		forget_functions(unit);
		unit->functions.split = unit->split;
		OP_TRY_ALLOC(index_functions(&unit->functions,
					     unit->split ? &unit->split->top : top,
					     unit->is_searched_through, 0) &&
			     die_indexes_extend(&unit->inlined, unit->functions.dies.count));
		op_die_index_sort(&unit->functions);
	}
	return NULL;
}

// dwarf_decl_file() takes file 0 for none, and DWARF 5 uses it. A split unit's files are listed
// with its `skeleton`, which is otherwise NULL.
static struct op_error *read_position(struct op_debug_data *data, Dwarf_CU *skeleton,
				      Dwarf_Attribute *file, Dwarf_Attribute *line,
				      struct op_source_line *ret)
{
	Dwarf_Word index, number;
	Dwarf_Half version;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (dwarf_formudata(file, &index) || dwarf_formudata(line, &number) ||
	    !dwarf_cu_die(skeleton ? skeleton : file->cu, &unit, &version, NULL, NULL, NULL, NULL,
			  NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	ret->line = number;
	return set_file(data, &unit, dwarf_filesrc(files, index, NULL, NULL), ret);
}

static bool is_cxx(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static struct op_error *read_name(struct op_debug_data *data, Dwarf_Die *die, const char **ret)
{
	*ret = string_of(die, DW_AT_linkage_name);
	*ret = *ret ? *ret : string_of(die, DW_AT_MIPS_linkage_name);
	if (*ret)
		return NULL;
	*ret = string_of(die, DW_AT_name);
	// An external function with no mangled name is extern "C".
	if (!*ret || dwarf_tag(die) != DW_TAG_inlined_subroutine || !is_cxx(die) ||
	    op_inherited_attribute(*die, DW_AT_external, &(Dwarf_Attribute){ 0 }))
		return NULL;
	Dwarf_Die declaration = op_declaration_of(*die);
	uint32_t *known = op_id_map_insert(&data->string_ids, (uintptr_t)declaration.addr);
	OP_TRY_ALLOC(known);
	if (!*known) {
		OP_SCOPED(op_buffer) name = { 0 };
		op_add_qualifiers(&declaration, &name);
		op_buffer_printf(&name, "%s", *ret);
		OP_TRY_ALLOC(!name.failed && op_strings_add(&data->strings, op_buffer_text(&name)));
		*known = data->strings.list.count;
	}
	*ret = data->strings.list.items[*known - 1];
	return NULL;
}

static struct op_error *add_scope(struct op_debug_data *data, Dwarf_CU *skeleton, Dwarf_Die *die,
				  struct op_scopes *scopes)
{
	struct op_scope_at scope = { 0 };
	OP_TRY(read_name(data, die, &scope.name));
	Dwarf_Attribute file, line;
	OP_TRY(read_position(data, skeleton, op_inherited_attribute(*die, DW_AT_decl_file, &file),
			     op_inherited_attribute(*die, DW_AT_decl_line, &line),
			     &scope.declared));
	OP_TRY(read_position(data, skeleton, dwarf_attr(die, DW_AT_call_file, &file),
			     dwarf_attr(die, DW_AT_call_line, &line), &scope.called_from));
	OP_TRY_ALLOC(op_scopes_push(scopes, scope));
	return NULL;
}

struct op_error *op_debug_scopes(struct op_debug_data *data, uint64_t address,
				 struct op_scopes *scopes)
{
	scopes->count = 0;
	uint32_t found = op_die_index_find(&data->unit_index, address), function;
	// Some functions would have names and others none, which would give false callers.
	if (!found || data->lacks_shared)
		return NULL;
	struct unit *unit = &data->units.items[found - 1];
	Dwarf_Die *top = &data->unit_index.dies.items[found - 1].die;
	if (!unit->is_indexed)
		OP_TRY(seek_split(data, unit, top));
	OP_TRY(find_function(unit, top, address, &function));
	if (!function)
		return NULL;
	struct op_die_index *index = &unit->inlined.items[function - 1];
	if (!index->dies.count) {
		Dwarf_Die *die = &unit->functions.dies.items[function - 1].die;
		index->split = unit->split;
		OP_TRY_ALLOC(op_die_index_add(index, die, 0) && index_inlined(index, die, 1, 0));
		op_die_index_sort(index);
	}
	for (uint32_t at = op_die_index_find(index, address); at;
	     at = index->dies.items[at - 1].outer)
		OP_TRY(add_scope(data, unit->split ? top->cu : NULL, &index->dies.items[at - 1].die,
				 scopes));
	return NULL;
}
