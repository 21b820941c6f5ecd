// SPDX-License-Identifier: GPL-2.0-only
// Templates, lambdas, concepts, local and virtual classes.
#include <algorithm>
#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace {
struct Named {
	virtual ~Named() = default;
	virtual std::string name() const { return "none"; }
};

struct Sized {
	virtual ~Sized() = default;
	virtual long size() const = 0;
};

template <int N> struct Box : Named, Sized {
	std::string name() const override { return "box" + std::to_string(N); }
	long size() const override { return N * static_cast<long>(name().size()); }
};
}

template <std::integral T, auto Step> __attribute__((noinline)) T advance(T from) { return from * 3 + Step; }

template <class F> requires std::invocable<F, long> __attribute__((noinline)) long twice(F call, long x) { return call(call(x)) + 1; }

int main(int argc, char **)
{
	std::vector<std::unique_ptr<Sized>> boxes;
	std::map<std::string, long> ordered;
	std::unordered_map<long, std::string> names;
	std::vector<long> numbers(24);
	std::ostringstream out;

	boxes.push_back(std::make_unique<Box<2>>());
	boxes.push_back(std::make_unique<Box<5>>());
	std::iota(numbers.begin(), numbers.end(), argc);
	std::function<long(long)> scramble = [&](long x) { return advance<long, 7>(x) * boxes[x % 2]->size() % 101; };
	std::transform(numbers.begin(), numbers.end(), numbers.begin(), scramble);
	std::stable_sort(numbers.begin(), numbers.end(), [](auto a, auto b) { return a % 10 < b % 10; });
	for (long number : numbers)
		ordered[names[number] += std::to_string(number)] = twice([argc](long x) { return x * x + argc; }, number);
	for (const auto &[name, number] : ordered)
		out << name << ' ' << number / 3.0;
	return out.str().empty();
}
