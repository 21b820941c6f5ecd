// SPDX-License-Identifier: GPL-2.0-only
// Inlined functions that share their short names, and a function whose name is very long.
#define SPIN(rounds) for (volatile long i = 0; i < (rounds); i = i + 1)

namespace {
struct Left { void step() { SPIN(1000000); } };
struct Right { void step() { SPIN(1000001); } };
}

__attribute__((noinline)) void first() { [] { SPIN(1000002); }(); }
__attribute__((noinline)) void second() { [] { SPIN(1000003); }(); }

template <int N> struct ALinkInAVeryLongChainOfTemplates;
template <class A, class B> struct Pair;
template <int N> struct Nest { using type = Pair<ALinkInAVeryLongChainOfTemplates<N>, typename Nest<N - 1>::type>; };
template <> struct Nest<0> { using type = char; };
template <class T> __attribute__((noinline)) void lengthy() { SPIN(1000004); }

int main()
{
	Left().step();
	Right().step();
	first();
	second();
	lengthy<Nest<150>::type>();
	lengthy<Nest<400>::type>();
}
