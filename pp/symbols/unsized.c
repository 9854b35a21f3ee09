#include "pp/symbols/unsized.h"

#include <unistd.h>

#include "libop/x86_instruction.h"
#include "pp/symbols/unwind_ranges.h"

#define MOST_BYTES (16 * OP_KIB)

struct flow {
	bool may_stop; // A call is among these, as it may never return.
	int64_t reach; // From its end to a place in the same function that it may go to.
};

static bool read_x86(struct op_cursor *in, unsigned int word_size, struct flow *ret)
{
	struct op_x86_instruction read;
	if (!op_x86_decode(in, word_size, &read))
		return false;
	switch (read.opcode) {
	case 0xeb: // A short jump stays within one source file.
		*ret = (struct flow){ true, read.immediate };
		break;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case OP_X86_0F | 0x80 ... OP_X86_0F | 0x8f:
		ret->reach = read.immediate;
		break;
	case 0xc2:
	case 0xc3:
	case 0xe8:
	case 0xe9:
	case 0xf4:	       // hlt
	case OP_X86_0F | 0x0b: // ud2
		ret->may_stop = true;
		break;
	default:
		ret->may_stop = read.opcode == 0xff && read.extension >= 2 && read.extension <= 5;
	}
	return true;
}

static bool read_arm64(struct op_cursor *in, struct flow *ret)
{
	uint32_t word = op_cursor_le32(in);
	// b and bl; then br, blr and ret.
	ret->may_stop = (word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000;
	// b.cond and cbz; then tbz. The distance counts words from the instruction's start.
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		ret->reach = 4 * (int64_t)((int32_t)(word << 8) >> 13) - 4;
	else if ((word & 0x7e000000) == 0x36000000)
		ret->reach = 4 * (int64_t)((int32_t)(word << 13) >> 18) - 4;
	return !in->overrun;
}

// Up to the first way out that no branch before it passes over.
static size_t length_of(struct op_cursor in, uint16_t machine)
{
	for (size_t reach = 0, length = 0;; length = in.pos) {
		struct flow flow = { .reach = -1 };
		if (!(machine == EM_AARCH64 ? read_arm64(&in, &flow) :
					      read_x86(&in, machine == EM_386 ? 4 : 8, &flow)))
			return length;
		if (flow.reach >= 0 && (uint64_t)flow.reach < op_cursor_left(&in))
			reach = OP_MAX(reach, in.pos + flow.reach);
		if (flow.may_stop && reach < in.pos)
			return in.pos;
	}
}

struct op_error *op_bound_unsized_symbols(const struct op_binary *code, struct op_symbols *symbols)
{
	const uint16_t machine = code->elf.header.e_machine;
	GElf_Shdr text;
	if (!op_elf_section(&code->elf, ".text", &text) ||
	    (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64))
		return NULL;
	OP_SCOPED(op_symbols) ranges = { 0 };
	bool has_ranges = false;
	OP_VECTOR_FOR_EACH(symbol, symbols) {
		uint64_t within = symbol->address - text.sh_addr;
		if (symbol->is_sized || within >= text.sh_size)
			continue;
		if (!has_ranges)
			OP_TRY(op_read_unwind_ranges(code, &ranges));
		has_ranges = true;
		const struct op_symbol *range = op_symbols_find(&ranges, symbol->address);
		if (range) {
			symbol->end = OP_MIN(symbol->end, range->end);
			continue;
		}
		uint8_t bytes[MOST_BYTES];
		ssize_t size =
			pread(code->fd, bytes, OP_MIN(symbol->end - symbol->address, sizeof(bytes)),
			      (off_t)(text.sh_offset + within));
		symbol->end =
			symbol->address +
			length_of((struct op_cursor){ .data = bytes, .size = OP_MAX(size, 0) },
				  machine);
	}
	return NULL;
}
