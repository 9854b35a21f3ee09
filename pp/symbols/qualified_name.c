#include "pp/symbols/qualified_name.h"

#include <dwarf.h>

#define MOST_REFERENCES 8
#define MOST_NESTING 64

Dwarf_Die op_declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute room;
	Dwarf_Die next;
	for (int i = 0; i < MOST_REFERENCES &&
			(dwarf_attr(&die, DW_AT_abstract_origin, &room) ||
			 dwarf_attr(&die, DW_AT_specification, &room)) &&
			dwarf_formref_die(&room, &next);
	     i++)
		die = next;
	return die;
}

// Entries name no parent, but lie in order: the one to enter is the last that starts before.
static bool step_toward(Dwarf_Die *outer, const Dwarf_Die *wanted)
{
	Dwarf_Die next;
	if (dwarf_child(outer, outer))
		return false;
	while (outer->addr < wanted->addr && dwarf_siblingof(outer, &next) == 0 &&
	       next.addr <= wanted->addr)
		*outer = next;
	return outer->addr < wanted->addr;
}

static void add_qualifiers(Dwarf_Die *declaration, int depth, struct op_buffer *out)
{
	Dwarf_Die outer;
	if (!dwarf_diecu(declaration, &outer, NULL, NULL))
		return;
	for (; depth < MOST_NESTING && step_toward(&outer, declaration); depth++) {
		int tag = dwarf_tag(&outer);
		if (tag == DW_TAG_lexical_block)
			continue;
		// A method's or a class's body may lie apart from its declaration.
		Dwarf_Die declared = op_declaration_of(outer);
		if (declared.addr != outer.addr) {
			out->size = 0;
			add_qualifiers(&declared, depth + MOST_NESTING / 4, out);
		}
		const char *name = dwarf_diename(&outer);
		op_buffer_printf(out, "%s::",
				 name			 ? name :
				 tag == DW_TAG_namespace ? "(anonymous namespace)" :
							   "{unnamed type}");
	}
}

void op_add_qualifiers(Dwarf_Die *declaration, struct op_buffer *out)
{
	add_qualifiers(declaration, 0, out);
}
