// SPDX-License-Identifier: LGPL-2.1-or-later
// Margins and verdicts, by the rules of analysis/report.c and analysis/diff.c.
/* exported wilsonMargin, judge */

const Z_95 = 1.959964;

/** Half of Wilson's 95% interval, in points. @param {number} n samples @param {number} p a part */
function wilsonMargin(n, p) {
	return 100 * Z_95 * Math.sqrt(n * p * (1 - p) + Z_95 ** 2 / 4) / (n + Z_95 ** 2);
}

/** @param {number} after @param {number} before */
function percentMore(after, before) {
	return after === before ? 0 : 100 * (after / before - 1);
}

/**
 * How a weight has changed. Points are always of the whole recordings, whichever states are shown.
 * @param {Profile} profile @param {number[]} weights before and after
 * @returns {{points: number, margin: number, growth: number, verdict: string}}
 */
function judge({ diff: { absolute, deviations, leastPoints }, columns }, weights) {
	const wholes = columns.map(column => (absolute ? columns[0] : column).allWeight);
	const [a, b] = weights.map((weight, i) => weight / wholes[i]);
	const steps = columns.reduce(
		(sum, column, i) => sum + column.allWeight / wholes[i] / column.allSamples, 0);
	const spread = Math.max(...[a, b, (a + b) / 2].map(p => absolute ? p : p * (1 - p)));
	const points = 100 * (b - a);
	const margin = 100 * (deviations * Math.sqrt(spread * steps) + steps / 2);
	const growth = absolute ? percentMore(b, a) : percentMore(b * (1 - a), a * (1 - b));
	const direction = points > 0 ? "grew" : weights[1] < weights[0] ? "shrank" : "diluted";
	const isNoise = Math.abs(points) <= margin || Math.abs(points) < leastPoints;

	return { points, margin, growth, verdict: isNoise ? "noise" : direction };
}
