#include "pp/symbols/split_unit.h"

#include <dwarf.h>

static uint64_t read_sized(struct op_cursor *in, uint8_t size)
{
	return size == 8 ? op_cursor_le64(in) : op_cursor_le32(in);
}

// DWARF 5 renamed the attributes of GNU's extension.
static Dwarf_Attribute *either(Dwarf_Die *die, int standard, int gnu, Dwarf_Attribute *room)
{
	return dwarf_attr(die, standard, room) ? room : dwarf_attr(die, gnu, room);
}

// As it stands: libdw would check it against a section that it may not have.
static uint64_t read_offset(const Dwarf_Attribute *attribute, struct op_cursor info,
			    uint8_t offset_size)
{
	if (!attribute)
		return 0;
	struct op_cursor in = op_cursor_from(info, attribute->valp - info.data);
	return attribute->form == DW_FORM_rnglistx ? op_cursor_varint(&in) :
						     read_sized(&in, offset_size);
}

bool op_skeleton_read(Dwarf_Die *unit, const struct op_dwarf_parts *parts, struct op_skeleton *ret)
{
	Dwarf_Attribute room;
	uint8_t offset_size;
	*ret = (struct op_skeleton){ 0 };
	if (!either(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &room) ||
	    dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &ret->id, NULL, &offset_size))
		return false;
	const char *name = dwarf_formstring(&room);
	const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &room));
	ret->name = name ? name : "";
	ret->dir = dir ? dir : "";
	if (dwarf_formaddr(dwarf_attr(unit, DW_AT_low_pc, &room), &ret->base))
		ret->base = 0;
	struct op_cursor info = parts->of[OP_DWARF_INFO];
	ret->addresses = op_cursor_from(
		parts->of[OP_DWARF_ADDR],
		read_offset(either(unit, DW_AT_addr_base, DW_AT_GNU_addr_base, &room), info,
			    offset_size));
	ret->ranges = op_cursor_from(
		parts->of[OP_DWARF_RANGES],
		read_offset(dwarf_attr(unit, DW_AT_GNU_ranges_base, &room), info, offset_size));
	return true;
}

static uint64_t item_at(struct op_cursor table, uint64_t index, uint8_t size)
{
	table = op_cursor_from(table, index < table.size ? index * size : UINT64_MAX);
	return read_sized(&table, size);
}

static enum op_dwarf_part part_of_column(uint32_t column, uint32_t version)
{
	switch (column) {
	case DW_SECT_INFO:
		return OP_DWARF_INFO;
	case DW_SECT_ABBREV:
		return OP_DWARF_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return OP_DWARF_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version >= 5 ? OP_DWARF_RNGLISTS : OP_DWARF_PARTS;
	default:
		return OP_DWARF_PARTS;
	}
}

// A .dwp file's index is a hash table of units, and each unit's share of each section (DWARF 5,
// section 7.3.5).
static bool narrow_to_unit(struct op_dwarf_parts *parts, uint64_t id)
{
	struct op_cursor in = parts->of[OP_DWARF_CU_INDEX];
	uint64_t version = op_cursor_le32(&in), columns = op_cursor_le32(&in);
	uint64_t units = op_cursor_le32(&in), slots = op_cursor_le32(&in);
	struct op_cursor ids = op_cursor_from(in, 0), rows = op_cursor_from(ids, 8 * slots),
			 table = op_cursor_from(rows, 4 * slots);
	if (columns > table.size / 4)
		return false;
	uint64_t row = 0;
	for (uint64_t tries = 0, at = id; !row && tries < slots; tries++, at += id >> 32 | 1) {
		row = item_at(rows, at & (slots - 1), 4);
		if (!row)
			return false;
		row = item_at(ids, at & (slots - 1), 8) == id ? row : 0;
	}
	for (uint64_t column = 0; row && column < columns; column++) {
		enum op_dwarf_part part = part_of_column(item_at(table, column, 4), version);
		if (part == OP_DWARF_PARTS)
			continue;
		struct op_cursor *share = &parts->of[part];
		*share = op_cursor_from(*share, item_at(table, row * columns + column, 4));
		share->size =
			OP_MIN(share->size, item_at(table, (units + row) * columns + column, 4));
	}
	return row;
}

