// The names in a session directory.
#pragma once

#include <stdbool.h>
#include <string.h>

#define OP_SAMPLES_DIR "samples"
#define OP_IMAGES_DIR "images"
#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"
// In a session of the original's: its counts of lost samples.
#define OP_STATS_DIR "stats"
#define OP_SEGMENT_SUFFIX ".seg"
// Upkeep's files in a session: one that is not whole yet; up to when --keep has dropped it; and a
// list of its rolled-up segments.
#define OP_SESSION_DRAFT ".draft"
#define OP_TRIMMED_MARK ".trimmed"
#define OP_INDEX_CACHE ".index"
// In a session that is being emptied: nothing in it counts any more.
#define OP_RESET_MARK ".reset"
// In the image store: the starts of the names of such drafts, and of kernel symbols.
#define OP_DRAFT_PREFIX ".draft-"
#define OP_KALLSYMS_PREFIX "kallsyms-"
// After an image's store name: its separate debug file.
#define OP_DEBUG_SUFFIX ".debug"
// Before a build id: the file of that module.
#define OP_MODULE_PREFIX "module-"
// In an archive, before a build id: a binary that has neither its path nor its store name.
#define OP_BUILD_PREFIX "build-"
// The last line of kept kernel symbols, by which a copy that was cut short is known.
#define OP_SYMBOLS_END ".\n"

static inline bool op_is_upkeeps_file(const char *name)
{
	return strcmp(name, OP_SESSION_DRAFT) == 0 || strcmp(name, OP_TRIMMED_MARK) == 0 ||
	       strcmp(name, OP_INDEX_CACHE) == 0;
}
