#include "pp/symbols/demangle_java.h"

#include "libutil/auto.h"

static const char *primitive_name(char code)
{
	static const char *const names[] = {
		['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
		['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
	};
	return (unsigned char)code < OP_COUNT(names) ? names[(unsigned char)code] : NULL;
}

// What follows the type at `at`, or NULL if there is none.
static const char *add_type(const char *at, struct op_buffer *out)
{
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	const char *primitive = primitive_name(*at);
	if (primitive) {
		op_buffer_printf(out, "%s", primitive);
	} else {
		if (*at != 'L' || at[1] == ';')
			return NULL;
		for (at++; *at != ';'; at++) {
			if (!*at)
				return NULL;
			op_buffer_add(out, *at == '/' ? "." : at, 1);
		}
	}
	while (dimensions--)
		op_buffer_printf(out, "[]");
	return at + 1;
}

static const char *add_parameters(const char *at, struct op_buffer *out)
{
	for (const char *first = at; at && *at != ')'; at = add_type(at, out))
		if (at != first)
			op_buffer_printf(out, ", ");
	return at ? at + 1 : NULL;
}

bool op_demangle_java(const char *symbol, bool with_signature, bool with_suffix,
		      struct op_buffer *out)
{
	if (*symbol != 'L' || !strchr(symbol, ';'))
		return false;
	OP_SCOPED(op_buffer) method = { 0 };
	OP_SCOPED(op_buffer) parameters = { 0 };
	OP_SCOPED(op_buffer) result = { 0 };
	const char *name = add_type(symbol, &method), *at = name ? strchr(name, '(') : NULL;
	if (!at || at == name)
		return false;
	op_buffer_printf(&method, ".%.*s", (int)(at - name), name);
	at = add_parameters(at + 1, &parameters);
	const char *suffix = at ? add_type(at, &result) : NULL;
	if (!suffix || (*suffix && *suffix != '~' && *suffix != '%'))
		return false;
	if (with_signature)
		op_buffer_printf(out, "%s %s(%s)", op_buffer_text(&result), op_buffer_text(&method),
				 op_buffer_text(&parameters));
	else
		op_buffer_add(out, method.data, method.size);
	op_buffer_printf(out, "%s", with_suffix ? suffix : "");
	out->failed |= method.failed || parameters.failed || result.failed;
	return true;
}
