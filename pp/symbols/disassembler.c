#include "pp/symbols/disassembler.h"

#include "config.h" // bfd.h insists on it.

#include <dis-asm.h>
#include <inttypes.h>

#include "pp/symbols/inline_data.h"
#include "pp/symbols/relocations.h"

#define MOST_RELOCATIONS 2 // A displacement and an immediate.
#define X86_BYTE_COLUMNS 7
#define ARM64_WORD 4

static const struct jit_target {
	unsigned int elf_machine;
	enum bfd_architecture arch;
	unsigned long mach;
	const char *format;
} jit_targets[] = {
	{ EM_X86_64, bfd_arch_i386, bfd_mach_x86_64, "elf64-x86-64" },
	{ EM_386, bfd_arch_i386, bfd_mach_i386_i386, "elf32-i386" },
	{ EM_AARCH64, bfd_arch_aarch64, bfd_mach_aarch64, "elf64-littleaarch64" },
};

struct op_disassembler {
	const struct op_binary *binary; // Or else the next two.
	const struct op_jit_function *jit;
	const struct jit_target *jit_target;
	disassembler_ftype decode;
	struct op_disassembly_style style;
	bool is_arm64;

	// Read when first needed.
	bool is_prepared;
	struct op_inline_data inline_data;
	struct op_relocations *relocations; // Only of a module.
};

// An address operand is put in afterwards: its relocation depends on where the instruction ends.
struct decoded {
	struct op_buffer text;
	bool has_address;
	uint64_t address;
	size_t address_at;
};

struct listing {
	const struct op_disassembler *owner;
	const struct op_disassembly_sink *sink;
	size_t section_index; // In a module's ELF headers.
	disassemble_info info;
	struct decoded decoded;
	struct op_buffer line;
};

// NULL for a foreign architecture, whose ELF files BFD reads all the same.
static disassembler_ftype find_decoder(bfd *file)
{
	return disassembler(bfd_get_arch(file), bfd_big_endian(file), bfd_get_mach(file), file);
}

static struct op_error *make(struct op_disassembler model, unsigned int machine, const char *name,
			     const struct op_disassembly_style *style, struct op_disassembler **ret)
{
	struct op_error *err = op_objdump_params_suit(style, machine);
	if (err)
		return op_error_within(err, "cannot disassemble %s", name);
	OP_AUTO(op_disassembler) *made = malloc(sizeof(*made));
	OP_TRY_ALLOC(made);
	*made = model;
	made->style.shows_bytes = style->shows_bytes;
	made->is_arm64 = machine == EM_AARCH64;
	OP_TRY_ALLOC(op_set_string(&made->style.target_options, style->target_options));
	*ret = OP_TAKE(made);
	return NULL;
}

struct op_error *op_disassembler_for_jit(const struct op_jit_function *function,
					 const struct op_disassembly_style *style,
					 struct op_disassembler **ret)
{
	for (size_t i = 0; function->code && i < OP_COUNT(jit_targets); i++) {
		const struct jit_target *target = &jit_targets[i];
		struct op_disassembler model = {
			.jit = function,
			.jit_target = target,
			.decode = disassembler(target->arch, false, target->mach, NULL),
		};
		if (target->elf_machine == function->elf_machine && model.decode)
			return make(model, target->elf_machine, function->name, style, ret);
	}
	return op_error_new(ENOTSUP, "cannot disassemble %s", function->name);
}

struct op_error *op_disassembler_new(const struct op_binary *binary,
				     const struct op_disassembly_style *style,
				     struct op_disassembler **ret)
{
	unsigned int machine = binary->elf.header.e_machine;
	disassembler_ftype decode = binary->bfd ? find_decoder(binary->bfd) : NULL;
	if (!decode)
		return op_error_advise(
			op_error_new(ENOTSUP,
				     "cannot disassemble %s: this libopcodes lacks its "
				     "architecture (ELF machine %u)",
				     binary->path, machine),
			"Run opannotate on a machine of that architecture, or use --source alone");
	return make((struct op_disassembler){ .binary = binary, .decode = decode }, machine,
		    binary->path, style, ret);
}

