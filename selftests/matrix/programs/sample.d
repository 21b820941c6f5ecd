// SPDX-License-Identifier: GPL-2.0-only
import std.algorithm, std.array, std.conv, std.range, std.stdio;

void main(string[] arguments)
{
    auto words = iota(20).map!(n => to!string(n * n * arguments.length % 23)).array;
    size_t[string] counts;

    foreach (word; words.sort!((a, b) => a > b))
        counts[word]++;
    writefln("%s", counts);
}
