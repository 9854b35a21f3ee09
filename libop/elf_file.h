// The headers of an ELF file, through libelf. The file is read and never mapped, as one that is
// cut short under a mapping kills its reader.
#pragma once

#include <gelf.h>
#include <limits.h>

#include "libop/identity.h"
#include "libutil/text.h"

/** Names a separate debug file, and vouches for it by CRC. */
struct op_debug_link {
	char name[NAME_MAX + 1]; // Empty if there is none.
	uint32_t crc;
};

struct op_elf {
	Elf *elf;
	GElf_Ehdr header;
	struct op_build_id build_id;
};

/** False if `fd`, which is only borrowed, is not ELF, or its strings are past the limit. */
bool op_elf_open(struct op_elf *file, int fd);
void op_elf_release(struct op_elf *file);

/** Goes through the sections whose names can be read. To start, set only `elf`. */
struct op_named_sections {
	Elf *elf;
	Elf_Scn *section;
	GElf_Shdr header;
	const char *name;
};

bool op_next_named_section(struct op_named_sections *walk);

/** The section of this name, though it be only a header, as code is in a debug file. */
Elf_Scn *op_elf_any_section(const struct op_elf *file, const char *name, GElf_Shdr *header);
/** The section of this name, if it has contents in the file. Fills `header`. */
Elf_Scn *op_elf_section(const struct op_elf *file, const char *name, GElf_Shdr *header);
bool op_elf_has_section(const struct op_elf *file, const char *name);
/** What the sections whose names hold `part` would take once inflated, or any size above `limit`.
 */
uint64_t op_elf_size_of_sections(const struct op_elf *file, const char *part, uint64_t limit);
struct op_debug_link op_elf_debug_link(const struct op_elf *file);

/** Goes through the relocations that the loader applies. To start, set only `elf`. */
struct op_load_relocations {
	Elf *elf;
	GElf_Rela each;
	GElf_Shdr header; // Of the section that has it.
	Elf_Scn *section;
	Elf_Data *data;
	int next;
};

bool op_next_load_relocation(struct op_load_relocations *walk);

/** Add the places beside the binary at `path` where its debug file may be. */
OP_MUST_CHECK bool op_debug_link_places(const struct op_debug_link *link, const char *path,
					struct op_strings *places);
/** Whether `fd` is the debug file of the binary that has this link and build id. */
bool op_debug_link_matches(const struct op_debug_link *link, const struct op_build_id *build_id,
			   int fd);
