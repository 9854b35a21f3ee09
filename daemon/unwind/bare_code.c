#include "daemon/unwind/bare_code.h"

#include <dwarf.h>

#include "libop/unwind_entries.h"

#define INSTRUCTION_SIZE 4
#define LAZY_STUB_SIZE 32
// Anything larger is no vdso, and is not worth reading.
#define VDSO_SYMBOLS_LIMIT OP_KIB
#define VDSO_FUNCTION_LIMIT (64 * OP_KIB)
#define THROWER_LIMIT (2 * OP_KIB)
#define MOST_THROWERS 64

void op_bare_code_add(struct op_bare_code *code, uint64_t offset, uint64_t size,
		      enum op_bare_kind kind)
{
	if (code->count < OP_COUNT(code->ranges))
		code->ranges[code->count++] = (struct op_bare_range){ offset, size, kind };
}

static bool is_frameless(const struct op_elf *file, uint64_t offset, uint64_t size)
{
	static const struct {
		uint32_t mask, value;
	} makes_frame[] = {
		{ 0xfc000000, 0x94000000 }, // bl
		{ 0xfffffc1f, 0xd63f0000 }, // blr
		{ 0xff8003ff, 0xd10003ff }, // sub sp, sp, #n
		{ 0x3bc003e0, 0x298003e0 }, // stp ..., [sp, #n]!
		{ 0x3be00fe0, 0x38000fe0 }, // str ..., [sp, #n]!
	};
	Elf_Data *data = elf_getdata_rawchunk(file->elf, (int64_t)offset, size, ELF_T_WORD);
	for (size_t at = 0; data && at < size / INSTRUCTION_SIZE; at++)
		for (size_t i = 0; i < OP_COUNT(makes_frame); i++)
			if ((((const uint32_t *)data->d_buf)[at] & makes_frame[i].mask) ==
			    makes_frame[i].value)
				return false;
	return data;
}

static void find_stubs(const struct op_elf *file, struct op_bare_code *code)
{
	GElf_Shdr header;
	if (!op_elf_section(file, ".plt", &header) || header.sh_size < LAZY_STUB_SIZE)
		return;
	// The first stub, for lazy binding, pushes. A static program has none.
	uint64_t skipped =
		is_frameless(file, header.sh_offset, LAZY_STUB_SIZE) ? 0 : LAZY_STUB_SIZE;
	op_bare_code_add(code, header.sh_offset + skipped, header.sh_size - skipped,
			 OP_BARE_FRAMELESS);
}

// The vdso's addresses are its offsets.
static void find_vdso_functions(const struct op_elf *file, struct op_bare_code *code)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = op_elf_section(file, ".dynsym", &header);
	Elf_Data *data =
		section && header.sh_size < VDSO_SYMBOLS_LIMIT ? elf_getdata(section, NULL) : NULL;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		if (!name || !op_starts_with(name, "__kernel_") || symbol.st_shndx == SHN_UNDEF ||
		    symbol.st_size > VDSO_FUNCTION_LIMIT)
			continue;
		if (strcmp(name, "__kernel_rt_sigreturn") == 0)
			op_bare_code_add(code, symbol.st_value, 2 * INSTRUCTION_SIZE,
					 OP_BARE_SIGRETURN);
		else if (is_frameless(file, symbol.st_value, symbol.st_size))
			op_bare_code_add(code, symbol.st_value, symbol.st_size, OP_BARE_FRAMELESS);
	}
}

// Only libgcc's unwinder does, to pass them to the handler.
static bool saves_x0_and_x1(struct op_cursor rules)
{
	for (const uint8_t *end = rules.data + rules.size, *at = rules.data; at < end; at++) {
		struct op_cursor in = { .data = at, .size = end - at };
		if (op_cursor_u8(&in) == DW_CFA_offset && op_cursor_varint(&in) &&
		    op_cursor_u8(&in) == (DW_CFA_offset | 1))
			return true;
	}
	return false;
}

// A call writes the handler's registers over those that this frame saved; then come another call
// and a store of the handler's address. The epilogue may lie elsewhere.
static void mark_throw(const struct op_elf *file, uint64_t offset, uint64_t size,
		       struct op_bare_code *code)
{
	Elf_Data *data = elf_getdata_rawchunk(file->elf, (int64_t)offset, size, ELF_T_WORD);
	const uint32_t *words = data ? data->d_buf : NULL;
	size_t calls[2] = { 0 }, epilogue = 0;
	for (size_t at = 0; words && at < size / INSTRUCTION_SIZE; at++) {
		uint64_t from = 0, to = (at + 2) * INSTRUCTION_SIZE;
		if ((words[at] & 0xfc000000) == 0x94000000) { // bl
			calls[0] = calls[1];
			calls[1] = at;
		} else if ((words[at] & 0xffffffe0) == 0xf90007a0 &&
			   calls[0]) { // str xN, [x29, #8]
			from = calls[0] * INSTRUCTION_SIZE + 1;
		} else if ((words[at] & 0xffe0ffff) == 0x8b2063ff) { // add sp, sp, xN
			from = epilogue * INSTRUCTION_SIZE;
		}
		bool is_branch = (words[at] & 0x1c000000) == 0x14000000;
		epilogue = is_branch ? at + 1 : epilogue;
		if (from)
			op_bare_code_add(code, offset + from, to - from, OP_BARE_SWITCHING);
	}
}

static void find_changes_of_stack(const struct op_elf *file, struct op_bare_code *code)
{
	// From some instruction on, the rules of setcontext() and longjmp() are for the new
	// context.
	static const uint8_t based_on_x0[] = { DW_CFA_def_cfa, 0, 0 };
	OP_SCOPED(op_unwind_entries) entries = { 0 };
	GElf_Shdr text;
	if (!op_elf_section(file, ".text", &text) || !op_read_unwind_entries(file, &entries))
		return;
	size_t throwers = 0;
	OP_VECTOR_FOR_EACH(entry, &entries) {
		uint64_t offset = entry->address - text.sh_addr + text.sh_offset;
		const uint8_t *rules = entry->rules.data;
		size_t size = entry->rules.size;
		if (entry->address - text.sh_addr >= text.sh_size || size < 2 + sizeof(based_on_x0))
			continue;
		uint64_t skipped = (uint64_t)(rules[1] ^ DW_CFA_advance_loc) * INSTRUCTION_SIZE;
		if (skipped < entry->size &&
		    memcmp(rules + 2, based_on_x0, sizeof(based_on_x0)) == 0)
			op_bare_code_add(code, offset + skipped, entry->size - skipped,
					 OP_BARE_SWITCHING);
		else if (entry->size <= THROWER_LIMIT && saves_x0_and_x1(entry->rules) &&
			 throwers++ < MOST_THROWERS)
			mark_throw(file, offset, entry->size, code);
	}
}

struct op_bare_code op_bare_code_find(const struct op_elf *file)
{
	struct op_bare_code code = { 0 };
	if (file->header.e_machine == EM_AARCH64) {
		find_stubs(file, &code);
		find_vdso_functions(file, &code);
		find_changes_of_stack(file, &code);
	}
	return code;
}

enum op_bare_kind op_bare_code_at(const struct op_bare_code *code, uint64_t offset)
{
	for (size_t i = 0; i < code->count; i++)
		if (offset - code->ranges[i].offset < code->ranges[i].size)
			return code->ranges[i].kind;
	return OP_BARE_UNKNOWN;
}
