#include "libutil/nearest.h"

#include <ctype.h>

// Longer names are compared by their starts.
#define MOST_COMPARED 128
// A name that holds all that was typed is as near as one with this many slips.
#define PART_DISTANCE 2

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, MOST_COMPARED), row[MOST_COMPARED + 1];
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < MOST_COMPARED && a[i]; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= length; j++) {
			bool differs = tolower((uint8_t)a[i]) != tolower((uint8_t)b[j - 1]);
			size_t best = OP_MIN(diagonal + differs, OP_MIN(row[j], row[j - 1]) + 1);
			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

void op_nearest_offer(struct op_nearest *nearest, const char *name, const char *spelling)
{
	size_t distance = edit_distance(nearest->typed, spelling), at = nearest->count;
	if (strlen(nearest->typed) > PART_DISTANCE && strcasestr(spelling, nearest->typed))
		distance = OP_MIN(distance, PART_DISTANCE);
	for (size_t i = 0; i < nearest->count; i++)
		at = strcmp(nearest->items[i].name, name) == 0 ? i : at;
	if (at < OP_MOST_NEAREST && at == nearest->count)
		nearest->count++;
	else if (nearest->items[at = OP_MIN(at, OP_MOST_NEAREST - 1)].distance <= distance)
		return;
	for (; at && nearest->items[at - 1].distance > distance; at--)
		nearest->items[at] = nearest->items[at - 1];
	nearest->items[at].name = name;
	nearest->items[at].distance = distance;
}

void op_nearest_keep_slips(struct op_nearest *nearest)
{
	size_t most = OP_MIN(nearest->items[0].distance, strlen(nearest->typed) / 3 + 1);
	while (nearest->count && nearest->items[nearest->count - 1].distance > most)
		nearest->count--;
}

void op_nearest_list(const struct op_nearest *nearest, const char *prefix, struct op_buffer *out)
{
	for (size_t i = 0; i < nearest->count; i++)
		op_buffer_printf(out, "%s%s%s",
				 !i			? "" :
				 i + 1 < nearest->count ? ", " :
							  " or ",
				 prefix, nearest->items[i].name);
}
