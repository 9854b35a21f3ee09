// Folded stacks, into a session.
#include "utils/import/folded.h"

#include "tests/fuzz/fuzz.h"

static void run(const struct fuzz_input *input)
{
	struct op_access access = op_access_for_user(false);
	OP_AUTO(op_session_dir) *dir = NULL;
	__attribute__((cleanup(op_drop_file))) FILE *in = fdopen(fuzz_file(input->bytes), "r");
	FUZZ_CHECK(in && fuzz_ok(op_session_dir_open(input->dir, &access, &dir)));
	fuzz_ok(op_import_folded(in, dir, 0, &fuzz_notices, &(uint64_t){ 0 }));
}

const struct fuzz_target fuzz_folded = { "folded", 1, run };
