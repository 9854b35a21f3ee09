#include "daemon/unwind/vetting.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libutil/map.h"

#define MOST_REGISTER 511
#define MOST_REMEMBERED 64
#define MOST_RULE_BYTES OP_MIB
#define INDEX_VERSION 1
#define FORMAT_OF(encoding) ((encoding)&0x0f)
#define PRIMARY_OF(opcode) ((opcode)&0xc0)

// How the entries of one CIE begin.
struct form {
	uint8_t encoding;
	bool has_sized_extras;
	size_t extras_size;
};
OP_DEFINE_MAP(form_map, uint64_t, struct form, op_hash_u64, op_equal_u64)

struct vetting {
	const struct op_frame_section *section;
	struct form_map forms; // By the CIE's offset.
	uint8_t *seen;	       // A bit for each offset.
	bool is_harmless, lacked_memory;
};

static void vetting_release(struct vetting *vetting)
{
	form_map_release(&vetting->forms);
	free(vetting->seen);
}

static void skip_address(const struct vetting *vetting, struct op_cursor *in, uint8_t encoding)
{
	unsigned int format = FORMAT_OF(encoding) & ~DW_EH_PE_signed;
	if (format > DW_EH_PE_udata8 || (encoding & 0x70) == DW_EH_PE_aligned)
		in->overrun = true;
	else if (format == DW_EH_PE_uleb128)
		op_cursor_varint(in);
	else if (format == DW_EH_PE_absptr)
		op_cursor_take(in, vetting->section->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	else
		op_cursor_take(in, 1U << (format - 1));
}

// r: a register, n: a number, b: a block, a: an address, and a digit: so many bytes.
static const char *operands_of(uint8_t opcode)
{
	static const char *const operands[0x40] = {
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};
	if (PRIMARY_OF(opcode))
		return PRIMARY_OF(opcode) == DW_CFA_offset ? "n" : "";
	return operands[opcode] ? operands[opcode] : "";
}

static bool are_harmless(const struct vetting *vetting, struct op_cursor rules, uint8_t encoding)
{
	unsigned int remembered = 0;
	bool is_harmless = rules.size <= MOST_RULE_BYTES;
	while (is_harmless && !rules.overrun && op_cursor_left(&rules)) {
		uint8_t opcode = op_cursor_u8(&rules);
		remembered += opcode == DW_CFA_remember_state;
		remembered -= opcode == DW_CFA_restore_state && remembered;
		is_harmless = remembered <= MOST_REMEMBERED;
		for (const char *operand = operands_of(opcode); *operand; operand++) {
			if (*operand == 'n')
				op_cursor_varint(&rules);
			else if (*operand == 'r')
				is_harmless &= op_cursor_varint(&rules) <= MOST_REGISTER;
			else if (*operand == 'b')
				op_cursor_block(&rules);
			else if (*operand == 'a')
				skip_address(vetting, &rules, encoding);
			else
				op_cursor_take(&rules, *operand - '0');
		}
	}
	return is_harmless && !rules.overrun;
}

static struct op_cursor cursor_between(const uint8_t *start, const uint8_t *end)
{
	return (struct op_cursor){ .data = start, .size = end > start ? end - start : 0 };
}

static bool read_form(const struct vetting *vetting, const Dwarf_CIE *cie, struct form *ret)
{
	struct op_cursor extras = { .data = cie->augmentation_data,
				    .size = cie->augmentation_data_size };
	*ret = (struct form){ .has_sized_extras = *cie->augmentation == 'z',
			      .extras_size = cie->fde_augmentation_data_size };
	for (const char *letter = cie->augmentation + ret->has_sized_extras; *letter; letter++) {
		if (*letter == 'R')
			ret->encoding = op_cursor_u8(&extras);
		else if (*letter == 'L')
			op_cursor_u8(&extras);
		else if (*letter == 'P')
			skip_address(vetting, &extras, op_cursor_u8(&extras));
		else if (!strchr("SBG", *letter))
			return false;
	}
	return !extras.overrun && are_harmless(vetting,
					       cursor_between(cie->initial_instructions,
							      cie->initial_instructions_end),
					       ret->encoding);
}

static int read_entry(const struct vetting *vetting, Dwarf_Off at, Dwarf_Off *next,
		      Dwarf_CFI_Entry *ret)
{
	const struct op_frame_section *section = vetting->section;
	*next = at;
	return dwarf_next_cfi(section->ident, section->data, section->is_eh_frame, at, next, ret);
}

// NULL if libdw cannot use it either, or must not.
static const struct form *form_at(struct vetting *vetting, Dwarf_Off at)
{
	struct form *form = form_map_find(&vetting->forms, at);
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (form || read_entry(vetting, at, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return form;
	form = form_map_insert(&vetting->forms, at);
	vetting->lacked_memory |= !form;
	vetting->is_harmless &= form && read_form(vetting, &entry.cie, form);
	return vetting->is_harmless ? form : NULL;
}

// Gives where the next entry is, or else `at`.
static Dwarf_Off vet_entry(struct vetting *vetting, Dwarf_Off at)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	vetting->seen[at / 8] |= 1 << at % 8;
	int status = read_entry(vetting, at, &next, &entry);
	const struct form *form =
		status || dwarf_cfi_cie_p(&entry) ? NULL : form_at(vetting, entry.fde.CIE_pointer);
	if (!form)
		return status > 0 ? at : next;
	struct op_cursor in = cursor_between(entry.fde.start, entry.fde.end);
	skip_address(vetting, &in, form->encoding);
	skip_address(vetting, &in, FORMAT_OF(form->encoding));
	op_cursor_take(&in, form->has_sized_extras ? op_cursor_varint(&in) : form->extras_size);
	vetting->is_harmless &= are_harmless(vetting, in, form->encoding);
	return next;
}

static void vet_in_turn(struct vetting *vetting)
{
	for (Dwarf_Off at = 0, next; vetting->is_harmless && at < vetting->section->data->d_size &&
				     (next = vet_entry(vetting, at)) > at;)
		at = next;
}

// Its rows may point anywhere, also into the middle of another entry.
static void vet_indexed(struct vetting *vetting, struct op_cursor rows, int64_t start)
{
	for (uint32_t count = op_cursor_le32(&rows); count && vetting->is_harmless; count--) {
		op_cursor_le32(&rows);
		uint64_t at = (int32_t)op_cursor_le32(&rows) - start;
		if (rows.overrun)
			vetting->is_harmless = false;
		else if (at < vetting->section->data->d_size &&
			 !(vetting->seen[at / 8] >> at % 8 & 1))
			vet_entry(vetting, at);
	}
}

// Leaves `index` at the count of its rows, if it has any.
static bool read_index(struct op_cursor *index, int64_t *start, bool *has_rows)
{
	uint8_t version = op_cursor_u8(index), of_start = op_cursor_u8(index),
		of_count = op_cursor_u8(index), of_rows = op_cursor_u8(index);
	*start = (int64_t)index->pos;
	*start += (int32_t)op_cursor_le32(index);
	*has_rows = of_count != DW_EH_PE_omit;
	return !index->overrun && version == INDEX_VERSION &&
	       of_start == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
	       (!*has_rows ||
		(of_count == DW_EH_PE_udata4 && of_rows == (DW_EH_PE_datarel | DW_EH_PE_sdata4)));
}

bool op_frame_index_start(struct op_cursor index, int64_t *ret)
{
	bool has_rows;
	return read_index(&index, ret, &has_rows);
}

struct op_error *op_vet_frames(const struct op_frame_section *section, bool *is_harmless)
{
	struct op_cursor index = section->index;
	int64_t start = 0;
	bool has_rows = false;
	*is_harmless = false;
	if (!section->data || !section->data->d_buf || section->ident[EI_DATA] != ELFDATA2LSB ||
	    (index.size && !read_index(&index, &start, &has_rows)))
		return NULL;
	OP_SCOPED(vetting) vetting = { .section = section,
				       .seen = calloc(section->data->d_size / 8 + 1, 1),
				       .is_harmless = true };
	OP_TRY_ALLOC(vetting.seen);
	struct op_cursor count = index;
	if (!section->has_no_end || !has_rows || !op_cursor_le32(&count))
		vet_in_turn(&vetting);
	if (has_rows)
		vet_indexed(&vetting, index, start);
	OP_TRY_ALLOC(!vetting.lacked_memory);
	*is_harmless = vetting.is_harmless;
	return NULL;
}
