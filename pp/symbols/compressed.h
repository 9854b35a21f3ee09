// Distributions ship modules compressed, with xz, zstd or gzip.
#pragma once

/** A new descriptor, to read what `fd` holds once it is inflated; or -1, if damaged or over 1 GB.
 */
int op_inflate_file(int fd);
