// All its time is in inner(), which is always inlined: 75% in outer(), and 25% in called(), four
// fifths of that by the first call. The pieces take turns, so a busy machine slows them alike.
#include <ctime>

volatile unsigned long sink;

namespace calc
{
[[gnu::always_inline]] inline void inner(long rounds) // inner starts
{
	unsigned long value = sink;
	for (long i = 0; i < rounds; i++)
		value = value * value + 1;
	sink = value;
}
} // namespace calc

[[gnu::noinline]] void called(long rounds)
{
	calc::inner(rounds);
}

namespace calc
{
[[gnu::always_inline]] inline void middle(long rounds)
{
	inner(15 * rounds);
	called(4 * rounds); // first call
	called(rounds);	    // second call
}
} // namespace calc

[[gnu::noinline]] void outer()
{
	calc::middle(30000 + sink % 2); // middle is called
	sink = 3;
}

int main()
{
	while (clock() < CLOCKS_PER_SEC / 2)
		outer();
}
