// g++ records no mangled name for what is local to a unit, and "operator()" alone says little.
#pragma once

#include <elfutils/libdw.h>

#include "libutil/buffer.h"

/** The entry that declares the function which `die` is a copy or the definition of. */
Dwarf_Die op_declaration_of(Dwarf_Die die);
/** As dwarf_attr_integrate(). */
Dwarf_Attribute *op_inherited_attribute(Dwarf_Die die, unsigned int name, Dwarf_Attribute *room);
/** Fill the empty `out` with the scopes that a declaration lies in, each followed by "::". */
void op_add_qualifiers(Dwarf_Die *declaration, struct op_buffer *out);
