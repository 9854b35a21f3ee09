// The JVMTI agent's symbols: a class's signature, a method's name and its signature, joined.
#pragma once

#include "libutil/buffer.h"

/**
 * Add "void java.lang.Foo.bar(int)" for "Ljava/lang/Foo;bar(I)V". False, with nothing added, for
 * any other kind of symbol. The suffix is the "~N" or "%N" that tells compilations apart.
 */
bool op_demangle_java(const char *symbol, bool with_signature, bool with_suffix,
		      struct op_buffer *out);
