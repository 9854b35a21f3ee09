#include "libop/time_range.h"

#include <ctype.h>
#include <strings.h>

#include "libop/quantity.h"
#include "libutil/text.h"

#define FORMS "Write it as 14:00, '2026-12-25 14:00', 2026-12-25T14:00+01:00, 90s or '2 hours ago'."
#define LONGEST_TEXT 128
#define LAST_SECOND INT64_C(9000000000) // In the year 2255. Nanoseconds still fit.
// until:00:10 may follow since:23:50, while until:14:00 after since:14:05 is a slip.
#define LONGEST_NIGHT (12 * OP_HOUR)

// A time, as far as its text tells it.
struct typed {
	const char *tag, *text;
	struct op_time_bound bound; // Given at once, unless there is a date or a time of day.
	struct tm parts;
	uint64_t fraction;
	bool has_year, has_date, has_time, has_zone;
	long zone; // In seconds east.
};

static const char *skip_gap(const char *text)
{
	return text + strspn(text, " \t,_");
}

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);
	if (!length || strncasecmp(*text, word, length) != 0 ||
	    isalpha((unsigned char)(*text)[length]))
		return false;
	*text += length;
	return true;
}

// A format that fails halfway must change nothing.
static bool take_format(const char **text, const char *format, struct tm *parts)
{
	struct tm tried = *parts;
	const char *end = strptime(*text, format, &tried);
	if (!end || isdigit((unsigned char)*end) || *end == ':')
		return false;
	*parts = tried;
	*text = end;
	return true;
}

static bool starts_with_year(const char *text)
{
	return strspn(text, "0123456789") == 4;
}

static uint64_t take_fraction(const char **text)
{
	uint64_t fraction = 0, digit = OP_SECOND;
	if (!**text || !strchr(".,", **text) || !isdigit((unsigned char)(*text)[1]))
		return 0;
	for (++*text; isdigit((unsigned char)**text); ++*text)
		fraction += (**text - '0') * (digit /= 10);
	return fraction;
}

static bool take_date(struct typed *typed, const char **text)
{
	struct tm *parts = &typed->parts;
	bool is_yesterday = take_word(text, "yesterday");
	if (is_yesterday || take_word(text, "today")) {
		parts->tm_mday -= is_yesterday;
		timegm(parts);
		return true;
	}
	bool has_year = starts_with_year(*text) ? take_format(text, "%Y-%m-%d", parts) ||
							  take_format(text, "%Y/%m/%d", parts) :
						  strspn(*text, "0123456789") == 8 &&
							  take_format(text, "%Y%m%d", parts);
	typed->has_year |= has_year;
	return has_year || take_format(text, "%b %d", parts) || take_format(text, "%d %b", parts);
}

static bool take_time_of_day(struct typed *typed, const char **text)
{
	static const char *const formats[] = { "%I:%M:%S %p", "%I:%M %p",  "%I %p",  "%H:%M:%S",
					       "%H:%M",	      "T%H:%M:%S", "T%H:%M", "T%H%M%S",
					       "t%H:%M:%S",   "t%H:%M" };
	bool is_taken = take_word(text, "midnight");
	if (!is_taken && (is_taken = take_word(text, "noon")))
		typed->parts.tm_hour = 12;
	for (size_t i = 0; i < OP_COUNT(formats) && !is_taken; i++)
		is_taken = take_format(text, formats[i], &typed->parts);
	typed->fraction = is_taken ? take_fraction(text) : 0;
	return is_taken;
}

static bool take_zone(struct typed *typed, const char **text)
{
	struct tm parts = { 0 };
	bool is_named = take_word(text, "UTC") || take_word(text, "GMT") || take_word(text, "Z");
	bool is_numbered = **text && strchr("+-", **text) && take_format(text, "%z", &parts);
	typed->zone = parts.tm_gmtoff;
	return is_named || is_numbered;
}

// Other zones' names mean different things in different countries.
static bool take_local_zone(struct typed *typed, const char **text)
{
	for (int is_summer = 0; is_summer < 2; is_summer++) {
		if (take_word(text, tzname[is_summer])) {
			typed->parts.tm_isdst = is_summer;
			return true;
		}
	}
	return false;
}

static bool take_part(struct typed *typed, const char **text)
{
	if (!typed->has_date && take_date(typed, text))
		return typed->has_date = true;
	if (!typed->has_time && take_time_of_day(typed, text))
		return typed->has_time = true;
	if (typed->has_date && !typed->has_year && starts_with_year(*text))
		return typed->has_year = take_format(text, "%Y", &typed->parts);
	if (typed->has_time && !typed->has_zone && take_zone(typed, text))
		return typed->has_zone = true;
	return typed->has_time && take_local_zone(typed, text);
}

