// A program and, with -DLIBRARY, its library. parse(), render() and scale() each take a third of
// the time; with -DSLOWER, parse() takes twice as long.
#include <ctime>
#include <string>

namespace parts
{
void parse(const std::string &text);
void render(const std::string &text);
} // namespace parts

// A chain of multiplications, which takes as long whatever the optimisation.
[[gnu::always_inline]] static inline void spin(unsigned long value, long rounds)
{
	for (long i = 0; i < rounds; i++) {
		value *= value;
		__asm__ volatile("" : "+r"(value));
	}
}

constexpr long ROUNDS = 200000;

#ifdef LIBRARY
void parts::parse(const std::string &text)
{
#ifdef SLOWER
	spin(text.size(), ROUNDS);
#endif
	spin(text.size(), ROUNDS);
}

void parts::render(const std::string &text)
{
	spin(text.size() + 1, ROUNDS);
}
#else
[[gnu::noinline]] void scale(const unsigned long &value, long rounds)
{
	spin(value, rounds);
}

int main(int argc, char **argv)
{
	const std::string text = argv[argc - 1];
	while (clock() < CLOCKS_PER_SEC / 2) {
		parts::parse(text);
		parts::render(text);
		scale(text.size(), ROUNDS);
	}
}
#endif
