#include "daemon/unwind/landmarks.h"

#include "libop/x86_instruction.h"

#define SCAN_LIMIT (64 * OP_MIB)
#define BLOCK (256 * OP_KIB)
#define OVERLAP 512 // No landmark reaches further from its signature.
#define MOST_SIGHTINGS 4096
#define CALL_SIZE 5
#define PROLOGUE_REACH 128
#define MOST_FRAMELESS 65536

struct signature {
	const char *bytes;
	size_t size;
};
#define SIGNATURE(text)                \
	{                              \
		text, sizeof(text) - 1 \
	}

struct sighting {
	struct op_bare_code *code;
	const uint8_t *at, *first, *end; // The signature, and the bytes around it.
	uint64_t offset;
};

struct landmark {
	uint16_t machine;
	struct signature signature;
	void (*mark)(const struct sighting *sighting);
};

static void mark(const struct sighting *sighting, int64_t from, int64_t to, enum op_bare_kind kind)
{
	op_bare_code_add(sighting->code, sighting->offset + from, to - from, kind);
}

static bool has_bytes(const struct sighting *sighting, ptrdiff_t at, struct signature bytes)
{
	return at >= sighting->first - sighting->at &&
	       at + (ptrdiff_t)bytes.size <= sighting->end - sighting->at &&
	       memcmp(sighting->at + at, bytes.bytes, bytes.size) == 0;
}
#define HAS(sighting, at, text) has_bytes(sighting, at, (struct signature)SIGNATURE(text))

// syscall; test %rax, %rax; jl error; jz child; ret
static void mark_glibc_clone(const struct sighting *sighting)
{
	if (HAS(sighting, 7, "\x74\x01\xc3"))
		mark(sighting, 2, 9, OP_BARE_CLONED);
}

// syscall; test %eax, %eax; jnz parent; xor %ebp, %ebp; pop %rdi; call *%r9; and the child exits
static void mark_musl_clone(const struct sighting *sighting)
{
	if (!HAS(sighting, -6, "\x0f\x05\x85\xc0\x75"))
		return;
	mark(sighting, -4, 0, OP_BARE_CLONED);
	mark(sighting, 0, sighting->at[-1], OP_BARE_OUTERMOST);
}

// mov $15, %rax; syscall. A sample inside that call has the address after it.
static void mark_sigreturn(const struct sighting *sighting)
{
	bool is_padded = HAS(sighting, 9, "\x0f\x1f") || HAS(sighting, 9, "\x66") ||
			 HAS(sighting, 9, "\x90");
	mark(sighting, 0, 9 + is_padded, OP_BARE_SIGRETURN);
}

// makecontext() has the function return to the first byte of __start_context.
static void mark_context_start(const struct sighting *sighting)
{
	mark(sighting, -1, 0, OP_BARE_BEFORE_CONTEXT);
	mark(sighting, 0, 26, OP_BARE_OUTERMOST);
}

// swapcontext() and setcontext(), from their loading of sp to xor %eax, %eax; ret
static void mark_context_switch(const struct sighting *sighting)
{
	for (ptrdiff_t at = 7; at < OVERLAP; at++)
		if (HAS(sighting, at, "\x31\xc0\xc3")) {
			mark(sighting, 7, at + 3, OP_BARE_SWITCHING);
			return;
		}
}

// The same in 32 bits, from the push of the new pc to the ret. A load may lie before that.
static void mark_32_bit_context_switch(const struct sighting *sighting)
{
	if (HAS(sighting, 22, "\xc3"))
		mark(sighting, -3, 23, OP_BARE_SWITCHING);
}

// mov %rcx, %rsp, and a return. The last call but one before it writes the handler's registers
// and return address over those that this frame saved.
static void mark_throw(const struct sighting *sighting)
{
	ptrdiff_t length = HAS(sighting, 2, "\x59\xff\xe1") ? 5 : HAS(sighting, 2, "\xc3") ? 3 : 0;
	int calls = 0;
	for (ptrdiff_t at = -CALL_SIZE; length && at > -OVERLAP; at--) {
		bool is_call = HAS(sighting, at, "\xe8") &&
			       (HAS(sighting, at + 3, "\xff\xff") || HAS(sighting, at + 3, "\0\0"));
		if (is_call && ++calls == 2) {
			mark(sighting, at + 1, length, OP_BARE_SWITCHING);
			return;
		}
	}
}

