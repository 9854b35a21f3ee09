#include "daemon/source/perf_data/header.h"

#include "daemon/source/perf_decode.h"
#include "libutil/file.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_LIMIT (64 * OP_MIB)
#define MOST_ATTRS 65536
#define MOST_IDS (1 << 22)
#define BUILD_ID_ROOM 20
#define BUILD_ID_HAS_SIZE (1 << 15)

enum feature {
	BUILD_IDS = 2,
	HOST_NAME = 3,
	RELEASE = 4,
	MACHINE = 6,
	CPU_COUNTS = 7,
	CPU_NAME = 8,
	EVENT_NAMES = 12,
	DIRECTORY_FORMAT = 24,
	CLOCKS = 29,
};

#define WANTED_FEATURES                                                                         \
	(1U << BUILD_IDS | 1U << HOST_NAME | 1U << RELEASE | 1U << MACHINE | 1U << CPU_COUNTS | \
	 1U << CPU_NAME | 1U << EVENT_NAMES | 1U << CLOCKS)

struct section {
	uint64_t offset, size;
};

static bool has_magic(const void *start, const char *magic)
{
	return memcmp(start, magic, OP_PERF_MAGIC_SIZE) == 0;
}

bool op_is_perf_data(const char start[OP_PERF_MAGIC_SIZE])
{
	return has_magic(start, MAGIC) || has_magic(start, SWAPPED_MAGIC) ||
	       has_magic(start, FIRST_MAGIC);
}

void op_perf_header_release(struct op_perf_header *header)
{
	op_perf_attrs_release(&header->attrs);
	op_id_map_release(&header->attr_of_id);
	op_build_id_map_release(&header->build_ids);
	op_strings_release(&header->paths);
}

struct op_build_id op_perf_header_build_id(const struct op_perf_header *header, const char *path)
{
	const struct op_build_id *id = op_build_id_map_find(&header->build_ids, path);
	return id ? *id : (struct op_build_id){ 0 };
}

static struct op_cursor take_part(struct op_cursor *in, uint64_t size)
{
	const uint8_t *bytes = op_cursor_take(in, size);
	return (struct op_cursor){ bytes, bytes ? size : 0, .overrun = in->overrun };
}

static void take_text(struct op_cursor *in, char *text, size_t size)
{
	struct op_cursor part = take_part(in, op_cursor_u32(in));
	snprintf(text, size, "%s", op_cursor_string(&part));
}

static struct section take_section(struct op_cursor *in)
{
	struct section section = { .offset = op_cursor_u64(in) };
	section.size = op_cursor_u64(in);
	return section;
}

// An attribute has the size that it had for the perf that wrote it.
static struct op_error *add_attr(struct op_perf_header *header, struct op_cursor attr,
				 struct op_cursor ids)
{
	if (header->attrs.count == MOST_ATTRS ||
	    header->attr_of_id.count + ids.size / sizeof(uint64_t) > MOST_IDS)
		return op_error_advise(op_error_new(E2BIG, "its list of events is too long"),
				       "It is probably damaged; record again.");
	struct op_perf_attr added = { 0 };
	op_cursor_copy(&attr, &added.attr, OP_MIN(attr.size, sizeof(added.attr)));
	while (op_cursor_left(&ids) >= sizeof(uint64_t))
		OP_TRY_ALLOC(op_id_map_put(&header->attr_of_id, op_cursor_u64(&ids),
					   header->attrs.count));
	OP_TRY_ALLOC(op_perf_attrs_push(&header->attrs, added));
	return NULL;
}

