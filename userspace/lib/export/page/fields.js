// SPDX-License-Identifier: LGPL-2.1-or-later
// The rows and the columns of the table of functions.
/* exported tabulate */
/* global Tally, countText, element, judge, percentText, signedText, stateText, weightText */

const VERDICTS = ["noise", "diluted", "shrank", "grew"];

/**
 * A field is sorted by its `value`, with null always last, and shows its `text`. A `bar` is an
 * amount's share, and the part of that which waited.
 * @typedef {{title: string, style: string, help: string,
 *            value: function(Object): (number|string|null),
 *            text: function(*, Object): (string|Node), bar: ?function(Object): number[]}} Field
 * @returns {Field}
 */
function field(title, style, help, value, text = String, bar = null) {
	return { title, style, help, value, text, bar };
}

/** @param {Profile} profile @returns {Field[]} */
function nameFields({ functions }) {
	return [
		field("Function", "name", "", row => functions[row.fn].name),
		field("Object", "object", "", row => functions[row.fn].object),
	];
}

/** @param {Tally} tally @returns {Field[]} */
function stateFields(tally) {
	const { profile } = tally, waits = tally.waits(node => profile.nodes.fn[node]);
	const commonest = ({ fn, self }) => {
		const [first] = Tally.states(self[0], waits.get(fn));
		const part = first && first.weight / self[0].weight;

		return first ? `${part < 0.995 ? `${Math.round(100 * part)}% ` : ""}` +
			stateText(profile, first) : null;
	};

	return [
		field("Waiting", "waiting", "The part of the function's total in which it did not run",
			({ total: [{ waiting, weight }] }) => weight ? 100 * waiting / weight : null,
			percent => `${percent.toFixed(0)}%`),
		field("State", "state", "The commonest state of the function's own samples", commonest),
	];
}

/** @param {Tally} tally @returns {Field[]} */
function profileFields(tally) {
	const share = (title, key, help) => field(title, key, help,
		row => tally.percent(row[key][0].weight), percentText,
		({ [key]: [{ weight, waiting }] }) => [tally.percent(weight), tally.percent(waiting)]);
	const [name, object] = nameFields(tally.profile);
	const [waiting, state] = tally.profile.isWall ? stateFields(tally) : [];

	return [
		share("Self", "self", "In the function itself"),
		field("\u00b1", "margin", "The 95% margin of Self, in points",
			row => tally.margin(row.self[0].weight), points => points.toFixed(2)),
		field("Samples", "number", "", row => row.self[0].samples, countText),
		tally.column.hasStacks && share("Total", "total", "With all that it calls"),
		waiting, name, state, object,
	].filter(Boolean);
}

/** @param {number} percent */
function growthText(percent) {
	return percent === Infinity ? "new" : percent >= 1000 ?
		`\u00d7${countText(Math.round(1 + percent / 100))}` : `${signedText(percent, 1)}%`;
}

/** @param {Tally[]} sides @param {number} side @returns {Field[]} */
function diffFields(sides, side) {
	const { profile, column } = sides[side], { diff: { absolute }, columns } = profile;
	const part = (i, weight) => 100 * weight / columns[absolute ? 0 : i].allWeight;
	const cost = (title, i) => field(title, "self", "In the function itself",
		row => part(i, row.self[i].weight),
		(percent, row) => absolute ? weightText(column, row.self[i].weight) : percentText(percent),
		row => [part(i, row.self[i].weight), part(i, row.self[i].waiting)]);
	const rank = ({ verdict, points }) => VERDICTS.indexOf(verdict) * 1e6 + Math.abs(points);
	const verdictText = ({ verdict, points }, withPoints) => element("span", verdict,
		withPoints && verdict !== "noise" ? `${verdict} ${signedText(points, 2)}` : verdict);
	const [name, object] = nameFields(profile);

	return [
		field("Self", "verdict", "The verdict on the function itself",
			row => rank(row.change), (_, row) => verdictText(row.change, false)),
		cost("Before", 0), cost("After", 1),
		field("Change", "number", "Of the function itself, in points", row => row.change.points,
			points => signedText(points, 2)),
		field("\u00b1", "margin", "The margin of that change", row => row.change.margin,
			points => points.toFixed(2)),
		field("Growth", "growth", "Of the function itself, unless that is noise",
			({ change }) => change.verdict === "noise" ? null : change.growth, growthText),
		column.hasStacks && field("Total", "verdict",
			"The verdict with all that it calls, as in the graph, and its points",
			row => rank(row.totalChange), (_, row) => verdictText(row.totalChange, true)),
		profile.isWall && field("State", "word", "", row => row.state), name, object,
	].filter(Boolean);
}

/** As one row, a function that came to wait where it had worked would seem unchanged. */
function splitByState({ fn, self, total }) {
	return Object.entries({
		running: ({ weight, waiting }) => ({ weight: weight - waiting, waiting: 0 }),
		waiting: ({ waiting }) => ({ weight: waiting, waiting }),
	}).map(([state, part]) => ({ fn, state, self: self.map(part), total: total.map(part) }))
		.filter(row => row.total.some(({ weight }) => weight));
}

/**
 * A row for each function that has samples, with an amount for each side. Recursion counts once.
 * @param {Tally[]} sides @param {number} side @returns {{fields: Field[], rows: Object[]}}
 */
function tabulate(sides, side) {
	const { profile } = sides[0], sums = sides.map(tally => tally.byFunction()), rows = [];
	const changeOf = amounts => judge(profile, amounts.map(each => each.weight));

	profile.functions.forEach((_, fn) => {
		if (!profile.isProcess(fn) && sums.some(each => each.total.samples[fn]))
			rows.push({
				fn, self: sums.map(each => each.self.of([fn])),
				total: sums.map(each => each.total.of([fn])),
			});
	});
	rows.sort((a, b) => b.total[side].weight - a.total[side].weight);
	if (!profile.diff)
		return { fields: profileFields(sides[0]), rows };
	return {
		fields: diffFields(sides, side),
		rows: (profile.isWall ? rows.flatMap(splitByState) : rows).map(
			row => ({ ...row, change: changeOf(row.self), totalChange: changeOf(row.total) })),
	};
}
