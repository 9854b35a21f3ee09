// The path of one of the original's sample files, which says whose samples it holds.
#pragma once

#include "libop/event.h"

// A process, thread or CPU by which the samples were not separated.
#define OP_ALL UINT32_MAX

enum op_original_place {
	OP_ORIGINAL_ROOT, // {root}: a file, by its absolute path.
	OP_ORIGINAL_KERN, // {kern}: a module, or no-vmlinux.
	OP_ORIGINAL_ANON, // {anon:label}: a region of one process.
};

struct op_original_image {
	enum op_original_place place;
	const char *name; // The path, or the label. A module's has a slash before it.
	uint32_t tgid;
	uint64_t start, end;
};

/** A zeroed one is empty. */
struct op_original_name {
	struct op_original_image application, image;
	struct op_original_image callee; // Its name is NULL unless the file holds arcs.
	const char *event;
	uint64_t count, unit_mask;
	uint32_t tgid, tid, cpu;
	char *text; // Backs the strings.
};

/** `path` starts at the session's directory. The error's code is EBADMSG if it is no such name. */
struct op_error *op_original_name_parse(struct op_original_name *name, const char *path);
void op_original_name_release(struct op_original_name *name);
