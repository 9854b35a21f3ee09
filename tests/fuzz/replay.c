// fuzz_replay TARGET FILE...: gives each file to each variant of the target, without libFuzzer.
#include "libutil/file.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	const struct fuzz_target *target = fuzz_target_named(argv[argc > 0]);
	for (int i = 2; i < argc; i++) {
		OP_SCOPED(op_buffer) file = { 0 };
		FUZZ_CHECK(fuzz_ok(op_read_file(AT_FDCWD, argv[i], 16 * OP_MIB, &file)));
		// With no slack behind it, an overrun shows.
		OP_AUTO_FREE uint8_t *exact = malloc(OP_MAX(file.size, 1));
		FUZZ_CHECK(exact);
		memcpy(exact, op_buffer_text(&file), file.size);
		fprintf(stderr, "%s\n", argv[i]);
		for (unsigned int variant = 0; variant < target->variants; variant++)
			fuzz_run(target, (struct op_cursor){ .data = exact, .size = file.size },
				 variant);
	}
	return 0;
}
