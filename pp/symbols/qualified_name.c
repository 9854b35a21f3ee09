#include "pp/symbols/qualified_name.h"

#include <dwarf.h>

#define MOST_REFERENCES 8
#define MOST_NESTING 64

static bool step_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;
	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	// libdw 0.188 looks for the standard form's target in the wrong file.
	if (link.form == DW_FORM_ref_sup4)
		link.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&link, &next))
		return false;
	*die = next;
	return true;
}

Dwarf_Die op_declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < MOST_REFERENCES && step_to_origin(&die);)
		i++;
	return die;
}

Dwarf_Attribute *op_inherited_attribute(Dwarf_Die die, unsigned int name, Dwarf_Attribute *room)
{
	for (int i = 0; !dwarf_attr(&die, name, room); i++)
		if (i == MOST_REFERENCES || !step_to_origin(&die))
			return NULL;
	return room;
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
		Dwarf_Attribute room;
		const char *name =
			dwarf_formstring(op_inherited_attribute(outer, DW_AT_name, &room));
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
