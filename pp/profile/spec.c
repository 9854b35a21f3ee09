#include "pp/profile/spec.h"

#include <strings.h>

#include "libop/elf_file.h"
#include "libutil/file.h"

static const char *const prefixes[OP_TAGS] = {
	"session:",	  "session-exclude:",
	"event:",	  "count:",
	"unit-mask:",	  "tgid:",
	"tid:",		  "cpu:",
	"image:",	  "lib-image:",
	"image-exclude:", "",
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
	if (fd >= 0 && op_elf_open(&file, fd))
		term->build_id = file.build_id;
	return NULL;
}

static struct op_error *add_term(struct op_spec *spec, enum op_tag tag, const char *text)
{
	struct op_term term = { .text = op_strings_keep(&spec->strings, text) };
	OP_TRY_ALLOC(term.text);
	if (tag >= OP_TAG_IMAGE) {
		OP_TRY(describe_image(spec, &term));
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

static struct op_error *add_word(struct op_spec *spec, const char *word)
{
	if (op_starts_with(word, "archive:") || strcmp(word, "{") == 0 || strcmp(word, "{}") == 0)
		return op_error_advise(
			op_error_new(ENOTSUP,
				     "%s: this release reads no archives and compares no profiles",
				     word),
			"Choose a session with --session-dir and session:NAME.");
	enum op_tag tag = 0;
	while (strncasecmp(word, prefixes[tag], strlen(prefixes[tag])) != 0)
		tag++;
	if (tag == OP_TAG_OPERAND)
		return add_term(spec, tag, word);

	OP_SCOPED(op_strings) items = { 0 };
	OP_TRY_ALLOC(op_strings_split(&items, word + strlen(prefixes[tag])));
	if (!items.list.count)
		return op_error_advise(op_error_new(EINVAL, "%s has no value", word),
				       "Write the value right after the colon, with no space.");
	OP_VECTOR_FOR_EACH(item, &items.list)
		if (tag >= OP_TAG_COUNT && tag < OP_TAG_IMAGE && strcasecmp(*item, "all") == 0)
			return NULL;
	OP_VECTOR_FOR_EACH(item, &items.list)
		OP_TRY(add_term(spec, tag, *item));
	return NULL;
}

struct op_error *op_spec_parse(struct op_spec *spec, const struct op_strings *words)
{
	OP_VECTOR_FOR_EACH(word, &words->list) {
		for (char **earlier = words->list.items; earlier < word; earlier++)
			if (strcmp(*earlier, *word) == 0)
				return op_error_advise(
					op_error_new(EINVAL, "%s is given twice", *word),
					"Give it once.");
		OP_TRY(add_word(spec, *word));
	}
	return NULL;
}
