// The names of C++, Rust and Java symbols as people read them. Each function gives a new string,
// or NULL when out of memory. A symbol that cannot be decoded stands for itself.
#pragma once

enum op_demangling {
	OP_DEMANGLE_NORMAL, // As c++filt prints it.
	OP_DEMANGLE_NONE,
	OP_DEMANGLE_SMART, // With the C++ library's types as they are written, and no Rust hash.
};

/** In every mode, without a symbol version but with the "@plt" of a stub. */
char *op_demangle(const char *symbol, enum op_demangling mode);
/**
 * As a user would type it: with no parameters, return type, qualifiers, ABI tags or clone suffix.
 * OP_DEMANGLE_NONE counts as OP_DEMANGLE_NORMAL.
 */
char *op_demangle_bare(const char *symbol, enum op_demangling mode);
/** Still mangled, but without suffixes such as ".isra.0.cold". */
char *op_symbol_without_clones(const char *symbol);
/** A key that one function has in every build, and that its overloads do not have. */
char *op_pairing_name(const char *symbol);