static struct op_error *add_build_id(struct op_perf_header *header, uint16_t misc,
				     struct op_cursor in)
{
	uint8_t bytes[BUILD_ID_ROOM + 4];
	op_cursor_u32(&in); // A guest machine's pid.
	op_cursor_copy(&in, bytes, sizeof(bytes));
	size_t size = misc & BUILD_ID_HAS_SIZE ? bytes[BUILD_ID_ROOM] : BUILD_ID_ROOM;
	struct op_build_id id = op_build_id_from(bytes, OP_MIN(size, BUILD_ID_ROOM));
	const char *path = op_cursor_string(&in);
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (in.overrun || (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL))
		return NULL;
	// Where perf found a vmlinux, it lists the kernel under that file's path.
	if (mode == PERF_RECORD_MISC_KERNEL && op_starts_with(op_base_name(path), "vmlinux"))
		path = OP_PERF_KERNEL_NAME;
	struct op_build_id *known = op_build_id_map_find(&header->build_ids, path);
	if (known && !op_build_id_equal(known, &id))
		*known = (struct op_build_id){ 0 };
	if (!known) {
		OP_TRY_ALLOC(path = op_strings_keep(&header->paths, path));
		OP_TRY_ALLOC(op_build_id_map_put(&header->build_ids, path, id));
	}
	return NULL;
}

static struct op_error *add_build_ids(struct op_perf_header *header, struct op_cursor *in)
{
	while (op_cursor_left(in) && !in->overrun) {
		struct perf_event_header record;
		op_cursor_copy(in, &record, sizeof(record));
		OP_TRY(add_build_id(header, record.misc,
				    take_part(in, record.size - sizeof(record))));
	}
	return NULL;
}

static void name_events(struct op_perf_header *header, struct op_cursor *in)
{
	uint32_t count = op_cursor_u32(in), attr_size = op_cursor_u32(in);
	for (size_t i = 0; i < count && i < header->attrs.count; i++) {
		op_cursor_take(in, attr_size);
		uint64_t ids = op_cursor_u32(in);
		take_text(in, header->attrs.items[i].name, OP_EVENT_NAME_SIZE);
		op_cursor_take(in, ids * sizeof(uint64_t));
	}
}

static struct op_error *take_feature(struct op_perf_header *header, uint64_t feature,
				     struct op_cursor in)
{
	struct op_host *host = &header->host;
	switch (feature) {
	case BUILD_IDS:
		OP_TRY(add_build_ids(header, &in));
		break;
	case HOST_NAME:
		take_text(&in, host->name, sizeof(host->name));
		break;
	case RELEASE:
		take_text(&in, host->kernel_release, sizeof(host->kernel_release));
		break;
	case MACHINE:
		take_text(&in, host->machine, sizeof(host->machine));
		break;
	case CPU_NAME:
		take_text(&in, host->cpu_name, sizeof(host->cpu_name));
		break;
	case CPU_COUNTS:
		op_cursor_u32(&in); // Those present come before those online.
		host->cpu_count = op_cursor_u32(&in);
		break;
	case EVENT_NAMES:
		name_events(header, &in);
		break;
	case CLOCKS:
		op_cursor_u64(&in); // A version, and the clock's id.
		header->wall_offset = op_cursor_u64(&in);
		header->wall_offset -= op_cursor_u64(&in);
		break;
	default:
		break;
	}
	header->is_incomplete |= in.overrun;
	return NULL;
}

struct op_error *op_perf_header_take(struct op_perf_header *header, const struct op_perf_raw *raw)
{
	struct op_cursor in = op_perf_body(raw), sizes = in;
	if (raw->header.type == OP_PERF_BUILD_ID)
		return add_build_id(header, raw->header.misc, in);
	if (raw->header.type == OP_PERF_FEATURE) {
		uint64_t feature = op_cursor_u64(&in);
		return take_feature(header, feature, in);
	}
	if (raw->header.type != OP_PERF_ATTR || !header->is_pipe)
		return NULL;
	op_cursor_u32(&sizes);
	struct op_cursor attr = take_part(&in, op_cursor_u32(&sizes));
	return in.overrun ? NULL : add_attr(header, attr, take_part(&in, op_cursor_left(&in)));
}

// The cursor is overrun unless all of the section could be read.
static struct op_cursor load(int fd, struct section section, struct op_buffer *buffer)
{
	uint8_t *room =
		section.size <= SECTION_LIMIT ? op_buffer_reserve(buffer, section.size + 1) : NULL;
	if (!room || section.offset > INT64_MAX ||
	    pread(fd, room, section.size, (off_t)section.offset) != (ssize_t)section.size)
		return (struct op_cursor){ .overrun = true };
	return (struct op_cursor){ .data = room, .size = section.size };
}

