#include "pp/symbols/compressed.h"

#include <archive.h>
#include <sys/mman.h>

#include "libdb/image_store.h"
#include "libutil/file.h"

static bool copy_out(struct archive *in, int out)
{
	uint8_t block[64 * OP_KIB];
	for (uint64_t total = 0; total <= OP_KEPT_FILE_LIMIT;) {
		ssize_t size = archive_read_data(in, block, sizeof(block));
		if (size <= 0 || !op_write_all(out, block, size))
			return size == 0;
		total += size;
	}
	return false;
}

// Reads `fd`, unless there are `bytes`.
static int inflate(int fd, const void *bytes, size_t size)
{
	OP_AUTO_FD int out = memfd_create("inflated", MFD_CLOEXEC);
	struct archive *in = archive_read_new();
	struct archive_entry *entry;
	bool is_whole = out >= 0 && in && archive_read_support_filter_xz(in) == ARCHIVE_OK &&
			archive_read_support_filter_zstd(in) == ARCHIVE_OK &&
			archive_read_support_filter_gzip(in) == ARCHIVE_OK &&
			archive_read_support_format_raw(in) == ARCHIVE_OK &&
			(bytes ? archive_read_open_memory(in, bytes, size) :
				 archive_read_open_fd(in, fd, 64 * OP_KIB)) == ARCHIVE_OK &&
			archive_read_next_header(in, &entry) == ARCHIVE_OK && copy_out(in, out);
	archive_read_free(in);
	return is_whole ? op_reopen(out) : -1;
}

int op_inflate_file(int fd)
{
	return inflate(fd, NULL, 0);
}

int op_inflate_bytes(const void *bytes, size_t size)
{
	return inflate(-1, bytes, size);
}