void op_disassembler_free(struct op_disassembler *disassembler)
{
	if (!disassembler)
		return;
	op_disassembly_style_release(&disassembler->style);
	op_inline_data_release(&disassembler->inline_data);
	op_relocations_free(disassembler->relocations);
	free(disassembler);
}

const char *op_disassembler_format(const struct op_disassembler *disassembler)
{
	return disassembler->jit ? disassembler->jit_target->format :
				   bfd_get_target(disassembler->binary->bfd);
}

static uint64_t start_of(const asection *section, struct op_code_range range)
{
	return range.section ? 0 : bfd_section_vma(section);
}

static asection *find_section(const struct op_binary *binary, struct op_code_range range)
{
	for (asection *section = binary->bfd->sections; section; section = section->next)
		if ((bfd_section_flags(section) & SEC_CODE) &&
		    (!range.section || strcmp(range.section, bfd_section_name(section)) == 0) &&
		    range.start - start_of(section, range) < bfd_section_size(section))
			return section;
	return NULL;
}

const char *op_disassembler_section(const struct op_disassembler *disassembler,
				    struct op_code_range range)
{
	if (disassembler->jit)
		return ".text";
	const asection *section = find_section(disassembler->binary, range);
	return section ? bfd_section_name(section) : NULL;
}

static struct op_error *prepare(struct op_disassembler *disassembler)
{
	const struct op_binary *binary = disassembler->binary;
	if (disassembler->is_prepared)
		return NULL;
	if (disassembler->is_arm64)
		OP_TRY_ALLOC(op_inline_data_read(binary, &disassembler->inline_data));
	if (binary->elf.header.e_type == ET_REL)
		OP_TRY(op_relocations_read(&binary->elf, &disassembler->relocations));
	disassembler->is_prepared = true;
	return NULL;
}

static int add_text(struct decoded *decoded, char *taken)
{
	OP_AUTO_FREE char *text = taken;
	size_t length = text ? strlen(text) : 0;
	decoded->text.failed |= !text;
	op_buffer_add(&decoded->text, text, length);
	return (int)length;
}

OP_PRINTF(2, 3) static int print_plain(void *stream, const char *format, ...)
{
	return add_text(stream, OP_FORMAT_ARGUMENTS(format));
}

OP_PRINTF(3, 4)
static int print_styled(void *stream, enum disassembler_style style OP_UNUSED, const char *format,
			...)
{
	return add_text(stream, OP_FORMAT_ARGUMENTS(format));
}

static void note_address(bfd_vma address, disassemble_info *info)
{
	struct decoded *decoded = info->stream;
	if (decoded->has_address) {
		op_buffer_printf(&decoded->text, "%" PRIx64, (uint64_t)address);
		return;
	}
	decoded->has_address = true;
	decoded->address = address;
	decoded->address_at = decoded->text.size;
}

static void set_up(struct listing *listing, asection *section)
{
	const struct jit_target *jit = listing->owner->jit_target;
	bfd *file = jit ? NULL : listing->owner->binary->bfd;
	disassemble_info *info = &listing->info;
	init_disassemble_info(info, &listing->decoded, print_plain, print_styled);
	info->flavour = jit ? bfd_target_unknown_flavour : bfd_get_flavour(file);
	info->arch = jit ? jit->arch : bfd_get_arch(file);
	info->mach = jit ? jit->mach : bfd_get_mach(file);
	info->endian = !jit && bfd_big_endian(file) ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->endian_code = info->endian;
	info->section = section;
	info->disassembler_options = listing->owner->style.target_options;
	info->print_address_func = note_address;
	disassemble_init_for_target(info);
}

static void listing_release(struct listing *listing)
{
	disassemble_free_target(&listing->info);
	op_buffer_release(&listing->decoded.text);
	op_buffer_release(&listing->line);
}

