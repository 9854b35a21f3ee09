#include "pp/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "libutil/text.h"
#include "pp/symbols/clone_suffix.h"
#include "pp/symbols/demangle_java.h"
#include "pp/symbols/demangle_smart.h"

// Back-references let a short symbol stand for gigabytes of text. Such a one stays mangled.
#define LONGEST_NAME (256 * OP_KIB)

struct form {
	bool is_mangled;
	bool drops_clones, drops_parameters, drops_result, drops_hash;
	enum op_shortening shortening;
};

struct collector {
	struct op_buffer *text;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct collector *collector = context;
	op_buffer_add(collector->text, piece, size);
	// libiberty has no other way to stop. Its callback interface keeps its state on the stack.
	if (collector->text->size > LONGEST_NAME || collector->text->failed)
		longjmp(collector->too_long, 1);
}

typedef int demangler(const char *symbol, int options, demangle_callbackref take, void *context);

static bool run_demangler(demangler *run, const char *symbol, int options, struct op_buffer *text)
{
	struct collector collector = { .text = text };
	if (!setjmp(collector.too_long)) {
		if (run(symbol, options, collect, &collector) && text->size)
			return true;
	}
	text->size = 0;
	return false;
}

// Or the copy of a function for transactional memory.
static bool is_thunk(const char *symbol)
{
	return op_starts_with(symbol, "_ZTh") || op_starts_with(symbol, "_ZTv") ||
	       op_starts_with(symbol, "_ZTc") || op_starts_with(symbol, "_ZGT");
}

// Asked for no parameters, libiberty still prints those of the function that a thunk leads to.
static void cut_parameters(struct op_buffer *text)
{
	const char *name = op_buffer_text(text), *at = strrchr(name, ')');
	if (!at || strpbrk(at, ":>}"))
		return;
	for (size_t depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			text->size = at - name;
			text->data[text->size] = '\0';
			return;
		}
	}
}

static bool decode_cxx(const char *symbol, struct form form, struct op_buffer *out)
{
	OP_SCOPED(op_buffer) text = { 0 };
	int options = DMGL_ANSI | DMGL_VERBOSE | (form.drops_parameters ? 0 : DMGL_PARAMS) |
		      (form.drops_result ? DMGL_RET_DROP : 0);
	bool is_decoded = run_demangler(cplus_demangle_v3_callback, symbol, options, &text);
	out->failed |= text.failed;
	if (!is_decoded)
		return false;
	if (form.drops_parameters && is_thunk(symbol))
		cut_parameters(&text);
	op_shorten_cxx_name(op_buffer_text(&text), form.shortening, out);
	return true;
}

static bool decode(const char *symbol, struct form form, struct op_buffer *out)
{
	// Rust goes first, as its older symbols are also valid C++.
	return run_demangler(rust_demangle_callback, symbol, form.drops_hash ? 0 : DMGL_VERBOSE,
			     out) ||
	       decode_cxx(symbol, form, out) ||
	       op_demangle_java(symbol, !form.drops_parameters, !form.drops_clones, out);
}

// Up to "@VERSION", "@@VERSION" or "@plt". A path in the name of JIT code may hold an @ too.
static size_t unversioned_length(const char *symbol)
{
	const char *at = strchr(symbol + !!*symbol, '@');
	return at && !strpbrk(symbol, " /") ? (size_t)(at - symbol) : strlen(symbol);
}

static char *name_in_form(const char *symbol, struct form form)
{
	size_t length = unversioned_length(symbol);
	OP_AUTO_FREE char *stem = strndup(
		symbol, form.drops_clones ? op_length_without_clones(symbol, length) : length);
	if (!stem)
		return NULL;
	OP_SCOPED(op_buffer) text = { 0 };
	bool is_decoded = !form.is_mangled && decode(stem, form, &text);
	return text.failed ? NULL :
			     op_format("%s%s", is_decoded ? op_buffer_text(&text) : stem,
				       op_ends_with(symbol + length, "@plt") ? "@plt" : "");
}

char *op_demangle(const char *symbol, enum op_demangling mode)
{
	bool is_smart = mode == OP_DEMANGLE_SMART;
	struct form form = { .is_mangled = mode == OP_DEMANGLE_NONE,
			     .drops_hash = is_smart,
			     .shortening = is_smart ? OP_SHORTEN_ALL : OP_SHORTEN_NOTHING };
	return name_in_form(symbol, form);
}

char *op_demangle_bare(const char *symbol, enum op_demangling mode)
{
	struct form form = { .drops_clones = true,
			     .drops_parameters = true,
			     .drops_hash = true,
			     .shortening =
				     mode == OP_DEMANGLE_SMART ? OP_SHORTEN_ALL : OP_SHORTEN_TAGS };
	return name_in_form(symbol, form);
}

char *op_symbol_without_clones(const char *symbol)
{
	size_t length = unversioned_length(symbol);
	return op_format("%.*s%s", (int)op_length_without_clones(symbol, length), symbol,
			 symbol + length);
}

char *op_pairing_name(const char *symbol)
{
	// The variants of a constructor print alike. A template's result is left out because each
	// C++ library spells its constraints there in its own way.
	struct form form = { .drops_clones = true,
			     .drops_result = true,
			     .drops_hash = true,
			     .shortening = OP_SHORTEN_TYPES };
	return name_in_form(symbol, form);
}
