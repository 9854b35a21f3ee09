// The names in a session directory.
#pragma once

#define OP_SAMPLES_DIR "samples"
#define OP_IMAGES_DIR "images"
#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"
// In a session of the original's: its counts of lost samples.
#define OP_STATS_DIR "stats"
#define OP_SEGMENT_SUFFIX ".seg"
// In a session: a file that is not whole yet, and one that says up to when --keep has dropped it.
#define OP_SESSION_DRAFT ".draft"
#define OP_TRIMMED_MARK ".trimmed"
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
