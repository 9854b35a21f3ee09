// Work for a C++ compiler: many instantiations of the standard library's templates.
// SIZE, from 0 to 4, says how many.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
#if SIZE > 3
#include <regex>
#endif

template <int N> struct Key {
	int value;
	bool operator<(const Key &other) const
	{
		return value < other.value;
	}
};

template <int N> std::size_t exercise(const std::string &text)
{
	using Item = std::variant<Key<N>, std::string, std::shared_ptr<Key<N>>>;
	std::map<Key<N>, std::vector<Item>> items;
	std::unordered_map<std::string, std::function<Key<N>(int)>> makers;
	std::vector<Key<N>> keys;
	makers[text] = [](int value) { return Key<N>{ value * N }; };
	for (char letter : text) {
		keys.push_back(makers[text](letter));
		items[keys.back()].emplace_back(std::make_shared<Key<N>>(keys.back()));
	}
	std::stable_sort(keys.begin(), keys.end());
	if constexpr (N > 0)
		return items.size() + exercise<N - 1>(text);
#if SIZE > 3
	return std::regex_match(text, std::regex("[a-z]+(.*)"));
#else
	return items.size();
#endif
}

int main(int argc, char **argv)
{
	return static_cast<int>(exercise<std::min(SIZE, 3)>(argv[argc - 1]));
}
