// Reaches the files that running processes have mapped. See struct op_source_ops.
#pragma once

#include "daemon/source/source.h"

/** Set the kind and the path from the name that the kernel gives, which this may shorten. */
void op_classify_mapping(struct op_mapping *mapping, char *name);

/** For a descriptor, or -1, that is known to be the mapping's file. Takes it. */
enum op_image_fault op_live_take_file(int taken, const struct op_mapping *mapping,
				      struct op_opened_file *ret);
enum op_image_fault op_live_open_file(const struct op_mapping *mapping, struct op_mapper mapper,
				      struct op_opened_file *ret);
int op_live_open_path(const char *path, uint32_t tid);
