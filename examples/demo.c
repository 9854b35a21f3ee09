// A program whose time is split in a known way, to try the profiler on.
//
//   main -> parse  -> checksum   60%
//   main -> render -> checksum   30%
//   main -> render               10%
//
// The argument is how many seconds of CPU time to use.
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define SLICE 100000L
// Each of these must stay a function of its own, with its own frame.
#define SEPARATE __attribute__((noinline, used))

static volatile uint64_t result;

static inline __attribute__((always_inline)) uint64_t stir(long rounds)
{
	uint64_t value = result;
	for (long i = 0; i < rounds; i++)
		value = (value ^ value >> 7) * 31 + 1;
	return value;
}

static SEPARATE uint64_t checksum(long rounds)
{
	return stir(rounds);
}

static SEPARATE void parse(void)
{
	result += checksum(6 * SLICE);
}

static SEPARATE void render(void)
{
	result += checksum(3 * SLICE);
	result += stir(SLICE);
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 2;
	while ((double)clock() < seconds * CLOCKS_PER_SEC) {
		parse();
		render();
	}
	return 0;
}
