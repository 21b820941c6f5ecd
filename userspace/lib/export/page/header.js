// SPDX-License-Identifier: LGPL-2.1-or-later
// What was recorded, and what is missing from it.
/* exported showHeader, columnTitle */
/* global byId, element, countText, durationText, signedText, weightText */

const SIDES = ["Before", "After"];
const OPEN_NOTES = 8;
const FINEST_TICK_NS = 1000;

/** @param {{source: string, synthetic: boolean, modelled: boolean}} run */
function sourceTitle(run) {
	return run.source + (run.synthetic ? " (synthetic)" : run.modelled ? " (modelled)" : "");
}

/** @param {Profile} profile @param {number} column */
function columnTitle(profile, column) {
	return profile.diff ? SIDES[column] : sourceTitle(profile.columns[column].run);
}

/** @param {string} title @param {string} value @param {string} aside @param {string} style */
function figure(title, value, aside = "", style = "") {
	return element("div", "", element("dt", "", title),
		element("dd", style, value, element("small", "", aside)));
}

/**
 * Samples can be lost or throttled, so only the kernel's count is called CPU time.
 * @param {Object} column
 */
function costFigure(column) {
	const { run, allWeight } = column;
	const sampled = weightText(column, allWeight);
	const mode = `${run.user_percent.toFixed(1)}% in user mode`;

	if (run.source !== "time" || run.synthetic || run.modelled)
		return figure(sourceTitle(run), sampled, mode, run.synthetic ? "warning" : "");
	if (column.isWall)
		return figure("Time of all threads", sampled,
			run.cpu_time_ns && !run.filtered ? `${durationText(run.cpu_time_ns)} of CPU time` : "");
	if (!run.cpu_time_ns || run.filtered)
		return figure("Sampled time", sampled, mode);
	return figure("CPU time", durationText(run.cpu_time_ns), `${sampled} sampled, ${mode}`);
}

/** @param {Object} column */
function runFigures(column) {
	const { run, allWeight, allSamples } = column;
	const skipped = run.missed + run.throttled;
	const left = run.idle + run.filtered;

	return [
		costFigure(column),
		figure("Elapsed", durationText(run.elapsed_ns)),
		figure("Samples", countText(allSamples), left ? `${countText(left)} more not shown` : ""),
		figure("One sample", weightText(column, allSamples && Math.round(allWeight / allSamples))),
		figure("Lost", countText(run.lost), "", run.lost ? "warning" : ""),
		figure("Missed or throttled", countText(skipped), "", skipped ? "warning" : ""),
		figure("Back end", run.backend),
	];
}

/** @param {Profile} profile */
function diffFigures({ diff, columns }) {
	const functions = `of ${countText(diff.functions)} functions`;

	return [
		...columns.map((column, i) => figure(SIDES[i], weightText(column, column.allWeight),
			`${countText(column.allSamples)} samples, ${countText(column.run.lost)} lost`)),
		figure(`Total ${sourceTitle(diff.before)}`, `${signedText(diff.growth_percent, 1)}%`),
		figure("Elapsed", durationText(diff.after.elapsed_ns),
			`from ${durationText(diff.before.elapsed_ns)}`),
		figure(diff.absolute ? "Grew" : "Grew in share", countText(diff.grew), functions,
			diff.grew ? "grew" : ""),
		figure("Shrank", countText(diff.shrank), "", diff.shrank ? "shrank" : ""),
	];
}

/** @param {{tick: number}} column */
function coarseNote({ tick }) {
	return tick > FINEST_TICK_NS ?
		[`there are so many samples that the timeline keeps their times to ${durationText(tick)}`] :
		[];
}

/** Each is shown whole, but a long list is folded. @param {string[]} notes */
function showNotes(notes) {
	const items = notes.map(note => element("li", "", note));
	const folded = items.length > OPEN_NOTES + 1 ? items.splice(OPEN_NOTES) : [];
	const rest = element("details", "", element("summary", "", `${folded.length} more notes`),
		element("ul", "", ...folded));

	byId("notes").replaceChildren(...items, ...folded.length ? [element("li", "", rest)] : []);
}

/** @param {Profile} profile @param {number} chosen */
function showHeader(profile, chosen) {
	const { diff, columns } = profile, { run, header } = columns[chosen];
	const command = run.command || run.target;
	const title = diff ? `${diff.before.file} \u2192 ${diff.after.file}` : command;
	const notes = diff ? columns.flatMap((column, i) =>
		column.run.notes.map(note => `${SIDES[i]}: ${note}`)) : run.notes;
	const basis = diff && !diff.absolute ? [`Compared: ${diff.compared}`] : [];

	document.title = `${title} \u2013 ev5prof`;
	byId("title").textContent = byId("title").title = title;
	byId("origin").textContent = [
		...diff ? [`${SIDES[chosen]}: ${command}`] : [], run.host, `Linux ${run.kernel}`,
		run.date.replace("T", " ").replace("Z", " UTC"),
	].join(" \u00b7 ");
	byId("figures").replaceChildren(...diff ? diffFigures(profile) : runFigures(columns[chosen]));
	showNotes([...basis, ...coarseNote(columns[chosen]), ...notes]);
	byId("header").textContent = [...header, `Page      ev5prof ${profile.about.version}`]
		.join("\n");
}
