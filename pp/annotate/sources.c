#include "pp/annotate/sources.h"

#include "libutil/file.h"
#include "libutil/output_tree.h"

void op_source_places_release(struct op_source_places *places)
{
	op_strings_release(&places->search_dirs);
	op_strings_release(&places->base_dirs);
}

void op_check_source_places(const struct op_source_places *places, const struct op_notices *notices)
{
	OP_VECTOR_FOR_EACH(dir, &places->search_dirs.list) {
		OP_AUTO_FD int fd = open(*dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			op_notify_error(notices,
					op_error_advise(op_error_errno("cannot search %s", *dir),
							"Give --search-dirs directories, with "
							"commas between them."));
	}
}

void op_sources_release(struct op_sources *sources)
{
	OP_VECTOR_FOR_EACH(source, &sources->list) {
		op_source_text_release(&(*source)->text);
		free(*source);
	}
	op_source_list_release(&sources->list);
	op_name_map_release(&sources->by_spelling);
	op_strings_release(&sources->strings);
}

// A new string, with no "." or "..", but those that a relative path starts with.
static char *tidy(const char *path)
{
	while (op_starts_with(path, "./"))
		path += 2;
	int ups = 0;
	while (op_starts_with(path + ups, "../"))
		ups += 3;
	OP_AUTO_FREE char *confined = op_confined_path(path);
	return confined ? op_format("%.*s%s", ups, path, confined + (*path != '/' && *confined)) :
			  NULL;
}

// ".." after a link leads elsewhere than it seems to, as in clang's /bin/../lib/gcc/../../include.
static char *name_for(const char *recorded)
{
	char *real = *recorded == '/' && strstr(recorded, "/../") ? realpath(recorded, NULL) : NULL;
	return real ? real : tidy(recorded);
}

static struct op_error *try_place(struct op_sources *sources, struct op_source *source,
				  const char *dir, const char *rest)
{
	if (source->found)
		return NULL;
	OP_AUTO_FREE char *path = op_format("%s%s%s", dir, *dir ? "/" : "", rest);
	OP_TRY_ALLOC(path);
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	OP_AUTO_FREE char *absolute = op_absolute_path(path);
	OP_TRY_ALLOC(absolute && (source->found = op_strings_keep(&sources->strings, absolute)));
	source->file = op_file_id_of(&status);
	return NULL;
}

// Frees `taken`, which may be NULL.
static struct op_error *try_without(struct op_sources *sources, struct op_source *source,
				    const char *dir, char *taken)
{
	OP_AUTO_FREE char *base = taken;
	if (!base || !op_starts_with(source->name, base) || source->name[strlen(base)] != '/')
		return NULL;
	return try_place(sources, source, dir, source->name + strlen(base));
}

static struct op_error *look_for(struct op_sources *sources, struct op_source *source,
				 const char *recorded)
{
	OP_VECTOR_FOR_EACH(dir, &sources->places->search_dirs.list) {
		OP_VECTOR_FOR_EACH(base, &sources->places->base_dirs.list) {
			OP_TRY(try_without(sources, source, *dir, tidy(*base)));
			OP_TRY(try_without(sources, source, *dir, op_absolute_path(*base)));
		}
		OP_TRY(try_place(sources, source, *dir, source->name));
	}
	if (sources->root)
		OP_TRY(try_place(sources, source, sources->root, source->name));
	OP_TRY(try_place(sources, source, "", recorded));
	return try_place(sources, source, "", source->name);
}

// Sets *id to that of the source known by `key`. If there is none, the key becomes that of *id.
static struct op_error *identify(struct op_sources *sources, const char *key, uint32_t *id)
{
	const uint32_t *known = op_name_map_find(&sources->by_spelling, key);
	if (known) {
		*id = *known;
		return NULL;
	}
	key = op_strings_keep(&sources->strings, key);
	OP_TRY_ALLOC(key && op_name_map_put(&sources->by_spelling, key, *id));
	return NULL;
}

static struct op_error *add_source(struct op_sources *sources, const char *recorded, uint32_t *ret)
{
	OP_AUTO_FREE char *name = name_for(recorded);
	struct op_source source = { .id = sources->list.count,
				    .name = name ? op_strings_keep(&sources->strings, name) :
						   NULL };
	OP_TRY_ALLOC(source.name);
	OP_TRY(look_for(sources, &source, recorded));
	// The line end keeps these keys apart from recorded paths.
	OP_AUTO_FREE char *key = source.found ? op_format("\nfound %s", source.found) :
						op_format("\nmissing %s", source.name);
	OP_TRY_ALLOC(key);
	*ret = source.id;
	OP_TRY(identify(sources, key, ret));
	if (*ret == source.id) {
		OP_AUTO_FREE struct op_source *kept = malloc(sizeof(*kept));
		OP_TRY_ALLOC(kept && op_source_list_push(&sources->list, kept));
		*OP_TAKE(kept) = source;
	}
	return identify(sources, recorded, ret);
}

struct op_error *op_sources_find(struct op_sources *sources, const char *recorded,
				 struct op_source **ret)
{
	const uint32_t *known = op_name_map_find(&sources->by_spelling, recorded);
	uint32_t id = known ? *known : 0;
	if (!known)
		OP_TRY(add_source(sources, recorded, &id));
	*ret = sources->list.items[id];
	return NULL;
}

// Only a hint: a file whose path ends alike may be another one.
static struct op_error *suggest_base(struct op_sources *sources, const char *name)
{
	for (const char *rest = name;
	     !sources->has_hinted && *rest && (rest = strchr(rest + 1, '/'));) {
		struct op_source alike = { 0 };
		OP_VECTOR_FOR_EACH(dir, &sources->places->search_dirs.list)
			OP_TRY(try_place(sources, &alike, *dir, rest));
		sources->has_hinted = alike.found;
		if (alike.found)
			op_notify(sources->notices, "note: if %s is %s, add --base-dirs=%.*s",
				  alike.found, name, (int)(rest - name), name);
	}
	return NULL;
}

struct op_error *op_source_load(struct op_sources *sources, struct op_source *source)
{
	if (source->is_loaded)
		return NULL;
	source->is_loaded = true;
	if (!source->found)
		return suggest_base(sources, source->name);
	struct op_error *err = op_source_text_read(&source->text, source->found);
	if (err && err->code == ENOMEM)
		return err;
	source->is_readable = !err;
	op_notify_error(sources->notices, err);
	return NULL;
}

enum op_flaw op_flaw_of_source(const struct op_source *source, unsigned int line,
			       uint64_t build_time)
{
	if (!source->is_readable)
		return OP_FLAW_NO_SOURCE;
	if (build_time && source->file.mtime > build_time)
		return OP_FLAW_NEWER_SOURCE;
	return line > source->text.lines.count ? OP_FLAW_SHORT_SOURCE : OP_FLAWS;
}