static bool read_calendar(struct typed *typed, const char *text, uint64_t now)
{
	localtime_r(&(time_t){ (time_t)(now / OP_SECOND) }, &typed->parts);
	typed->parts.tm_hour = typed->parts.tm_min = typed->parts.tm_sec = 0;
	typed->parts.tm_isdst = -1;
	bool has_weekday = take_format(&text, "%a", &(struct tm){ 0 });
	for (text = skip_gap(text); *text; text = skip_gap(text))
		if (!take_part(typed, &text))
			return false;
	return typed->has_date || (typed->has_time && !has_weekday);
}

static bool read_age(char *text, uint64_t *ret)
{
	size_t length = strlen(text), suffix = strlen("ago");
	if (length > suffix && strcasecmp(text + length - suffix, "ago") == 0)
		text[length - suffix] = 0;
	const char *rest = text;
	*ret = 0;
	if (take_word(&rest, "now") && !*rest)
		return true;
	return (rest == text || *rest == '-') && op_parse_duration(rest + (*rest == '-'), ret);
}

static bool read_epoch(const char *text, uint64_t *ret)
{
	char *end;
	if (*text != '@' || !isdigit((unsigned char)text[1]))
		return false;
	uint64_t seconds = strtoull(text + 1, &end, 10);
	text = end;
	*ret = seconds * OP_SECOND + take_fraction(&text);
	return !*text && seconds < LAST_SECOND;
}

static bool read_text(struct typed *typed, uint64_t now)
{
	char copy[LONGEST_TEXT];
	uint64_t age;
	if (snprintf(copy, sizeof(copy), "%s", typed->text) >= (int)sizeof(copy))
		return false;
	const char *text = op_trim(copy);
	if (read_calendar(typed, text, now))
		return true;
	typed->has_date = typed->has_time = false;
	if (read_age(op_trim(copy), &age))
		typed->bound = (struct op_time_bound){ true, true, now - OP_MIN(age, now) };
	else
		typed->bound.is_given = read_epoch(text, &typed->bound.wall);
	return typed->bound.is_given;
}

bool op_looks_like_time(const char *text)
{
	tzset();
	return read_text(&(struct typed){ .text = text }, op_now(CLOCK_REALTIME));
}

static struct op_error *ambiguous(const struct typed *typed, const char *why)
{
	return op_error_new(EINVAL, "%s%s is ambiguous: %s", typed->tag, typed->text, why);
}

static struct op_error *explain_bad_text(const struct typed *typed)
{
	const char *text = typed->text, *last_word = strrchr(text, ' ');
	int day_and_month = 0;
	sscanf(text, "%*2[0-9]%*1[-/.]%*2[0-9]%n", &day_and_month);
	if (op_parse_u64(text, 10, &(uint64_t){ 0 }))
		return op_error_advise(ambiguous(typed, "it has no unit"),
				       "Write an age as %ss or %smin, a time of day as 14:00, and "
				       "seconds since 1970 as @%s.",
				       text, text, text);
	if (day_and_month && text[strspn(text, "0123456789")] != '.')
		return op_error_advise(ambiguous(typed, "the day or the month may come first"),
				       "Write a date as 2026-12-25.");
	OP_AUTO_FREE char *zoneless = last_word ? strndup(text, last_word - text) : NULL;
	if (zoneless && strchr(zoneless, ':') && isupper((unsigned char)last_word[1]) &&
	    op_looks_like_time(zoneless))
		return op_error_advise(ambiguous(typed, "only UTC and the local zone go by name"),
				       "Give the zone as an offset, as in '%s +01:00'.", zoneless);
	return op_error_advise(op_error_new(EINVAL, "%s%s is not a time", typed->tag, text), FORMS);
}

static bool is_same_reading(const struct tm *a, const struct tm *b)
{
	return a->tm_mday == b->tm_mday && a->tm_hour == b->tm_hour && a->tm_min == b->tm_min;
}

// How many moments the clock reads so: none or two around a change to or from summer time.
static size_t find_moments(const struct typed *typed, struct tm parts, time_t moments[2])
{
	if (typed->has_zone) {
		moments[0] = timegm(&parts) - typed->zone;
		return 1;
	}
	size_t count = 0;
	for (int is_summer = 1; is_summer >= 0; is_summer--) {
		struct tm tried = parts;
		tried.tm_isdst = is_summer;
		moments[count] = mktime(&tried);
		count += tried.tm_isdst == is_summer && parts.tm_isdst != !is_summer &&
			 is_same_reading(&tried, &parts);
	}
	if (!count)
		moments[0] = mktime(&parts);
	return count;
}

