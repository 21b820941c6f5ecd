# SPDX-License-Identifier: GPL-2.0-only
# For each function among the ten first named ones of our report or of $perf's: whether
# the two shares differ by at most four standard deviations of their difference, plus a point.

def named: map(select(.symbol | test("^0x|\\+0x|^0+$") | not));
def share($rows; $symbol):
	([$rows[] | select(.symbol == $symbol).samples] | add // 0) / ([$rows[].samples] | add);
def variance($rows; $share): $share * (1 - $share) / ([$rows[].samples] | add);

.rows as $ours
| ($perf[0] | sort_by(-.samples) | map(.symbol |= sub("@@?GLIBC.*"; ""))) as $theirs
| [$ours, $theirs | named[:10][].symbol] | unique
| map(share($ours; .) as $a | share($theirs; .) as $b | {
	symbol: .,
	ours: ($a * 1000 | round / 10),
	theirs: ($b * 1000 | round / 10),
	agrees: (($a - $b | fabs) <= 4 * (variance($ours; $a) + variance($theirs; $b) | sqrt) + 0.01)
})
