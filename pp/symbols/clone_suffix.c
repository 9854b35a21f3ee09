#include "pp/symbols/clone_suffix.h"

#include "libutil/text.h"

#define DIGITS "0123456789"
#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$" DIGITS

struct clone_kind {
	const char *suffix;
	bool needs_number;
};

// Not OpenMP's regions, a coroutine's parts or the versions for each CPU: those do other work.
static const struct clone_kind kinds[] = {
	{ ".isra", true },     { ".constprop", true },	 { ".part", true },
	{ ".clone", true },    { ".lto_priv", true },	 { ".llvm", true },
	{ ".__uniq", true },   { ".specialized", true }, { ".__part", true },
	{ ".memprof", true },  { ".cold", false },	 { ".localalias", false },
	{ ".argprom", false }, { ".argelim", false },	 { ".cfi", false },
};

// Where a final ".N" starts, or `length`.
static size_t before_number(const char *symbol, size_t length)
{
	size_t at = length;
	while (at && symbol[at - 1] >= '0' && symbol[at - 1] <= '9')
		at--;
	return at > 1 && at < length && symbol[at - 1] == '.' ? at - 1 : length;
}

// Where a final `suffix` starts, or `length`.
static size_t before_suffix(const char *symbol, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);
	return length > size && memcmp(symbol + length - size, suffix, size) == 0 ? length - size :
										    length;
}

static size_t before_last_clone(const char *symbol, size_t length)
{
	size_t end = before_number(symbol, length);
	for (size_t i = 0; i < OP_COUNT(kinds); i++) {
		size_t start = before_suffix(symbol, end, kinds[i].suffix);
		if (start < end && (end < length || !kinds[i].needs_number))
			return start;
	}
	// A number after any other word belongs to that word.
	bool stands_alone = before_number(symbol, end) < end || !memchr(symbol, '.', end);
	return stands_alone ? end : length;
}

// Unlike Go's main.run.func1.2, or whatever a JIT compiler calls its code.
static bool is_from_c_family(const char *symbol, size_t length)
{
	size_t identifier = strspn(symbol, IDENTIFIER_CHARACTERS);
	return identifier >= length || op_starts_with(symbol, "_Z") ||
	       op_starts_with(symbol, "_GLOBAL__") ||
	       op_starts_with(symbol + identifier, "._omp_fn.");
}

size_t op_length_without_clones(const char *symbol, size_t length)
{
	size_t stem = length;
	for (size_t shorter; (shorter = before_last_clone(symbol, stem)) < stem;)
		stem = shorter;
	return is_from_c_family(symbol, stem) ? stem : length;
}
