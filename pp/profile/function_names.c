#include "pp/profile/function_names.h"

#include <ctype.h>

#include "libutil/nearest.h"

// Takes `spelling`.
static bool add_spelling(struct op_strings *spellings, char *spelling)
{
	bool added = spelling &&
		     (op_strings_has(spellings, spelling) || op_strings_add(spellings, spelling));
	free(spelling);
	return added;
}

// Of C, "sum.cold" is printed apart from "sum", so each of the two names must mean one row.
static bool has_parameters(const struct op_function *function)
{
	return op_starts_with(function->symbol, "_Z") || op_starts_with(function->symbol, "_R") ||
	       strchr(function->symbol, '(');
}

// Of a leading "operator" and its sign, whose brackets do not pair up; or 0.
static size_t operator_length(const char *text)
{
	size_t word = strlen("operator");
	return op_starts_with(text, "operator") ? word + strspn(text + word, "<>=-") : 0;
}

bool op_split_function_names(struct op_strings *names, const char *list)
{
	OP_SCOPED(op_buffer) escaped = { 0 };
	for (int depth = 0; *list;) {
		size_t length = op_starts_with(list, "\\,") ? 2 : OP_MAX(operator_length(list), 1);
		depth += strchr("(<[{", *list) ? 1 : depth && strchr(")>]}", *list) ? -1 : 0;
		op_buffer_add(&escaped, "\\", *list == ',' && depth);
		op_buffer_add(&escaped, list, length);
		list += length;
	}
	return !escaped.failed && op_strings_split(names, op_buffer_text(&escaped));
}

static void drop_template_arguments(char *name)
{
	char *out = name, last = 0;
	size_t depth = 0;
	for (const char *in = name; *in; last = *in++) {
		bool is_in_word = isalnum((uint8_t)last) || last == '_';
		size_t sign = is_in_word ? 0 : operator_length(in);
		if (sign) {
			memmove(out, in, depth ? 0 : sign);
			out += depth ? 0 : sign;
			in += sign - 1;
		} else if (*in == '<' && (depth || (last && !strchr(":.", last)))) {
			depth++; // Elsewhere, it starts Rust's <Type as Trait> or Java's <init>.
		} else if (depth) {
			depth -= *in == '>';
		} else {
			*out++ = *in;
		}
	}
	*out = 0;
}

// Of a name that came demangled, as those of folded stacks do.
static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');
	if (!at || (at[1] && at[1] != ' '))
		return;
	for (size_t depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			*at = 0;
			return;
		}
	}
}

// A new string: the least that names the function, along with its overloads and instances.
static char *shortest_name(const struct op_function *function, enum op_demangling mode)
{
	if (function->gap || !has_parameters(function))
		return strdup(function->name);
	char *name = op_demangle_bare(function->symbol, mode);
	if (name && strcmp(name, function->symbol) == 0)
		drop_parameters(name);
	if (name)
		drop_template_arguments(name);
	return name;
}

bool op_spell_function(const struct op_function *function, struct op_strings *spellings)
{
	if (!op_strings_add(spellings, function->name))
		return false;
	if (function->gap)
		return true;
	if (!add_spelling(spellings, strdup(function->symbol)))
		return false;
	const enum op_demangling modes[] = { OP_DEMANGLE_NORMAL, OP_DEMANGLE_SMART };
	for (size_t i = 0; has_parameters(function) && i < OP_COUNT(modes); i++)
		if (!add_spelling(spellings, op_demangle(function->symbol, modes[i])) ||
		    !add_spelling(spellings, op_demangle_bare(function->symbol, modes[i])) ||
		    !add_spelling(spellings, shortest_name(function, modes[i])))
			return false;
	return true;
}

bool op_same_spelling(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " \t");
		b += strspn(b, " \t");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

struct op_error *op_list_nearest_functions(const struct op_resolver *resolver, const char *typed,
					   struct op_buffer *out)
{
	struct op_nearest nearest = { .typed = typed };
	OP_SCOPED(op_strings) names = { 0 };
	for (uint32_t id = 0; id < op_function_count(resolver); id++) {
		const struct op_function *function = op_function_at(resolver, id);
		OP_AUTO_FREE char *shortest = shortest_name(function, OP_DEMANGLE_NORMAL);
		const char *name = shortest ? op_strings_keep(&names, shortest) : NULL;
		OP_SCOPED(op_strings) spellings = { 0 };
		OP_TRY_ALLOC(name && op_spell_function(function, &spellings));
		// Only the parameters differ.
		if (op_starts_with(typed, name) && typed[strlen(name)] == '(')
			op_nearest_offer(&nearest, name, typed);
		OP_VECTOR_FOR_EACH(spelling, &spellings.list)
			op_nearest_offer(&nearest, name, *spelling);
	}
	op_nearest_keep_slips(&nearest);
	op_buffer_printf(out, "%s", nearest.count ? "The nearest are " : "No name is like it");
	op_nearest_list(&nearest, "", out);
	op_buffer_printf(out, ".");
	return NULL;
}