static uint64_t wall_of(const struct typed *typed, time_t moment)
{
	return OP_MIN(OP_MAX((int64_t)moment, 0), LAST_SECOND) * OP_SECOND + typed->fraction;
}

static uint64_t rough_wall(const struct typed *typed)
{
	time_t moments[2];
	find_moments(typed, typed->parts, moments);
	return wall_of(typed, moments[0]);
}

// Put a time of day on the date of `wall`, or that many days later.
static void set_date(struct typed *typed, uint64_t wall, int days)
{
	time_t seconds = (time_t)(wall / OP_SECOND) + typed->zone;
	struct tm date;
	(typed->has_zone ? gmtime_r : localtime_r)(&seconds, &date);
	date.tm_mday += days;
	timegm(&date);
	typed->parts.tm_year = date.tm_year;
	typed->parts.tm_mon = date.tm_mon;
	typed->parts.tm_mday = date.tm_mday;
}

static void set_latest_date(struct typed *typed, uint64_t limit)
{
	set_date(typed, limit, 0);
	if (rough_wall(typed) > limit)
		set_date(typed, limit, -1);
}

static struct op_error *settle(struct typed *typed)
{
	if (!typed->text || typed->bound.is_given)
		return NULL;
	struct tm normal = typed->parts;
	timegm(&normal);
	if (normal.tm_mon != typed->parts.tm_mon)
		return op_error_advise(op_error_new(EINVAL, "%s%s is not in the calendar",
						    typed->tag, typed->text),
				       FORMS);
	time_t moments[2];
	size_t count = find_moments(typed, typed->parts, moments);
	typed->bound = (struct op_time_bound){ true, false, wall_of(typed, moments[0]) };
	if (count == 1 || !typed->has_time)
		return NULL;
	if (!count)
		return op_error_advise(op_error_new(EINVAL, "%s%s is not a local time on that day",
						    typed->tag, typed->text),
				       "Summer time skipped it, or it has the other season's zone. "
				       "Give another time, or an offset such as +01:00.");
	char zones[2][8];
	for (size_t i = 0; i < 2; i++)
		strftime(zones[i], sizeof(zones[i]), "%z", localtime_r(&moments[i], &normal));
	return op_error_advise(ambiguous(typed, "it came twice, as summer time ended"),
			       "Add the zone: %s for the first, or %s for the second.", zones[0],
			       zones[1]);
}

static bool lacks_date(const struct typed *typed)
{
	return typed->has_time && !typed->has_date;
}

static struct op_error *read_bound(struct typed *typed, uint64_t now)
{
	if (!typed->text)
		return NULL;
	if (!read_text(typed, now))
		return explain_bad_text(typed);
	if (lacks_date(typed))
		set_latest_date(typed, now);
	else if (typed->has_date && !typed->has_year && rough_wall(typed) > now + OP_DAY)
		typed->parts.tm_year--;
	return NULL;
}

static uint64_t known_wall(const struct typed *typed)
{
	return typed->bound.is_given ? typed->bound.wall : rough_wall(typed);
}

// A time of day takes its date from the other end.
static void share_date(struct typed *since, struct typed *until)
{
	if (lacks_date(until)) {
		uint64_t start = known_wall(since);
		set_date(until, start, 1);
		if (rough_wall(until) - start >= LONGEST_NIGHT)
			set_date(until, start, 0);
	} else if (lacks_date(since) && !until->bound.is_relative) {
		uint64_t end = known_wall(until);
		set_date(since, end, -1);
		if (end - rough_wall(since) >= LONGEST_NIGHT)
			set_date(since, end, 0);
	}
}

struct op_error *op_parse_time_range(const char *since_text, const char *until_text, uint64_t now,
				     struct op_time_range *ret)
{
	struct typed since = { .tag = "since:", .text = since_text },
		     until = { .tag = "until:", .text = until_text };
	tzset();
	OP_TRY(read_bound(&since, now));
	OP_TRY(read_bound(&until, now));
	if (since_text && until_text)
		share_date(&since, &until);
	OP_TRY(settle(&since));
	OP_TRY(settle(&until));
	*ret = (struct op_time_range){ since.bound, until.bound };
	if (!since_text || !until_text || since.bound.wall < until.bound.wall)
		return NULL;
	if (since.bound.wall == until.bound.wall)
		return op_error_advise(
			op_error_new(EINVAL, "the range is empty: it starts and ends at %s",
				     op_date_of(since.bound.wall).text),
			"Give a later until:. A date alone means the start of that day.");
	return op_error_advise(op_error_new(EINVAL,
					    "the range is reversed: since:%s is %s, which is after "
					    "until:%s, %s",
					    since_text, op_date_of(since.bound.wall).text,
					    until_text, op_date_of(until.bound.wall).text),
			       "Swap the two, or give each its date.");
}
