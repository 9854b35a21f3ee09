// epilogue_probe FILE: reads x86 code as if it had no rules, and compares that with the rules that
// it has. Each line of input is an instruction's address in hex, and 1 if it follows a call.
#include <dwarf.h>
#include <inttypes.h>

#include "daemon/unwind/epilogue.h"
#include "daemon/unwind/tables.h"
#include "libutil/file.h"

enum verdict {
	NOT_COMPARED,
	UNREAD,
	SAME,
	DIFFERENT,
	VERDICTS
};

struct subject {
	const struct op_arch *arch;
	struct op_unwind_tables *tables;
	struct op_ruleless_code code;
};

// In the files that we try, code has the same address as offset.
static enum verdict judge(const struct subject *subject, uint64_t offset, bool is_return)
{
	OP_AUTO_FREE Dwarf_Frame *frame =
		op_unwind_tables_find(subject->tables, offset - is_return);
	struct op_frame_layout layout;
	Dwarf_Op *cfa;
	size_t count;
	if (!frame || dwarf_frame_cfa(frame, &cfa, &count) || count != 1 ||
	    cfa->atom != DW_OP_bregx)
		return NOT_COMPARED;
	if (!op_read_to_epilogue(&subject->code, subject->arch, offset, is_return, &layout))
		return UNREAD;
	if (cfa->number != (layout.cfa.base == OP_FROM_SP ? subject->arch->sp : subject->arch->fp))
		return NOT_COMPARED;
	return (int64_t)cfa->number2 == layout.cfa.offset ? SAME : DIFFERENT;
}

static bool load(const char *path, struct subject *subject)
{
	OP_AUTO_FD int fd = open(path, O_RDONLY);
	OP_SCOPED(op_elf) elf = { 0 };
	OP_SCOPED(op_code_survey) survey = { 0 };
	if (!op_elf_open(&elf, fd) || !op_survey_code(&elf, &survey))
		return false;
	subject->arch = elf.header.e_machine == EM_386 ? &op_arch_i386 : &op_arch_x86_64;
	return op_ruleless_code_read(&subject->code, fd, &survey.code) &&
	       !op_unwind_tables_load(&elf, fd, &subject->tables) && subject->tables;
}

int main(int argc, char **argv)
{
	struct subject subject = { 0 };
	uint64_t counts[VERDICTS] = { 0 };
	bool is_loaded = argc == 2 && load(argv[1], &subject);
	for (char line[64], *rest; is_loaded && fgets(line, sizeof(line), stdin);) {
		uint64_t offset = strtoull(line, &rest, 16);
		enum verdict verdict = judge(&subject, offset, strtoul(rest, NULL, 10));
		counts[verdict]++;
		if (verdict == DIFFERENT)
			fputs(line, stdout);
	}
	printf("unread %" PRIu64 " same %" PRIu64 " different %" PRIu64 "\n", counts[UNREAD],
	       counts[SAME], counts[DIFFERENT]);
	op_unwind_tables_free(subject.tables);
	op_ruleless_code_release(&subject.code);
	return !is_loaded;
}
