// Finds the binaries that a perf.data file refers to, and never another build of them.
// See struct op_source_ops.
#pragma once

#include "daemon/source/source.h"

/** A new string: a file of this build in perf's cache. NULL if it is not there. */
char *op_perf_cached_path(const struct op_build_id *id, const char *file);
/** perf keeps 20 bytes of an id, and older ones pad a shorter id with zeros. */
bool op_perf_is_build(const struct op_build_id *recorded, const struct op_build_id *actual);
/** Whether its path got other contents after it was mapped, and before the wall time `until`. */
bool op_perf_was_replaced(const struct op_mapping *mapping, uint64_t until);
/** `mapping` is a 64-bit program's vdso. Empty if ours cannot be read. */
struct op_build_id op_perf_running_vdso_id(const struct op_mapping *mapping);

enum op_image_fault op_perf_open_binary(const struct op_mapping *mapping, struct op_mapper mapper,
					struct op_opened_file *ret);
int op_perf_open_path(const char *path, uint32_t tid);
bool op_perf_may_open(const struct op_reader *reader, const char *path, int fd);