static uint32_t word_at(const uint8_t *bytes)
{
	return op_cursor_le32(&(struct op_cursor){ .data = bytes, .size = ARM64_WORD });
}

// The size of what it decoded: at least a byte, and at most what is `left`.
static size_t decode_one(struct listing *listing, uint64_t address, const uint8_t *bytes,
			 size_t left, bool is_data)
{
	struct decoded *decoded = &listing->decoded;
	decoded->text.size = 0;
	decoded->has_address = false;
	if (is_data && left >= ARM64_WORD) {
		op_buffer_printf(&decoded->text, ".word\t0x%08" PRIx32, word_at(bytes));
		return ARM64_WORD;
	}
	int size = listing->owner->decode(address, &listing->info);
	if (size > 0 && (size_t)size <= left)
		return size;
	decoded->text.size = 0;
	decoded->has_address = false;
	op_buffer_printf(&decoded->text, ".byte 0x%x", *bytes);
	return 1;
}

static void add_bytes(struct listing *listing, const uint8_t *bytes, size_t size)
{
	struct op_buffer *line = &listing->line;
	if (listing->owner->is_arm64 && size == ARM64_WORD) {
		op_buffer_printf(line, "%08" PRIx32 " \t", word_at(bytes));
		return;
	}
	for (size_t i = 0; i < size; i++)
		op_buffer_printf(line, "%02x ", bytes[i]);
	op_buffer_printf(line, "%*s\t", 3 * (int)(OP_MAX(size, X86_BYTE_COLUMNS) - size), "");
}

static void add_linked_address(struct listing *listing, uint64_t address)
{
	const struct op_disassembly_sink *sink = listing->sink;
	uint64_t offset = 0;
	const char *name = sink->name_of ? sink->name_of(sink->context, address, &offset) : NULL;
	op_buffer_printf(&listing->line, "%" PRIx64, address);
	if (name && offset)
		op_buffer_printf(&listing->line, " <%s+0x%" PRIx64 ">", name, offset);
	else if (name)
		op_buffer_printf(&listing->line, " <%s>", name);
}

static void add_module_address(struct listing *listing, struct op_target target)
{
	// An offset in another section would be taken for a line of this listing.
	if (target.section == listing->section_index)
		op_buffer_printf(&listing->line, "%" PRIx64 " ", (uint64_t)target.offset);
	op_relocations_name(listing->owner->relocations, target, &listing->line);
}

// A relocation either replaces the address operand or is named in a comment.
static void add_instruction(struct listing *listing, uint64_t address, size_t size)
{
	const struct op_relocations *module = listing->owner->relocations;
	const struct decoded *decoded = &listing->decoded;
	struct op_buffer *line = &listing->line;
	const char *text = op_buffer_text(&decoded->text);
	struct op_relocation found[MOST_RELOCATIONS];
	size_t used = 0, count = module ?
					 op_relocations_of(module, listing->section_index, address,
							   address + size, found, OP_COUNT(found)) :
					 0;
	size_t head = decoded->has_address ? decoded->address_at : 0;
	op_buffer_add(line, text, head);
	if (decoded->has_address && !module)
		add_linked_address(listing, decoded->address);
	else if (decoded->has_address && count && found[0].is_pc_relative)
		add_module_address(listing, found[used++].target);
	else if (decoded->has_address)
		add_module_address(listing,
				   (struct op_target){ .section = listing->section_index,
						       .offset = (int64_t)decoded->address });
	op_buffer_add(line, text + head, decoded->text.size - head);

	const char *opener = listing->owner->is_arm64 ? "\t// " : "        # ";
	for (bool is_open = strstr(text, listing->owner->is_arm64 ? "// " : "# "); used < count;
	     is_open = true) {
		op_buffer_printf(line, "%s", is_open ? ", " : opener);
		op_relocations_name(module, found[used++].target, line);
	}
}

