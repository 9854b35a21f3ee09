#include "daemon/unwind/epilogue.h"

#include "libop/x86_instruction.h"

#define MOST_INSTRUCTIONS 8192
#define MOST_PATHS 48
#define VISITS 4096
#define FAR_JUMP 4096
#define CALL_ALIGNMENT 16

struct path {
	uint64_t offset;
	struct op_place sp, fp;
	struct op_place sp_at_call;	// The highest.
	struct op_place sp_at_far_jump; // At the first one after a call.
	unsigned int calls;
	bool follows_call;
	struct op_place saved[OP_X86_REGISTERS]; // Where the path itself first stored each.
	struct op_frame_layout layout;
};

struct reader {
	const struct op_ruleless_code *code;
	int64_t word;
	struct path paths[MOST_PATHS];
	size_t path_count, instructions;
	struct visit {
		uint32_t offset;
		int16_t sp; // Enough of it to tell two depths apart.
		uint8_t sp_base;
	} visits[VISITS];  // By the offset's low bits. A clash only costs a second reading.
	bool has_conflict; // Two paths reach one place at different depths, so one is no true path.
};

enum outcome {
	GOES_ON,
	RETURNS,
	ENDS,
};

static struct op_place moved(struct op_place place, int64_t by)
{
	place.offset += by;
	return place;
}

static bool is_same_place(struct op_place a, struct op_place b)
{
	return a.base && a.base == b.base && a.offset == b.offset;
}

static struct op_place value_of(const struct path *path, unsigned int number)
{
	if (number == OP_X86_SP)
		return path->sp;
	return number == OP_X86_BP ? path->fp : (struct op_place){ .base = OP_NOWHERE };
}

static void assign(struct path *path, unsigned int number, struct op_place value)
{
	if (number == OP_X86_SP)
		path->sp = value;
	else if (number == OP_X86_BP)
		path->fp = value;
}

static void clobber(struct path *path, unsigned int number)
{
	assign(path, number, (struct op_place){ .base = OP_NOWHERE });
}

static void store(struct path *path, unsigned int number, struct op_place slot)
{
	if (!path->saved[number].base && !(path->layout.restored >> number & 1))
		path->saved[number] = slot;
}

// The last load of a register before the return is the one that restores it.
static void load(struct path *path, unsigned int number, struct op_place slot)
{
	path->layout.slots[number] = slot;
	path->layout.restored |= 1 << number;
	if (is_same_place(slot, path->saved[number]))
		path->layout.restored &= ~(1 << number);
	clobber(path, number);
}

static void pop(const struct reader *reader, struct path *path, unsigned int number)
{
	load(path, number, path->sp);
	path->sp.offset += reader->word;
}

// False if the stack is aligned otherwise than at the last call, as in the next function.
static bool pass_call(const struct reader *reader, struct path *path)
{
	struct op_place *highest = &path->sp_at_call;
	bool is_comparable = path->calls++ && path->sp.base == highest->base && highest->base;
	if (is_comparable && (path->sp.offset - highest->offset) % CALL_ALIGNMENT)
		return false;
	if (!highest->base || (is_comparable && path->sp.offset > highest->offset))
		*highest = path->sp;
	path->follows_call = true;
	// A 32-bit function may pop its arguments.
	if (reader->word == 4)
		clobber(path, OP_X86_SP);
	return true;
}

static void do_arithmetic(struct path *path, const struct op_x86_instruction *in)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7
	};
	if (in->is_word_sized && (in->extension == ADD || in->extension == SUB))
		assign(path, in->rm,
		       moved(value_of(path, in->rm),
			     in->extension == ADD ? in->immediate : -in->immediate));
	else if (in->extension != CMP)
		clobber(path, in->rm);
}

static void do_move(struct path *path, const struct op_x86_instruction *in)
{
	bool is_to_reg = in->opcode != 0x89;
	struct op_place memory = moved(value_of(path, in->base), in->displacement);
	unsigned int to = is_to_reg ? in->reg : in->rm, from = is_to_reg ? in->rm : in->reg;
	if (!in->is_word_sized)
		clobber(path, to);
	else if (in->opcode == 0x8d) // lea
		assign(path, to, memory);
	else if (in->rm != OP_X86_NO_REGISTER)
		assign(path, to, value_of(path, from));
	else if (is_to_reg)
		load(path, to, memory);
	else
		store(path, from, memory);
}

static void track_stack(const struct reader *reader, struct path *path,
			const struct op_x86_instruction *in)
{
	switch (in->opcode) {
	case 0x50 ... 0x57: // push
		path->sp.offset -= reader->word;
		store(path, in->reg, path->sp);
		break;
	case 0x68:
	case 0x6a:
	case 0x9c:
		path->sp.offset -= reader->word;
		break;
	case 0xff:
		path->sp.offset -= in->extension == 6 ? reader->word : 0;
		break;
	case 0x58 ... 0x5f:
		pop(reader, path, in->reg);
		break;
	case 0x8f:
	case 0x9d:
		path->sp.offset += reader->word;
		break;
	case 0xc9: // leave
		path->sp = path->fp;
		pop(reader, path, OP_X86_BP);
		break;
	case 0x81:
	case 0x83:
		do_arithmetic(path, in);
		break;
	case 0x89:
	case 0x8b:
	case 0x8d:
		do_move(path, in);
		break;
	case 0x00 ... 0x37: // Arithmetic between registers; bit 1 gives its direction.
		if ((in->opcode & 5) == 1)
			clobber(path, in->opcode & 2 ? in->reg : in->rm);
		break;
	case 0x87: // xchg
		clobber(path, in->rm);
		clobber(path, in->reg);
		break;
	case 0x91 ... 0x97:
	case 0xb8 ... 0xbf:
	case OP_X86_0F | 0x40 ... OP_X86_0F | 0x4f: // cmov
		clobber(path, in->reg);
		break;
	default:
		break;
	}
}