static const struct landmark in_libc[] = {
	{ EM_X86_64, SIGNATURE("\x0f\x05\x48\x85\xc0\x7c"), mark_glibc_clone },
	{ EM_X86_64, SIGNATURE("\x31\xed\x5f\x41\xff\xd1"), mark_musl_clone },
	{ EM_X86_64, SIGNATURE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), mark_sigreturn },
	{ EM_X86_64, SIGNATURE("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), mark_context_start },
	{ EM_X86_64, SIGNATURE("\x48\x8b\xa2\xa0\0\0\0\x48\x8b\x9a\x80\0\0\0"),
	  mark_context_switch },
	{ EM_386, SIGNATURE("\x8d\x24\x9c\x83\x3c\x24\0\x74"), mark_context_start },
	{ EM_386, SIGNATURE("\x51\x8b\x78\x24\x8b\x70\x28\x8b\x68\x2c"),
	  mark_32_bit_context_switch },
	{ 0 },
};

static const struct landmark in_libgcc[] = {
	{ EM_X86_64, SIGNATURE("\x89\xcc"), mark_throw },
	{ EM_386, SIGNATURE("\x89\xcc"), mark_throw },
	{ 0 },
};

struct scanner {
	int fd;
	uint16_t machine;
	struct op_bare_code *code;
	struct op_buffer block;
	unsigned int sightings;
};

static void scan_block(struct scanner *scanner, const struct landmark *landmark, uint64_t offset,
		       struct op_extent part)
{
	struct sighting sighting = { .code = scanner->code,
				     .first = scanner->block.data,
				     .end = scanner->block.data + scanner->block.size };
	const uint8_t *from = sighting.first + (part.offset - offset), *to = from + part.size;
	for (; (sighting.at = memmem(from, sighting.end - from, landmark->signature.bytes,
				     landmark->signature.size)) &&
	       sighting.at < to && ++scanner->sightings <= MOST_SIGHTINGS;
	     from = sighting.at + 1) {
		sighting.offset = offset + (sighting.at - sighting.first);
		landmark->mark(&sighting);
	}
}

static void scan(struct scanner *scanner, const struct op_extents *extents,
		 const struct landmark *landmarks)
{
	if (op_extents_size(extents) > SCAN_LIMIT)
		return;
	OP_VECTOR_FOR_EACH(extent, extents) {
		for (uint64_t at = 0; at < extent->size; at += BLOCK) {
			uint64_t before = OP_MIN(at, OVERLAP), left = extent->size - at;
			struct op_extent part = { extent->offset + at, OP_MIN(left, BLOCK) };
			struct op_extent around = { part.offset - before,
						    before + OP_MIN(left, BLOCK + OVERLAP) };
			scanner->block.size = 0;
			if (!op_read_extent(scanner->fd, around, &scanner->block))
				return;
			for (const struct landmark *each = landmarks; each->machine; each++)
				if (each->machine == scanner->machine)
					scan_block(scanner, each, around.offset, part);
		}
	}
}

// glibc's can be run, and defines versions. musl's, and a static program, needs no other file.
static bool may_hold_libc(const struct op_elf *file)
{
	return op_elf_has_section(file, ".interp") ? op_elf_has_section(file, ".gnu.version_d") :
						     !op_elf_has_section(file, ".gnu.version_r");
}

static bool grows_stack(struct op_cursor code, unsigned int word_size)
{
	const unsigned int sub = 5;
	for (struct op_x86_instruction in; op_x86_decode(&code, word_size, &in);) {
		if ((in.opcode & ~7) == 0x50 || ((in.opcode == 0x81 || in.opcode == 0x83) &&
						 in.extension == sub && in.rm == OP_X86_SP))
			return true;
		// After a call, a jump or a return may come data.
		if ((in.opcode & ~1) == 0xc2 || (in.opcode & ~3) == 0xe8 || in.opcode == 0xff)
			break;
	}
	return false;
}

// Assembly may get an empty entry from a macro and then push, as glibc's __mpn_addmul_1 does.
static void find_misdescribed(struct scanner *scanner, struct op_code_survey *survey)
{
	for (size_t i = 0; i < OP_MIN(survey->frameless.count, MOST_FRAMELESS) &&
			   scanner->code->count < OP_COUNT(scanner->code->ranges);
	     i++) {
		struct op_extent function = survey->frameless.items[i];
		struct op_extent start = { function.offset, OP_MIN(function.size, PROLOGUE_REACH) };
		scanner->block.size = 0;
		if (op_read_extent(scanner->fd, start, &scanner->block) &&
		    grows_stack(op_buffer_cursor(&scanner->block),
				scanner->machine == EM_386 ? 4 : 8) &&
		    op_survey_disbelieve(survey, function))
			op_bare_code_add(scanner->code, function.offset, function.size,
					 OP_BARE_MISDESCRIBED);
	}
}

void op_find_landmarks(const struct op_elf *file, int fd, struct op_code_survey *survey,
		       struct op_bare_code *code)
{
	struct scanner scanner = { .fd = fd, .machine = file->header.e_machine, .code = code };
	if (may_hold_libc(file))
		scan(&scanner, &survey->code, in_libc);
	scan(&scanner, &survey->throwers, in_libgcc);
	find_misdescribed(&scanner, survey);
	op_buffer_release(&scanner.block);
}
