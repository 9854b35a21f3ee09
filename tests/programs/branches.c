// Both functions take as many branches, and only those of erratic() cannot be predicted.
#include <stdint.h>

#define TURNS 30000000

static volatile int sink;

static inline __attribute__((always_inline)) void branch(uint64_t bit)
{
	uint64_t state = 1;
	for (int turn = 0; turn < TURNS; turn++) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		if (state & bit)
			sink = turn;
	}
}

static __attribute__((noinline)) void erratic(void)
{
	branch(UINT64_C(1) << 62);
}

static __attribute__((noinline)) void regular(void)
{
	branch(1);
}

int main(void)
{
	erratic();
	regular();
	return 0;
}
