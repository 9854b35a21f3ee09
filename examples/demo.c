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

#define LEAST_SLICE 50000L
#define MOST_SLICE 150000L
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

static SEPARATE void parse(long slice)
{
	result += checksum(6 * slice);
}

static SEPARATE void render(long slice)
{
	result += checksum(3 * slice);
	result += stir(slice);
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 2;
	while ((double)clock() < seconds * CLOCKS_PER_SEC) {
		// Rounds of one length could keep step with a sampler, and hide a part from it.
		long slice = LEAST_SLICE + random() % (MOST_SLICE - LEAST_SLICE);
		parse(slice);
		render(slice);
	}
	return 0;
}