static struct op_error *damaged_header(void)
{
	return op_error_advise(op_error_new(EBADMSG, "its header is cut short or damaged"),
			       "Copy the file again, or record again.");
}

static struct op_error *read_attrs(struct op_perf_header *header, int fd, struct section section,
				   uint64_t entry_size)
{
	OP_SCOPED(op_buffer) entries = { 0 };
	OP_SCOPED(op_buffer) ids = { 0 };
	struct op_cursor in = load(fd, section, &entries);
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
		return damaged_header();
	do {
		struct op_cursor attr = take_part(&in, entry_size - sizeof(struct section));
		struct op_cursor its_ids = load(fd, take_section(&in), &ids);
		OP_TRY_ALLOC(!entries.failed && !ids.failed);
		if (in.overrun || its_ids.overrun)
			return damaged_header();
		OP_TRY(add_attr(header, attr, its_ids));
	} while (op_cursor_left(&in));
	return NULL;
}

// A table behind the records has a section for each bit.
static struct op_error *read_features(struct op_perf_header *header, int fd, uint32_t features,
				      uint64_t file_size)
{
	OP_SCOPED(op_buffer) entries = { 0 };
	OP_SCOPED(op_buffer) contents = { 0 };
	size_t size = __builtin_popcount(features) * sizeof(struct section);
	struct op_cursor table = load(fd, (struct section){ header->data_end, size }, &entries);
	for (; features; features &= features - 1) {
		unsigned int feature = __builtin_ctz(features);
		struct section section = take_section(&table);
		header->is_incomplete |=
			section.offset > file_size || section.size > file_size - section.offset;
		if (WANTED_FEATURES >> feature & 1)
			OP_TRY(take_feature(header, feature, load(fd, section, &contents)));
	}
	OP_TRY_ALLOC(!entries.failed && !contents.failed);
	header->is_incomplete |= table.overrun;
	return NULL;
}

static struct op_error *check_magic(const uint8_t *start)
{
	if (has_magic(start, MAGIC))
		return NULL;
	return op_error_advise(
		op_error_new(ENOTSUP, "it is %s, which opimport does not read",
			     has_magic(start, FIRST_MAGIC) ?
				     "in version 1 of perf's format" :
				     "from a machine of the other byte order"),
		"Turn the output of `perf script` into folded stacks, and import those.");
}

struct op_error *op_perf_header_read(struct op_perf_header *header, int fd)
{
	uint8_t bytes[FILE_HEADER_SIZE] = { 0 };
	struct stat status;
	ssize_t got = pread(fd, bytes, sizeof(bytes), 0);
	if (got < 0 || fstat(fd, &status))
		return op_error_errno("cannot read it");
	OP_TRY(check_magic(bytes));
	struct op_cursor in = { .data = bytes, .size = got };
	op_cursor_take(&in, OP_PERF_MAGIC_SIZE);
	header->modified_at = op_nanoseconds(status.st_mtim);
	header->data_start = op_cursor_u64(&in);
	header->data_end = status.st_size;
	header->is_pipe = header->data_start == PIPE_HEADER_SIZE;
	if (header->is_pipe)
		return NULL;

	uint64_t attr_size = op_cursor_u64(&in);
	struct section attrs = take_section(&in), data = take_section(&in);
	take_section(&in);
	uint32_t features = op_cursor_u64(&in); // None of the later ones is of use.
	if (in.overrun || data.offset > header->data_end)
		return damaged_header();
	OP_TRY(read_attrs(header, fd, attrs, attr_size));
	header->data_start = data.offset;
	header->is_threaded = features >> DIRECTORY_FORMAT & 1;
	header->is_unfinished = !data.size;
	header->is_incomplete = data.size > header->data_end - data.offset;
	if (header->is_unfinished || header->is_incomplete)
		return NULL;
	header->data_end = data.offset + data.size;
	return read_features(header, fd, features, status.st_size);
}
