#include "libop/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define LARGEST (UINT64_C(1) << 62)

struct unit {
	uint64_t size;
	const char *names; // Each is followed by a space. The first is the one that we write.
};

// Both go from the largest down.
static const struct unit time_units[] = {
	{ 365 * OP_DAY, "y yr yrs year years " },
	{ 30 * OP_DAY, "mo month months " },
	{ 7 * OP_DAY, "w wk week weeks " },
	{ OP_DAY, "d day days " },
	{ OP_HOUR, "h hr hrs hour hours " },
	{ OP_MINUTE, "min m mins minute minutes " },
	{ OP_SECOND, "s sec secs second seconds " },
	{ OP_MILLISECOND, "ms msec millisecond milliseconds " },
	{ 0 },
};
static const struct unit *const days_and_less = &time_units[3];

static const struct unit size_units[] = {
	{ OP_MIB << 20, "T tb tib terabyte terabytes " },
	{ OP_MIB << 10, "G gb gib gigabyte gigabytes " },
	{ OP_MIB, "M mb mib megabyte megabytes " },
	{ OP_KIB, "K kb kib kilobyte kilobytes " },
	{ 1, "B byte bytes " },
	{ 0 },
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static size_t word_length(const char *text)
{
	size_t length = 0;
	while (isalpha((unsigned char)text[length]))
		length++;
	return length;
}

static bool take_word(const char **text, const char *names)
{
	size_t length = word_length(*text);
	for (; *names; names = strchr(names, ' ') + 1) {
		if (strcspn(names, " ") == length && strncasecmp(names, *text, length) == 0) {
			*text = skip_spaces(*text + length);
			return true;
		}
	}
	return false;
}

// Not by strtod(), which follows the locale, and takes "1e3" and "inf".
static bool take_number(const char **text, long double *ret)
{
	*ret = 1;
	if (take_word(text, "a an one "))
		return true;
	size_t digits = 0;
	long double scale = 1;
	bool has_point = false;
	for (*ret = 0; isdigit((unsigned char)**text) || (**text == '.' && !has_point); ++*text) {
		if (**text == '.') {
			has_point = true;
			continue;
		}
		*ret = *ret * 10 + (**text - '0');
		scale *= has_point ? 10 : 1;
		digits++;
	}
	*ret /= scale;
	*text = skip_spaces(*text);
	return digits;
}

// Rounded to the least unit, and with 64 bits of precision, so that it can be written exactly.
static bool add_quantity(const char **text, const struct unit *units, uint64_t least, uint64_t *sum)
{
	long double number;
	if (!take_number(text, &number))
		return false;
	while (units->size && !take_word(text, units->names))
		units++;
	long double count = number * units->size / least + 0.5L;
	if (!units->size || !(count * least + *sum < LARGEST))
		return false;
	*sum += (uint64_t)count * least;
	return true;
}

bool op_parse_duration(const char *text, uint64_t *ret)
{
	*ret = 0;
	text = skip_spaces(text);
	while (add_quantity(&text, time_units, OP_MILLISECOND, ret))
		if (!*text)
			return true;
	return false;
}

bool op_parse_size(const char *text, uint64_t *ret)
{
	*ret = 0;
	text = skip_spaces(text);
	return add_quantity(&text, size_units, 1, ret) && !*text;
}

static int name_length(const struct unit *unit)
{
	return (int)strcspn(unit->names, " ");
}

struct op_quantity_text op_duration_text(uint64_t duration)
{
	struct op_quantity_text out;
	if (duration < OP_MINUTE - OP_SECOND / 20) {
		uint64_t tenths = (duration + OP_SECOND / 20) / (OP_SECOND / 10);
		snprintf(out.text, sizeof(out.text), "%.*f s", tenths % 10 != 0,
			 (double)tenths / 10);
		return out;
	}
	duration = OP_MIN(duration, UINT64_MAX - OP_HOUR); // Rounding must not overflow.
	const struct unit *unit = days_and_less;
	while (duration + OP_SECOND / 2 < unit->size)
		unit++;
	const struct unit *next = unit + 1;
	uint64_t small = (duration + next->size / 2) / next->size, ratio = unit->size / next->size;
	int length = snprintf(out.text, sizeof(out.text), "%" PRIu64 " %.*s", small / ratio,
			      name_length(unit), unit->names);
	if (small % ratio)
		snprintf(out.text + length, sizeof(out.text) - length, " %" PRIu64 " %.*s",
			 small % ratio, name_length(next), next->names);
	return out;
}

static struct op_quantity_text exact_text(uint64_t value, const struct unit *unit)
{
	struct op_quantity_text out;
	while (unit[1].size && value % unit->size)
		unit++;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 "%.*s", value / unit->size,
		 name_length(unit), unit->names);
	return out;
}

struct op_quantity_text op_exact_duration_text(uint64_t duration)
{
	return exact_text(duration, days_and_less);
}

struct op_quantity_text op_exact_size_text(uint64_t size)
{
	return exact_text(size, size_units);
}
