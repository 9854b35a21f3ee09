#include "pp/profile/spec.h"

#include <strings.h>

#include "libdb/layout.h"
#include "libdb/model.h"
#include "libop/elf_file.h"
#include "libop/settings.h"
#include "libutil/file.h"
#include "pp/profile/function_names.h"

#define MOST_WORDS_IN_A_TIME 6

static const char *const prefixes[OP_TAGS] = {
	[OP_TAG_ARCHIVE] = "archive:",
	[OP_TAG_SESSION] = "session:",
	[OP_TAG_SESSION_EXCLUDE] = "session-exclude:",
	[OP_TAG_SEGMENT] = "segment:",
	[OP_TAG_SINCE] = "since:",
	[OP_TAG_UNTIL] = "until:",
	[OP_TAG_EVENT] = "event:",
	[OP_TAG_STATE] = "state:",
	[OP_TAG_COMM] = "comm:",
	[OP_TAG_CGROUP] = "cgroup:",
	[OP_TAG_COUNT] = "count:",
	[OP_TAG_UNIT_MASK] = "unit-mask:",
	[OP_TAG_TGID] = "tgid:",
	[OP_TAG_TID] = "tid:",
	[OP_TAG_CPU] = "cpu:",
	[OP_TAG_UNDER] = "under:",
	[OP_TAG_NOT_UNDER] = "not-under:",
	[OP_TAG_IMAGE] = "image:",
	[OP_TAG_LIB_IMAGE] = "lib-image:",
	[OP_TAG_IMAGE_EXCLUDE] = "image-exclude:",
	[OP_TAG_OPERAND] = "",
};

const char *op_tag_prefix(enum op_tag tag)
{
	return prefixes[tag];
}

void op_spec_release(struct op_spec *spec)
{
	for (enum op_tag tag = 0; tag < OP_TAGS; tag++)
		op_terms_release(&spec->terms[tag]);
	op_strings_release(&spec->strings);
}

static struct op_error *describe_image(struct op_spec *spec, struct op_term *term)
{
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, term->text);
	// A program that has been deleted is still named by the path that it had.
	bool is_path = fd >= 0 || (strchr(term->text, '/') && !strchr("*[", *term->text));
	OP_AUTO_FREE char *path = is_path ? op_absolute_path(term->text) : NULL;
	OP_TRY_ALLOC(term->path = path ? op_strings_keep(&spec->strings, path) : term->text);
	OP_SCOPED(op_elf) file = { 0 };
	term->is_elf = fd >= 0 && op_elf_open(&file, fd);
	term->build_id = file.build_id;
	return NULL;
}

static struct op_error *add_term(struct op_spec *spec, enum op_tag tag, const char *text)
{
	struct op_term term = { .text = op_strings_keep(&spec->strings, text) };
	OP_TRY_ALLOC(term.text);
	if (tag == OP_TAG_CGROUP) {
		// The kernel ends only the root's name in a slash.
		size_t length = strlen(text);
		while (length > 1 && text[length - 1] == '/')
			length--;
		OP_AUTO_FREE char *name = strndup(text, length);
		OP_TRY_ALLOC(name && (term.text = op_strings_keep(&spec->strings, name)));
	} else if (tag >= OP_TAG_UNDER) {
		OP_TRY(describe_image(spec, &term));
	} else if (tag == OP_TAG_STATE) {
		static const char *const states[] = { "runnable", "io", "sleep", NULL };
		unsigned int index;
		OP_TRY(op_parse_word("the state", text, states, &index));
		term.number = OP_RUNNABLE + index;
	} else if (tag >= OP_TAG_COUNT) {
		OP_TRY(op_error_advise(
			op_parse_u64(text, strpbrk(text, "xX") ? 16 : 10, &term.number) ?
				NULL :
				op_error_new(EINVAL, "%s takes numbers, not \"%s\"", prefixes[tag],
					     text),
			"Give a comma list of numbers, or `all`."));
	}
	OP_TRY_ALLOC(op_terms_push(&spec->terms[tag], term));
	return NULL;
}

static bool holds(const char *dir, const char *name)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", dir, name);
	return path && access(path, F_OK) == 0;
}

static struct op_error *check_operand(const char *word)
{
	if (op_starts_with(word, "\u2013") || op_starts_with(word, "\u2014"))
		return op_error_advise(op_error_new(EINVAL, "%s starts with a long dash", word),
				       "Type options with hyphens.");
	if (*word && holds(word, OP_DEFAULT_SESSION_DIR "/" OP_SAMPLES_DIR))
		return op_error_advise(op_error_new(EINVAL, "%s is an archive, not an image", word),
				       "Write it as archive:%s", word);
	if (*word && holds(word, OP_SAMPLES_DIR "/" OP_CURRENT_SESSION))
		return op_error_advise(
			op_error_new(EINVAL, "%s is a session directory, not an image", word),
			"Write it as --session-dir=%s, or as session:%s%s", word,
			strchr("./", *word) ? "" : "./", word);
	return NULL;
}

