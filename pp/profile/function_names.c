#include "pp/profile/function_names.h"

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
		    !add_spelling(spellings, op_demangle_bare(function->symbol, modes[i])))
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
	for (uint32_t id = 0; id < op_function_count(resolver); id++) {
		const struct op_function *function = op_function_at(resolver, id);
		OP_SCOPED(op_strings) spellings = { 0 };
		OP_TRY_ALLOC(op_spell_function(function, &spellings));
		OP_VECTOR_FOR_EACH(spelling, &spellings.list)
			op_nearest_offer(&nearest, function->name, *spelling);
	}
	op_nearest_list(&nearest, "", out);
	return NULL;
}
