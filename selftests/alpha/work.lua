-- SPDX-License-Identifier: GPL-2.0-only
-- Some of all that an interpreter does. Its argument is the number of rounds.
local function fibonacci(n)
	return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for round = 1, tonumber(arg and arg[1]) or 1 do
	local numbers, words, sum = {}, {}, 0

	for i = 1, 2000 do
		numbers[i] = (i * 7919 + round) % 1009
		words[i] = string.format("%x:%.3f", i, math.sqrt(i) * math.sin(i))
		sum = sum + numbers[i] / (i + 0.5) + numbers[i] // 7
	end
	table.sort(numbers)
	local counter = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end)

	print(fibonacci(18), numbers[1000], sum, select(2, table.concat(words, " "):gsub("%d+", "#")), counter() + counter(),
		(pcall(error, {})), 1 / 0, math.tointeger(2 ^ 53))
end
print("done")
os.exit(7)
