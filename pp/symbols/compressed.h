// Distributions ship modules and symbol tables compressed, with xz, zstd or gzip.
#pragma once

#include <stddef.h>

/** A new descriptor, to read what `fd` holds once it is inflated; or -1, if damaged or over 1 GB.
 */
int op_inflate_file(int fd);
/** The same, up to 256 MB. */
int op_inflate_bytes(const void *bytes, size_t size);