static bool is_time(enum op_tag tag)
{
	return tag == OP_TAG_SINCE || tag == OP_TAG_UNTIL;
}

static enum op_tag tag_of(const char *word)
{
	enum op_tag tag = 0;
	while (strncasecmp(word, prefixes[tag], strlen(prefixes[tag])) != 0)
		tag++;
	return tag;
}

static struct op_error *split_value(enum op_tag tag, const char *value, struct op_strings *items)
{
	if (tag == OP_TAG_ARCHIVE || is_time(tag))
		OP_TRY_ALLOC(!*value || op_strings_add(items, value));
	else if (tag == OP_TAG_UNDER || tag == OP_TAG_NOT_UNDER)
		OP_TRY_ALLOC(op_split_function_names(items, value));
	else
		OP_TRY_ALLOC(op_strings_split(items, value));
	return NULL;
}

static struct op_error *add_word(struct op_spec *spec, const char *word, const char *next)
{
	enum op_tag tag = tag_of(word);
	if (tag == OP_TAG_OPERAND) {
		OP_TRY(check_operand(word));
		return add_term(spec, tag, word);
	}

	OP_SCOPED(op_strings) items = { 0 };
	OP_TRY(split_value(tag, word + strlen(prefixes[tag]), &items));
	if (!items.list.count)
		return op_error_advise(op_error_new(EINVAL, "%s has no value", word),
				       "Write the value right after the colon, with no space: %s%s",
				       prefixes[tag], next);
	if (tag == OP_TAG_ARCHIVE && spec->terms[tag].count)
		return op_error_advise(op_error_new(EINVAL, "a spec has room for one archive"),
				       "To compare two, write: { archive:%s } { %s }",
				       spec->terms[tag].items[0].text, word);
	if (is_time(tag) && spec->terms[tag].count)
		return op_error_advise(
			op_error_new(EINVAL, "a spec has room for one %s", prefixes[tag]),
			"To compare two ranges, give each its own pair of braces.");
	OP_VECTOR_FOR_EACH(item, &items.list)
		if (tag >= OP_TAG_COUNT && tag < OP_TAG_UNDER && strcasecmp(*item, "all") == 0)
			return NULL;
	OP_VECTOR_FOR_EACH(item, &items.list)
		OP_TRY(add_term(spec, tag, *item));
	return NULL;
}

// A time that was typed without quotes, as in since:10 min ago, comes as several words.
static struct op_error *join_times(const struct op_string_vector *words, struct op_strings *ret)
{
	for (size_t at = 0, taken; at < words->count; at += taken) {
		enum op_tag tag = tag_of(words->items[at]);
		taken = is_time(tag) ? OP_MIN(words->count - at, MOST_WORDS_IN_A_TIME) : 1;
		for (;; taken--) {
			struct op_strings some = { { words->items + at, taken, taken } };
			OP_AUTO_FREE char *joined = op_strings_join(&some, " ");
			OP_TRY_ALLOC(joined);
			if (taken == 1 || op_looks_like_time(joined + strlen(prefixes[tag]))) {
				OP_TRY_ALLOC(op_strings_add(ret, joined));
				break;
			}
		}
	}
	return NULL;
}

static const char *only_text(const struct op_spec *spec, enum op_tag tag)
{
	return spec->terms[tag].count ? spec->terms[tag].items[0].text : NULL;
}

struct op_error *op_spec_parse(struct op_spec *spec, const struct op_strings *typed)
{
	if (op_spec_is_differential(typed))
		return op_error_advise(op_error_new(EINVAL, "this tool compares no profiles"),
				       "Leave out the braces, or use opreport.");
	OP_SCOPED(op_strings) words = { 0 };
	OP_TRY(join_times(&typed->list, &words));
	OP_VECTOR_FOR_EACH(word, &words.list) {
		for (char **earlier = words.list.items; earlier < word; earlier++)
			if (strcmp(*earlier, *word) == 0)
				return op_error_advise(
					op_error_new(EINVAL, "%s is given twice", *word),
					"Give it once.");
		bool is_last = word + 1 == words.list.items + words.list.count;
		OP_TRY(add_word(spec, *word, is_last ? "VALUE" : word[1]));
	}
	return op_parse_time_range(only_text(spec, OP_TAG_SINCE), only_text(spec, OP_TAG_UNTIL),
				   op_now(CLOCK_REALTIME), &spec->range);
}
