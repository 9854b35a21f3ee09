// A register-only loop, whose CPU time repeats closely.
//   steady MILLIONS PERCENT   that many rounds, and that share more in extra()
//   steady serve              until it is killed, some work every few milliseconds
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE __attribute__((noinline, used))
#define TURNS 10
#define ROUNDS_IN_A_REQUEST 400000
#define REQUEST_INTERVAL 4000000

static volatile uint64_t result;

static inline __attribute__((always_inline)) void stir(long rounds, uint64_t addend)
{
	uint64_t value = result;
	for (long i = 0; i < rounds; i++)
		value = (value ^ value >> 7) * 31 + addend;
	result = value;
}

static SEPARATE void parse(long rounds)
{
	stir(rounds, 1);
}

static SEPARATE void render(long rounds)
{
	stir(rounds, 3);
}

static SEPARATE void extra(long rounds)
{
	stir(rounds, 5);
}

static void work(long rounds, long percent)
{
	parse(rounds * 7 / 10);
	render(rounds * 3 / 10);
	extra(rounds * percent / 100);
}

// Requests are due by the clock, so that the load stays the same on a busy machine.
static _Noreturn void serve(void)
{
	struct timespec due;
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (;;) {
		work(ROUNDS_IN_A_REQUEST, 0);
		due.tv_nsec += REQUEST_INTERVAL;
		due.tv_sec += due.tv_nsec / 1000000000;
		due.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "serve") == 0)
		serve();
	if (argc != 3)
		return 2;
	for (int turn = 0; turn < TURNS; turn++)
		work(strtol(argv[1], NULL, 10) * 1000000 / TURNS, strtol(argv[2], NULL, 10));
	return 0;
}
