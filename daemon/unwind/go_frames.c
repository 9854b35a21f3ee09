#include "daemon/unwind/go_frames.h"

#define TABLE_LIMIT (256 * OP_MIB)
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
// These keep a hostile table from holding up the recorder.
#define MOST_SP_STEPS 16384
#define LONGEST_NAME 32
#define FUNCTION_ENTRY_SIZE 8
// Places in the runtime's struct _func, and its flags.
#define NAME_AT 4
#define SP_STEPS_AT 16
#define FLAGS_AT_1_18 37
#define FLAGS_AT_1_20 41
#define IS_TOP_FRAME 1
#define WRITES_SP 2

static struct op_cursor cursor_at(const struct op_go_frames *frames, uint64_t place)
{
	struct op_cursor in = op_buffer_cursor(&frames->table);
	op_cursor_take(&in, place);
	return in;
}

static uint32_t number_at(const struct op_go_frames *frames, uint64_t place)
{
	struct op_cursor in = cursor_at(frames, place);
	return op_cursor_le32(&in);
}

static bool read_header(struct op_go_frames *frames, uint64_t at)
{
	struct op_cursor in = cursor_at(frames, at);
	uint32_t magic = op_cursor_le32(&in);
	uint16_t padding = op_cursor_u16(&in);
	frames->quantum = op_cursor_u8(&in);
	uint8_t word_size = op_cursor_u8(&in);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding ||
	    (frames->quantum != 1 && frames->quantum != 4) || (word_size != 4 && word_size != 8))
		return false;
	enum {
		FUNCTION_COUNT,
		TEXT = 2,
		NAMES,
		STEPS = 6,
		FUNCTIONS,
		FIELDS
	};
	uint64_t fields[FIELDS];
	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = word_size == 8 ? op_cursor_le64(&in) : op_cursor_le32(&in);
	frames->flags_at = magic == MAGIC_1_18 ? FLAGS_AT_1_18 : FLAGS_AT_1_20;
	frames->function_count = fields[FUNCTION_COUNT];
	frames->text = fields[TEXT];
	frames->names = at + fields[NAMES];
	frames->steps = at + fields[STEPS];
	frames->functions = at + fields[FUNCTIONS];
	return !in.overrun && fields[NAMES] < fields[STEPS] && fields[STEPS] < fields[FUNCTIONS] &&
	       fields[FUNCTIONS] < frames->table.size &&
	       frames->function_count < frames->table.size / FUNCTION_ENTRY_SIZE;
}

static bool read_table(struct op_go_frames *frames, const struct op_elf *file, int fd)
{
	GElf_Shdr section, text;
	// The system's linker merges it into the last of these, in a PIE.
	if ((!op_elf_section(file, ".gopclntab", &section) &&
	     !op_elf_section(file, ".data.rel.ro.gopclntab", &section) &&
	     !op_elf_section(file, ".data.rel.ro", &section)) ||
	    section.sh_size > TABLE_LIMIT || !op_elf_section(file, ".text", &text) ||
	    !op_read_extent(fd, (struct op_extent){ section.sh_offset, section.sh_size },
			    &frames->table))
		return false;
	for (uint64_t at = 0; at < frames->table.size; at += sizeof(uint32_t)) {
		if (!read_header(frames, at))
			continue;
		// Go's own linker, which writes no .eh_frame, puts Go's code first.
		if (!frames->text && !op_elf_has_section(file, ".eh_frame"))
			frames->text = text.sh_addr;
		return frames->text - text.sh_addr < text.sh_size;
	}
	return false;
}

void op_go_frames_read(struct op_go_frames *frames, const struct op_elf *file, int fd)
{
	if (!read_table(frames, file, fd))
		op_go_frames_release(frames);
}

void op_go_frames_release(struct op_go_frames *frames)
{
	op_buffer_release(&frames->table);
	*frames = (struct op_go_frames){ 0 };
}

// Pairs of a change in the value, which starts at -1, and the length of code that then has it.
static bool size_at(const struct op_go_frames *frames, uint32_t steps, uint64_t within,
		    uint32_t *ret)
{
	struct op_cursor in = cursor_at(frames, frames->steps + steps);
	*ret = UINT32_MAX;
	for (uint64_t end = 0, count = 0; steps && end <= within; count++) {
		uint64_t change = op_cursor_delta(&in), length = op_cursor_varint(&in);
		if (in.overrun || (!change && end) || !length || count == MOST_SP_STEPS)
			return false;
		*ret += change;
		end += length * frames->quantum;
	}
	return *ret < INT32_MAX / 2;
}

static enum op_go_kind kind_of(const struct op_go_frames *frames, uint64_t function)
{
	struct op_cursor in = cursor_at(frames, function + frames->flags_at);
	uint8_t flags = op_cursor_u8(&in);
	in = cursor_at(frames, frames->names + number_at(frames, function + NAME_AT));
	in.size = OP_MIN(in.size, in.pos + LONGEST_NAME);
	const char *name = op_cursor_string(&in);
	// These two leave the goroutine for good, and enter the scheduler.
	if ((flags & IS_TOP_FRAME) || strcmp(name, "runtime.mcall") == 0 ||
	    strcmp(name, "runtime.morestack") == 0)
		return OP_GO_ROOT;
	if (strcmp(name, "runtime.asyncPreempt") == 0 || op_starts_with(name, "runtime.sigpanic"))
		return OP_GO_INJECTED;
	return flags & WRITES_SP ? OP_GO_SWITCHES : OP_GO_CALLED;
}

bool op_go_frame_at(const struct op_go_frames *frames, uint64_t address, struct op_go_frame *ret)
{
	uint64_t offset = address - frames->text;
	for (uint64_t low = 0, high = frames->function_count; low < high;) {
		uint64_t middle = (low + high) / 2;
		uint64_t entry = frames->functions + middle * FUNCTION_ENTRY_SIZE;
		uint32_t start = number_at(frames, entry);
		if (offset < start) {
			high = middle;
		} else if (offset >= number_at(frames, entry + FUNCTION_ENTRY_SIZE)) {
			low = middle + 1;
		} else {
			uint64_t function =
				frames->functions + number_at(frames, entry + sizeof(start));
			ret->kind = kind_of(frames, function);
			return size_at(frames, number_at(frames, function + SP_STEPS_AT),
				       offset - start, &ret->size);
		}
	}
	return false;
}
