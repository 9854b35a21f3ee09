// A symbol's name, through what we do around the demangler.
#include "pp/symbols/demangle.h"
#include "tests/fuzz/fuzz.h"

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FREE char *symbol = fuzz_text(input->bytes);
	free(op_demangle(symbol, OP_DEMANGLE_SMART));
	free(op_demangle_bare(symbol, OP_DEMANGLE_NORMAL));
	free(op_pairing_name(symbol));
}

const struct fuzz_target fuzz_names = { "names", 1, run };
