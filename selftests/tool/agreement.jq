# SPDX-License-Identifier: GPL-2.0-only
# For each function among the ten first named ones of our report or of $perf's: whether
# the two shares differ by at most four standard deviations of their difference, plus a point.

def named: map(select(.symbol | startswith("0x") or contains("+0x") | not));
def name: .symbol | split("@G")[0] | rtrimstr("@");
def identity: $addresses[0]["\(.object) \(name)"] // name;
def share($rows; $id): ([$rows[] | select(.id == $id).samples] | add // 0) / ([$rows[].samples] | add);
def variance($rows; $share): $share * (1 - $share) / ([$rows[].samples] | add);

[.rows, $perf[0] | sort_by(-.samples) | map(.id = identity)] as [$ours, $theirs]
| [$ours, $theirs | named[:10][]] | unique_by(.id)
| map(share($ours; .id) as $a | share($theirs; .id) as $b | {
	symbol,
	ours: ($a * 1000 | round / 10),
	theirs: ($b * 1000 | round / 10),
	agrees: (($a - $b | fabs) <= 4 * (variance($ours; $a) + variance($theirs; $b) | sqrt) + 0.01)
})
