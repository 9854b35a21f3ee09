// x86 code in C libraries and libgcc whose rules are missing or mislead, known by its bytes.
#pragma once

#include "daemon/unwind/bare_code.h"
#include "daemon/unwind/ruleless_code.h"

void op_find_landmarks(const struct op_elf *file, int fd, struct op_code_survey *survey,
		       struct op_bare_code *code);
