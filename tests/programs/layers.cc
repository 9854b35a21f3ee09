// One unit of a program that is only ever compiled, with -DUNIT=name. It has functions inlined in
// each other, code in several ranges, and templates.
#include <algorithm>
#include <cstdlib>

extern volatile long sink;

namespace
{
template <typename T> struct counter {
	[[gnu::always_inline]] T step(T value)
	{
		return value * value + sink; // step's line
	}
};

template <typename T> [[gnu::noinline]] T hidden(T rounds)
{
	auto twice = [](T value) __attribute__((always_inline))
	{
		return counter<T>().step(value) + sink;
	};
	T total = 0;
	for (T i = 0; i < rounds; i++) {
		total += twice(i);
		if (total == -1)
			abort();
	}
	return total;
}
} // namespace

long UNIT(long *values, long count)
{
	std::make_heap(values, values + count);
	return hidden(*values);
}
