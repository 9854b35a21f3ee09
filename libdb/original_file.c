#include "libdb/original_file.h"

#include <inttypes.h>
#include <math.h>

#include "libutil/file.h"

#define FILE_LIMIT (1024 * OP_MIB)
#define DESCRIPTOR_SIZE 32
#define NODE_SIZE 16
#define BUCKET_SIZE 4

// The files hold structs as their machine laid them out. These are the places that differ.
struct layout {
	uint32_t first_version, last_version;
	size_t speed_at, callee_is_kernel_at, anon_start_at, size;
	bool has_short_mtime;
};

// Each version's first layout is for 64-bit machines, and for 32-bit ones that align as they do.
static const struct layout layouts[] = {
	{ 0x13, 0x13, 32, 48, 56, 72, false }, { 0x13, 0x13, 28, 44, 48, 64, false },
	{ 0x11, 0x12, 32, 48, 64, 88, false }, { 0x12, 0x12, 28, 44, 60, 80, false },
	{ 0x11, 0x11, 28, 40, 56, 76, true },
};
static const struct layout aligned_short_mtime = { 0x11, 0x11, 32, 44, 64, 88, true };

struct reader {
	struct op_cursor in;
	bool is_big_endian;
};

static uint64_t number_at(struct reader *reader, size_t at, size_t size)
{
	reader->in.pos = OP_MIN(at, reader->in.size);
	const uint8_t *bytes = op_cursor_take(&reader->in, size);
	uint64_t value = 0;
	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[reader->is_big_endian ? i : size - 1 - i];
	return value;
}

static bool has_descriptor_at(struct reader reader, size_t at)
{
	uint64_t capacity = number_at(&reader, at, 4), used = number_at(&reader, at + 4, 4);
	uint64_t padding = 0;
	for (size_t i = 8; i < DESCRIPTOR_SIZE; i += 8)
		padding |= number_at(&reader, at + i, 8);
	return !reader.in.overrun && !padding && used && used <= capacity &&
	       !(capacity & (capacity - 1));
}

static uint64_t file_size_for(size_t header_size, uint64_t capacity)
{
	return header_size + DESCRIPTOR_SIZE + capacity * (NODE_SIZE + BUCKET_SIZE);
}

// The header does not give its own size, and the abi file is often lost. The descriptor that
// follows the header tells, also in a file that is cut short.
static const struct layout *find_layout(struct reader reader, uint32_t version)
{
	const struct layout *found = NULL;
	for (const struct layout *each = layouts; each < layouts + OP_COUNT(layouts); each++) {
		if (version < each->first_version || version > each->last_version ||
		    !has_descriptor_at(reader, each->size))
			continue;
		uint64_t capacity = number_at(&reader, each->size, 4);
		if (!found || reader.in.size == file_size_for(each->size, capacity))
			found = each;
	}
	if (!found || version != 0x11 || found->size != aligned_short_mtime.size)
		return found;
	// A 32-bit time with the flag after it reads as no date that a binary can have.
	uint64_t mtime = number_at(&reader, 40, 8);
	return mtime > UINT32_MAX || mtime == 1 ? &aligned_short_mtime : found;
}

static void read_header(struct reader *reader, const struct layout *layout,
			struct op_original_header *header)
{
	header->cpu_type = number_at(reader, 8, 4);
	header->event_code = number_at(reader, 12, 4);
	header->unit_mask = number_at(reader, 16, 4);
	header->count = number_at(reader, 20, 4);
	header->is_kernel = number_at(reader, 24, 4);
	uint64_t speed = number_at(reader, layout->speed_at, 8);
	memcpy(&header->mhz, &speed, sizeof(speed));
	header->mhz = isfinite(header->mhz) && header->mhz > 0 ? header->mhz : 0;
	header->mtime = number_at(reader, layout->speed_at + 8, layout->has_short_mtime ? 4 : 8);
	header->callee_is_kernel = number_at(reader, layout->callee_is_kernel_at, 4);
	header->anon_start = number_at(reader, layout->anon_start_at, 8);
	header->callee_anon_start = number_at(reader, layout->anon_start_at + 8, 8);
}

// There is no checksum. But a crash leaves zeros, and other bytes seldom name a next node.
static struct op_error *read_counts(struct reader *reader, size_t descriptor_at,
				    struct op_original_file *file)
{
	uint64_t capacity = number_at(reader, descriptor_at, 4);
	uint32_t used = number_at(reader, descriptor_at + 4, 4);
	file->has_wrong_size = reader->in.size != file_size_for(descriptor_at, capacity);
	for (uint32_t node = 1; node < used && !reader->in.overrun; node++) {
		size_t at = descriptor_at + DESCRIPTOR_SIZE + (size_t)node * NODE_SIZE;
		struct op_original_count count = { number_at(reader, at, 8),
						   number_at(reader, at + 8, 4) };
		uint64_t next = number_at(reader, at + 12, 4);
		if (!reader->in.overrun && next < capacity && (count.key || count.count))
			OP_TRY_ALLOC(op_original_counts_push(&file->counts, count));
	}
	file->missing_counts = used - 1 - file->counts.count;
	return NULL;
}

struct op_error *op_original_file_read(struct op_original_file *file, const char *path)
{
	OP_SCOPED(op_buffer) bytes = { 0 };
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, path);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return op_error_errno("cannot read %s", path);
	file->written_at = status.st_mtime;
	OP_TRY(op_read_all(fd, path, FILE_LIMIT, &bytes));
	if (bytes.size < 8 || memcmp(bytes.data, OP_ORIGINAL_MAGIC, 4) != 0)
		return op_error_new(EBADMSG, "%s is damaged, or no sample file", path);

	struct reader reader = { op_buffer_cursor(&bytes), .is_big_endian = !bytes.data[4] };
	uint32_t version = file->header.version = number_at(&reader, 4, 4);
	if (version < OP_ORIGINAL_OLDEST || version > OP_ORIGINAL_NEWEST)
		return op_error_new(EPROTONOSUPPORT,
				    "%s has sample file version 0x%" PRIx32
				    ", and only 0x11 to 0x13 can be read",
				    path, version);
	const struct layout *layout = find_layout(reader, version);
	if (!layout)
		return op_error_new(EBADMSG, "%s is damaged or cut short: it has no sound header",
				    path);
	read_header(&reader, layout, &file->header);
	return read_counts(&reader, layout->size, file);
}

void op_original_file_warn(const struct op_original_file *file, const char *path,
			   const struct op_notices *notices)
{
	if (file->missing_counts)
		op_notify(notices,
			  "warning: %s is cut short or damaged: the samples of %" PRIu32
			  " of its %zu addresses are missing.",
			  path, file->missing_counts, file->missing_counts + file->counts.count);
	else if (file->has_wrong_size)
		op_notify(notices,
			  "warning: %s is cut short or damaged, but seems to have all its samples.",
			  path);
}

void op_original_file_release(struct op_original_file *file)
{
	op_original_counts_release(&file->counts);
}
