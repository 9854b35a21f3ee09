#include "libdb/original_name.h"

#include "libutil/text.h"

// End `text` at `mark`, and give what follows it; or NULL.
static char *split_at(char *text, const char *mark)
{
	char *found = strstr(text, mark);
	if (!found)
		return NULL;
	*found = 0;
	return found + strlen(mark);
}

static bool parse_id(const char *text, uint32_t *ret)
{
	uint64_t number = OP_ALL;
	bool is_sound = text && (strcmp(text, "all") == 0 ||
				 (op_parse_u64(text, 10, &number) && number < OP_ALL));
	*ret = number;
	return is_sound;
}

static bool parse_number(const char *text, int base, uint64_t *ret)
{
	return text && op_parse_u64(text, base, ret);
}

static bool parse_image(char *text, struct op_original_image *ret)
{
	if (op_starts_with(text, "{root}/") || op_starts_with(text, "{kern}/")) {
		ret->place = text[1] == 'r' ? OP_ORIGINAL_ROOT : OP_ORIGINAL_KERN;
		ret->name = strchr(text, '/');
		return true;
	}
	// Before labels came, it was plain {anon}.
	char *region = op_starts_with(text, "{anon") ? split_at(text, "}/") : NULL;
	ret->place = OP_ORIGINAL_ANON;
	ret->name = op_starts_with(text, "{anon:") ? strchr(text, ':') + 1 : "anon";
	return parse_id(strsep(&region, "."), &ret->tgid) &&
	       parse_number(strsep(&region, "."), 16, &ret->start) &&
	       parse_number(region, 16, &ret->end);
}

static bool parse_leaf(char *text, struct op_original_name *name)
{
	name->event = strsep(&text, ".");
	return *name->event && strlen(name->event) < OP_EVENT_NAME_SIZE &&
	       parse_number(strsep(&text, "."), 10, &name->count) &&
	       parse_number(strsep(&text, "."), 10, &name->unit_mask) &&
	       parse_id(strsep(&text, "."), &name->tgid) &&
	       parse_id(strsep(&text, "."), &name->tid) && parse_id(text, &name->cpu);
}

struct op_error *op_original_name_parse(struct op_original_name *name, const char *path)
{
	OP_TRY_ALLOC(name->text = strdup(path));
	char *leaf = strrchr(name->text, '/');
	if (leaf)
		*leaf++ = 0;
	char *image = split_at(name->text, "/{dep}/");
	char *callee = image ? split_at(image, "/{cg}/") : NULL;
	if (leaf && image && parse_leaf(leaf, name) &&
	    parse_image(name->text, &name->application) && parse_image(image, &name->image) &&
	    (!callee || parse_image(callee, &name->callee)))
		return NULL;
	return op_error_new(EBADMSG, "%s is not named as a sample file is", path);
}

void op_original_name_release(struct op_original_name *name)
{
	free(name->text);
}
