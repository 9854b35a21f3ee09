#include "libop/x86_instruction.h"

#define LONGEST 15
#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

// What follows each opcode. A capital has a ModRM byte, and then the same as its small letter:
//   n nothing   b a byte   w two bytes   z two or four   v two, four or eight   a an address
//   t, u: b or z, for TEST only   p a prefix   . not known to us
static const char one_byte_forms[] = "NNNNbznnNNNNbzn."
				     "NNNNbznnNNNNbznn"
				     "NNNNbzpnNNNNbzpn"
				     "NNNNbzpnNNNNbzpn"
				     "nnnnnnnnnnnnnnnn"
				     "nnnnnnnnnnnnnnnn"
				     "...NppppzZbBnnnn"
				     "bbbbbbbbbbbbbbbb"
				     "BZ.BNNNNNNNNNNNN"
				     "nnnnnnnnnn.nnnnn"
				     "aaaannnnbznnnnnn"
				     "bbbbbbbbvvvvvvvv"
				     "BBwn..BZ.n..nb.."
				     "NNNN...nNNNNNNNN"
				     "bbbbbbbbzz.bnnnn"
				     "p.pp.nTUnnnnnnNN";
static const char two_byte_forms[] = "NNNN.n.......N.."
				     "NNNNNNNNNNNNNNNN"
				     "........NNNNNNNN"
				     ".n.n............"
				     "NNNNNNNNNNNNNNNN"
				     "NNNNNNNNNNNNNNNN"
				     "NNNNNNNNNNNNNNNN"
				     "BBBBNNNn....NNNN"
				     "zzzzzzzzzzzzzzzz"
				     "NNNNNNNNNNNNNNNN"
				     "..nNBN.....NBNNN"
				     "NN.N..NNN.BNNNNN"
				     "NNBNBBBNnnnnnnnn"
				     "NNNNNNNNNNNNNNNN"
				     "NNNNNNNNNNNNNNNN"
				     "NNNNNNNNNNNNNNN.";

struct decoder {
	struct op_cursor *in;
	struct op_x86_instruction *out;
	uint8_t rex;
	bool is_short; // It has the operand-size prefix.
};

static int64_t read_signed(struct op_cursor *in, unsigned int size)
{
	if (size == 1)
		return (int8_t)op_cursor_u8(in);
	if (size == 2)
		return (int16_t)le16toh(op_cursor_u16(in));
	return size == 4 ? (int32_t)op_cursor_le32(in) : (int64_t)op_cursor_le64(in);
}

static uint8_t widen(const struct decoder *decoder, unsigned int bits, unsigned int rex_bit)
{
	return (bits & 7) | (decoder->rex & rex_bit ? 8 : 0);
}

static void read_operands(struct decoder *decoder)
{
	struct op_x86_instruction *out = decoder->out;
	unsigned int modrm = op_cursor_u8(decoder->in), mode = modrm >> 6, base = modrm & 7;
	out->extension = modrm >> 3 & 7;
	out->reg = widen(decoder, modrm >> 3, REX_R);
	if (mode == 3) {
		out->rm = widen(decoder, modrm, REX_B);
		return;
	}
	bool is_indexed = false;
	if (base == OP_X86_SP) {
		unsigned int sib = op_cursor_u8(decoder->in);
		is_indexed = widen(decoder, sib >> 3, REX_X) != OP_X86_SP;
		base = sib & 7;
	}
	bool has_base = mode || base != OP_X86_BP;
	if (mode || !has_base)
		out->displacement = read_signed(decoder->in, mode == 1 ? 1 : 4);
	if (has_base && !is_indexed)
		out->base = widen(decoder, base, REX_B);
	out->is_at_fixed_address = !has_base && !is_indexed;
}

static char form_in_map(unsigned int map, uint8_t opcode)
{
	if (map == 1)
		return two_byte_forms[opcode];
	return "..NB."[OP_MIN(map, 4)];
}

static char read_opcode(struct decoder *decoder, uint8_t first)
{
	struct op_cursor *in = decoder->in;
	decoder->out->opcode = OP_X86_OTHER;
	if (first == 0xc4 || first == 0xc5 || first == 0x62) { // VEX and EVEX
		unsigned int map = op_cursor_u8(in) & (first == 0xc4 ? 0x1f : 7);
		op_cursor_take(in, first == 0x62 ? 2 : first == 0xc4);
		uint8_t opcode = op_cursor_u8(in);
		char form = form_in_map(first == 0xc5 ? 1 : map, opcode);
		if (form == '.')
			return 'N';
		return form;
	}
	if (first != 0x0f) {
		decoder->out->opcode = first;
		return one_byte_forms[first];
	}
	uint8_t second = op_cursor_u8(in);
	if (second == 0x38 || second == 0x3a)
		return form_in_map(second == 0x38 ? 2 : 3, op_cursor_u8(in));
	decoder->out->opcode = OP_X86_0F | second;
	return two_byte_forms[second];
}

static unsigned int immediate_size(const struct decoder *decoder, char form, unsigned int word_size)
{
	unsigned int usual = decoder->is_short && !(decoder->rex & REX_W) ? 2 : 4;
	bool is_test = decoder->out->extension < 2;
	switch (form | 0x20) {
	case 'b':
		return 1;
	case 'w':
		return 2;
	case 'z':
		return usual;
	case 'v':
		return decoder->rex & REX_W ? 8 : usual;
	case 'a':
		return word_size;
	case 't':
		return is_test;
	case 'u':
		return is_test ? usual : 0;
	default:
		return 0;
	}
}

bool op_x86_decode(struct op_cursor *in, unsigned int word_size, struct op_x86_instruction *ret)
{
	struct decoder decoder = { .in = in, .out = ret };
	size_t start = in->pos;
	*ret = (struct op_x86_instruction){ .rm = OP_X86_NO_REGISTER, .base = OP_X86_NO_REGISTER };
	uint8_t byte = op_cursor_u8(in);
	for (; one_byte_forms[byte] == 'p' && in->pos - start < LONGEST; byte = op_cursor_u8(in))
		decoder.is_short |= byte == 0x66;
	if (word_size == 8 && (byte & 0xf0) == 0x40) {
		decoder.rex = byte;
		byte = op_cursor_u8(in);
	}
	char form = read_opcode(&decoder, byte);
	ret->is_word_sized = word_size == 8 ? decoder.rex & REX_W : !decoder.is_short;
	ret->reg = widen(&decoder, ret->opcode, REX_B);
	if (form >= 'A' && form <= 'Z')
		read_operands(&decoder);
	unsigned int size = immediate_size(&decoder, form, word_size);
	ret->immediate = size ? read_signed(in, size) : 0;
	ret->length = in->pos - start;
	return form != '.' && form != 'p' && !in->overrun;
}