static void put_off(struct reader *reader, const struct path *path, uint64_t offset)
{
	if (reader->path_count == MOST_PATHS)
		return;
	reader->paths[reader->path_count] = *path;
	reader->paths[reader->path_count++].offset = offset;
}

static enum outcome jump(const struct reader *reader, struct path *path, int64_t distance)
{
	path->offset += distance;
	if (path->calls && !path->sp_at_far_jump.base && llabs(distance) > FAR_JUMP)
		path->sp_at_far_jump = path->sp;
	// Code that has rules is another function, so this is a tail call.
	bool has_rules =
		!reader->code->is_partial && !op_ruleless_code_at(reader->code, path->offset).size;
	return has_rules ? RETURNS : GOES_ON;
}

static enum outcome execute(struct reader *reader, struct path *path,
			    const struct op_x86_instruction *in)
{
	bool follows_call = path->follows_call;
	path->follows_call = false;
	switch (in->opcode) {
	case 0xc2:
	case 0xc3:
		return RETURNS;
	case 0xe9:
	case 0xeb:
		return jump(reader, path, in->immediate);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case OP_X86_0F | 0x80 ... OP_X86_0F | 0x8f:
		put_off(reader, path, path->offset + in->immediate);
		return GOES_ON;
	case 0xcc:
		return follows_call ? ENDS : GOES_ON;
	case 0x90:
	case OP_X86_0F | 0x1f: // Padding after a call suggests that it never returns.
	case OP_X86_0F | 0x1e: // So does endbr.
		return follows_call && in->length > 1 ? ENDS : GOES_ON;
	case 0xe8:
		if (!in->immediate) { // It only pushes the pc.
			path->sp.offset -= reader->word;
			return GOES_ON;
		}
		break;
	case 0xff:
		// A jump through the GOT is a tail call; any other may be a switch.
		if (in->extension == 4 || in->extension == 5)
			return in->is_at_fixed_address ? RETURNS : ENDS;
		if (in->extension == 2)
			break;
		__attribute__((fallthrough));
	default:
		track_stack(reader, path, in);
		return GOES_ON;
	}
	if (pass_call(reader, path))
		put_off(reader, path, path->offset);
	return ENDS;
}

static bool is_first_visit(struct reader *reader, const struct path *path)
{
	struct visit *last = &reader->visits[path->offset % VISITS];
	struct visit visit = { path->offset, (int16_t)path->sp.offset, path->sp.base };
	if (last->offset != visit.offset) {
		*last = visit;
		return true;
	}
	reader->has_conflict |=
		visit.sp_base && visit.sp_base == last->sp_base && visit.sp != last->sp;
	return false;
}

static enum outcome follow_path(struct reader *reader, struct path *path)
{
	enum outcome outcome = GOES_ON;
	while (outcome == GOES_ON) {
		struct op_cursor bytes = op_ruleless_code_at(reader->code, path->offset);
		struct op_x86_instruction instruction;
		if (!is_first_visit(reader, path) || ++reader->instructions > MOST_INSTRUCTIONS ||
		    !op_x86_decode(&bytes, reader->word, &instruction))
			return ENDS;
		path->offset += instruction.length;
		outcome = execute(reader, path, &instruction);
	}
	return outcome;
}

// After a call that never returns, the path runs into the next function. It then returns with the
// stack pointer that the call had, which the ABI's alignment rules out for a true return.
static bool is_own_return(const struct path *path)
{
	struct op_place cfa = path->layout.cfa, call = path->sp_at_call;
	if (!cfa.base || cfa.offset <= 0 || cfa.offset > INT32_MAX)
		return false;
	if (!path->calls)
		return true;
	// Cold parts of many functions lie together, and each may jump back to its own. A tail call
	// is made with the stack pointer of the return.
	if (path->sp_at_far_jump.base && !is_same_place(path->sp_at_far_jump, path->sp))
		return false;
	if (cfa.base != call.base)
		return cfa.base == OP_FROM_FP;
	return cfa.offset > call.offset && (cfa.offset - call.offset) % CALL_ALIGNMENT == 0;
}

// Each call may be one that never returns, so the path with the fewest is the surest.
static struct path take_surest(struct reader *reader)
{
	size_t best = reader->path_count - 1;
	for (size_t i = best; i--;)
		if (reader->paths[i].calls < reader->paths[best].calls)
			best = i;
	struct path path = reader->paths[best];
	reader->paths[best] = reader->paths[--reader->path_count];
	return path;
}

bool op_read_to_epilogue(const struct op_ruleless_code *code, const struct op_arch *arch,
			 uint64_t offset, bool is_return, struct op_frame_layout *ret)
{
	struct reader reader = { .code = code, .word = arch->word_size };
	struct path path = { .sp.base = OP_FROM_SP, .fp.base = OP_FROM_FP };
	if (is_return)
		pass_call(&reader, &path);
	put_off(&reader, &path, offset);
	bool is_found = false;
	while (reader.path_count && !reader.has_conflict) {
		path = take_surest(&reader);
		if (follow_path(&reader, &path) != RETURNS)
			continue;
		path.layout.cfa = moved(path.sp, reader.word);
		if (!is_own_return(&path))
			continue;
		if (!is_found)
			*ret = path.layout;
		is_found = true;
		if (!path.calls)
			return true;
		reader.has_conflict |= ret->cfa.base == path.layout.cfa.base &&
				       ret->cfa.offset != path.layout.cfa.offset;
	}
	return is_found && !reader.has_conflict;
}
