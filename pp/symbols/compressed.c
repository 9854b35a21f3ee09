#include "pp/symbols/compressed.h"

#include <archive.h>
#include <sys/mman.h>

#include "libdb/image_store.h"
#include "libutil/file.h"

#define EMBEDDED_LIMIT (256 * OP_MIB)
#define XZ_START 0xfd
#define ZSTD_START 0x28

static bool copy_out(struct archive *in, uint64_t limit, int out)
{
	uint8_t block[64 * OP_KIB];
	for (uint64_t total = 0; total <= limit;) {
		ssize_t size = archive_read_data(in, block, sizeof(block));
		if (size <= 0 || !op_write_all(out, block, size))
			return size == 0;
		total += size;
	}
	return false;
}

// Left to choose, libarchive would peel any number of layers, and only the last has our limit.
static int filter_for(uint8_t first_byte)
{
	return first_byte == XZ_START	? ARCHIVE_FILTER_XZ :
	       first_byte == ZSTD_START ? ARCHIVE_FILTER_ZSTD :
					  ARCHIVE_FILTER_GZIP;
}

// Reads `fd`, unless there are `bytes`.
static int inflate(int fd, const void *bytes, size_t size, uint8_t first_byte, uint64_t limit)
{
	OP_AUTO_FD int out = memfd_create("inflated", MFD_CLOEXEC);
	struct archive *in = archive_read_new();
	struct archive_entry *entry;
	bool is_whole = out >= 0 && in &&
			archive_read_append_filter(in, filter_for(first_byte)) == ARCHIVE_OK &&
			archive_read_support_format_raw(in) == ARCHIVE_OK &&
			(bytes ? archive_read_open_memory(in, bytes, size) :
				 archive_read_open_fd(in, fd, 64 * OP_KIB)) == ARCHIVE_OK &&
			archive_read_next_header(in, &entry) == ARCHIVE_OK &&
			copy_out(in, limit, out);
	archive_read_free(in);
	return is_whole ? op_reopen(out) : -1;
}

int op_inflate_file(int fd)
{
	uint8_t first_byte;
	return pread(fd, &first_byte, 1, 0) == 1 ?
		       inflate(fd, NULL, 0, first_byte, OP_KEPT_FILE_LIMIT) :
		       -1;
}

int op_inflate_bytes(const void *bytes, size_t size)
{
	return size ? inflate(-1, bytes, size, *(const uint8_t *)bytes, EMBEDDED_LIMIT) : -1;
}
