// SPDX-License-Identifier: LGPL-2.1-or-later
// Boxes and states in words.
/* exported describeBox, stateText, stateShares */
/* global judge, percentText, pluralText, signedText, weightText */

const MOST_STATES = 4;

/** @param {Profile} profile @param {{state: number, waker: number}} part */
function stateText(profile, { state, waker }) {
	return profile.about.states[state] +
		(waker ? `, woken by ${profile.threadName(waker - 1)}` : "");
}

/** @param {Tree} tree @param {Box} box @returns {string[]} */
function stateShares(tree, box) {
	const parts = tree.profile.isWall ? tree.states(box) : [];
	const share = weight => percentText(100 * weight / tree.weight(box));
	const rest = parts.slice(MOST_STATES).reduce((sum, { weight }) => sum + weight, 0);

	return [
		...parts.slice(0, MOST_STATES).map(
			part => `${share(part.weight)} ${stateText(tree.profile, part)}`),
		...rest ? [`${share(rest)} in other states, or woken by others`] : [],
	];
}

/** @param {Tally} tally @param {Amount} amount */
function shareText(tally, { weight, samples }) {
	return `${percentText(tally.percent(weight))} \u00b1 ${tally.margin(weight).toFixed(2)}, ` +
		`${weightText(tally.column, weight)}, ${pluralText(samples, "sample")}`;
}

/** @param {Profile} profile @param {string} what @param {number[]} weights */
function changeText(profile, what, weights) {
	const { verdict, points, margin } = judge(profile, weights);

	return `${what}: ${verdict}, ${signedText(points, 2)} \u00b1 ${margin.toFixed(2)} points`;
}

/** A box's name, its object, and then its figures. @param {Tree} tree @param {Box} box */
function describeBox(tree, box) {
	const { profile, sides } = tree, self = tree.selfWeights(box);
	const title = [profile.nameOf(box.fn), (profile.functions[box.fn] || { object: "" }).object];
	const shares = sides.map((tally, i) => shareText(tally, box.amounts[i]));
	const weights = box.amounts.map(({ weight }) => weight);

	if (!profile.diff)
		return [...title, ...shares,
			...self[0] ? [`${percentText(sides[0].percent(self[0]))} in itself`] : [],
			...stateShares(tree, box)];
	const isAllSelf = tree.fromLeaves && box.parent;
	const waited = box.amounts.map(({ waiting }) => waiting);
	const ran = weights.map((weight, i) => weight - waited[i]);
	const states = waited.some(Boolean) && ran.some(Boolean) ?
		[changeText(profile, "Of that, running", ran), changeText(profile, "Waiting", waited)] : [];

	return [...title, `Before: ${shares[0]}`, `After: ${shares[1]}`, ...stateShares(tree, box),
		changeText(profile, !isAllSelf ? "Total" : box.depth > 1 ? "Self, by this caller" : "Self",
			weights), ...states,
		...!isAllSelf && self.some(Boolean) ? [changeText(profile, "Self", self)] : []];
}