bool op_split_unit_open(struct op_split_unit *unit, const struct op_skeleton *skeleton,
			const struct op_dwarf_parts *file)
{
	*unit = (struct op_split_unit){ .skeleton = *skeleton, .parts = *file };
	unit->parts.of[OP_DWARF_ADDR] = skeleton->addresses;
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (file->of[OP_DWARF_CU_INDEX].size && !narrow_to_unit(&unit->parts, skeleton->id)))
		return false;
	OP_AUTO(op_error) *err = op_dwarf_view_open(&unit->view, &unit->parts);
	uint8_t type;
	uint64_t id;
	for (Dwarf_CU *each = NULL; !err && dwarf_get_units(unit->view.dwarf, each, &each, NULL,
							    &type, &unit->top, NULL) == 0;)
		if (type == DW_UT_split_compile &&
		    dwarf_cu_info(each, &unit->version, NULL, NULL, NULL, &id, &unit->address_size,
				  &unit->offset_size) == 0 &&
		    id == skeleton->id)
			return true;
	op_split_unit_release(unit);
	return false;
}

void op_split_unit_release(struct op_split_unit *unit)
{
	op_dwarf_view_release(&unit->view);
	*unit = (struct op_split_unit){ 0 };
}

static struct op_cursor find_list(const struct op_split_unit *unit, const Dwarf_Attribute *ranges)
{
	uint64_t value = read_offset(ranges, unit->parts.of[OP_DWARF_INFO], unit->offset_size);
	if (unit->version < 5)
		return op_cursor_from(unit->skeleton.ranges, value);
	struct op_cursor lists = unit->parts.of[OP_DWARF_RNGLISTS];
	if (ranges->form != DW_FORM_rnglistx)
		return op_cursor_from(lists, value);
	size_t header_size = unit->offset_size == 8 ? 20 : 12;
	lists = op_cursor_from(lists, header_size);
	return op_cursor_from(lists, item_at(lists, value, unit->offset_size));
}

static bool next_in_old_list(const struct op_split_unit *unit, struct op_range_walk *walk)
{
	for (;;) {
		uint64_t start = read_sized(&walk->list, unit->address_size);
		uint64_t end = read_sized(&walk->list, unit->address_size);
		if (walk->list.overrun || (!start && !end))
			return false;
		if (start != (unit->address_size == 8 ? UINT64_MAX : UINT32_MAX)) {
			walk->start = walk->base + start;
			walk->end = walk->base + end;
			return true;
		}
		walk->base = end;
	}
}

static uint64_t read_indexed(const struct op_split_unit *unit, struct op_cursor *in)
{
	return item_at(unit->skeleton.addresses, op_cursor_varint(in), unit->address_size);
}

// A split file has no relocations, and so none of the entries that hold an address.
static bool next_in_list(const struct op_split_unit *unit, struct op_range_walk *walk)
{
	struct op_cursor *in = &walk->list;
	uint8_t kind;
	while ((kind = op_cursor_u8(in)) == DW_RLE_base_addressx)
		walk->base = read_indexed(unit, in);
	if (kind == DW_RLE_offset_pair) {
		walk->start = walk->base + op_cursor_varint(in);
		walk->end = walk->base + op_cursor_varint(in);
	} else if (kind == DW_RLE_startx_length || kind == DW_RLE_startx_endx) {
		walk->start = read_indexed(unit, in);
		walk->end = kind == DW_RLE_startx_endx ? read_indexed(unit, in) :
							 walk->start + op_cursor_varint(in);
	} else {
		return false;
	}
	return !in->overrun;
}

bool op_next_code_range(const struct op_split_unit *unit, Dwarf_Die *die,
			struct op_range_walk *walk)
{
	Dwarf_Attribute ranges;
	// libdw takes a list's base from the skeleton only if it has paired the two units itself.
	if (!unit || !dwarf_attr(die, DW_AT_ranges, &ranges)) {
		walk->at = dwarf_ranges(die, walk->at, &walk->base, &walk->start, &walk->end);
		return walk->at > 0;
	}
	if (!walk->at++) {
		walk->list = find_list(unit, &ranges);
		walk->base = unit->skeleton.base;
	}
	return unit->version < 5 ? next_in_old_list(unit, walk) : next_in_list(unit, walk);
}