static struct op_error *list_range(struct listing *listing, struct op_code_range range,
				   const uint8_t *code)
{
	const struct op_disassembler *owner = listing->owner;
	const asection *section = listing->info.section;
	for (uint64_t address = range.start; address < range.end;) {
		const uint8_t *bytes = code + (address - range.start);
		bool is_data = section && op_inline_data_holds(&owner->inline_data, section,
							       address - start_of(section, range));
		size_t size = decode_one(listing, address, bytes, range.end - address, is_data);
		listing->line.size = 0;
		if (owner->style.shows_bytes)
			add_bytes(listing, bytes, size);
		add_instruction(listing, address, size);
		OP_TRY_ALLOC(!listing->line.failed && !listing->decoded.text.failed);
		struct op_instruction instruction = { address, size,
						      op_buffer_text(&listing->line) };
		OP_TRY(listing->sink->take(listing->sink->context, &instruction));
		address += size;
	}
	return NULL;
}

static struct op_error *read_code(const struct op_binary *binary, asection *section,
				  uint64_t offset, uint64_t size, struct op_buffer *code)
{
	if (!(bfd_section_flags(section) & SEC_HAS_CONTENTS))
		return op_error_advise(
			op_error_new(ENODATA, "%s holds debug data but no code", binary->path),
			"Give the directory of the binary itself with --image-path");
	if (size <= bfd_get_file_size(binary->bfd)) {
		uint8_t *room = op_buffer_reserve(code, size);
		OP_TRY_ALLOC(room);
		op_buffer_commit(code, size);
		if (bfd_get_section_contents(binary->bfd, section, room, (file_ptr)offset, size))
			return NULL;
	}
	return op_error_advise(op_error_new(EBADMSG, "%s is damaged: its section %s is cut short",
					    binary->path, bfd_section_name(section)),
			       "Give the directory of a sound copy with --image-path");
}

static struct op_error *list_jit_code(const struct op_disassembler *disassembler,
				      struct op_code_range range,
				      const struct op_disassembly_sink *sink)
{
	const struct op_jit_function *function = disassembler->jit;
	uint64_t offset = range.start - function->start;
	if (offset >= function->size)
		return NULL;
	range.end = OP_MIN(range.end, function->start + function->size);
	OP_SCOPED(listing) listing = { .owner = disassembler, .sink = sink };
	set_up(&listing, NULL);
	listing.info.buffer = (bfd_byte *)function->code;
	listing.info.buffer_vma = function->start;
	listing.info.buffer_length = function->size;
	return list_range(&listing, range, function->code + offset);
}

struct op_error *op_disassemble(struct op_disassembler *disassembler, struct op_code_range range,
				const struct op_disassembly_sink *sink)
{
	const struct op_binary *binary = disassembler->binary;
	if (range.end <= range.start)
		return NULL;
	if (disassembler->jit)
		return list_jit_code(disassembler, range, sink);
	asection *section = find_section(binary, range);
	if (!section)
		return op_error_advise(
			op_error_new(ENOENT, "%s has no code at %s%s0x%" PRIx64, binary->path,
				     range.section ? range.section : "", range.section ? "+" : "",
				     range.start),
			"Give the directory of the build that was profiled with --image-path");
	uint64_t offset = range.start - start_of(section, range);
	uint64_t size = OP_MIN(range.end - range.start, bfd_section_size(section) - offset);
	range.end = range.start + size;
	OP_SCOPED(op_buffer) code = { 0 };
	OP_TRY(read_code(binary, section, offset, size, &code));
	OP_TRY(prepare(disassembler));

	GElf_Shdr header;
	OP_SCOPED(listing) listing = {
		.owner = disassembler,
		.sink = sink,
		.section_index = elf_ndxscn(op_elf_section(&binary->elf, section->name, &header)),
	};
	set_up(&listing, section);
	listing.info.buffer = code.data;
	listing.info.buffer_vma = range.start;
	listing.info.buffer_length = size;
	return list_range(&listing, range, (const uint8_t *)op_buffer_text(&code));
}
