// Finds the source files that debug data names. A file is one, however its path is spelled.
#pragma once

#include "libop/identity.h"
#include "pp/annotate/flaws.h"
#include "pp/annotate/source_text.h"

/** A zeroed one has only the recorded paths. */
struct op_source_places {
	struct op_strings search_dirs;
	struct op_strings base_dirs; // Cut from a path before it is looked for in those.
};

struct op_source {
	uint32_t id;	   // Sources are numbered as they come.
	const char *name;  // As recorded, less any "." and "..".
	const char *found; // Absolute. NULL if it is nowhere.
	struct op_file_id file;

	bool is_loaded, is_readable; // By op_source_load().
	struct op_source_text text;
};
OP_DEFINE_VECTOR(op_source_list, struct op_source *)

/** Zero it, and set the first three. */
struct op_sources {
	const struct op_source_places *places;
	const char *root; // Tried before a recorded path itself; or NULL.
	const struct op_notices *notices;

	struct op_source_list list;
	struct op_name_map by_spelling;
	struct op_strings strings;
	bool has_hinted;
};

void op_source_places_release(struct op_source_places *places);
/** Warn of search directories that are none. */
void op_check_source_places(const struct op_source_places *places,
			    const struct op_notices *notices);

void op_sources_release(struct op_sources *sources);
/** *ret lasts as long as `sources`. */
struct op_error *op_sources_find(struct op_sources *sources, const char *recorded,
				 struct op_source **ret);
/** Read its text, once. That it cannot be read is no error. */
struct op_error *op_source_load(struct op_sources *sources, struct op_source *source);
/** What is amiss with a loaded source for this line of a binary of that time; or OP_FLAWS. */
enum op_flaw op_flaw_of_source(const struct op_source *source, unsigned int line,
			       uint64_t build_time);

static inline const char *op_source_path(const struct op_source *source)
{
	return source->found ? source->found : source->name;
}
