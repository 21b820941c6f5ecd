// SPDX-License-Identifier: LGPL-2.1-or-later
// The hot source lines of the chosen function.
/* exported showDetail, setBar */
/* global ALL, byId, countText, element, percentText */

/** @param {HTMLElement} cell @param {number} share in percent @param {number} waiting likewise */
function setBar(cell, share, waiting) {
	cell.style.setProperty("--share", `${share}%`);
	cell.style.setProperty("--ran", `${share - waiting}%`);
}

/** @param {string} role @param {string} style @param {...(string|Node)} content */
function part(role, style, ...content) {
	const made = element("div", style, ...content);

	made.setAttribute("role", role);
	return made;
}

/**
 * @param {Profile} profile @param {{id: number, self: Amount, total: Amount}} line
 * @param {number} whole the function's weight
 */
function lineRow({ about: { lines, files } }, { id, self, total }, whole) {
	const [file, number, text] = lines[id - 1] || [], { path } = files[file] || { path: "" };
	const share = part("cell", "share", percentText(100 * total.weight / whole));
	const place = part("cell", "place",
		id ? `${path.slice(path.lastIndexOf("/") + 1)}:${number}` : "no known line");

	setBar(share, 100 * total.weight / whole, 100 * total.waiting / whole);
	place.title = path;
	return part("row", "", share, part("cell", "count", countText(total.samples)),
		part("cell", "count own", countText(self.samples)), place,
		part("cell", "code", text || ""));
}

/** What the reader should know of these lines' files. @param {Profile} profile */
function fileRemarks({ about: { lines, files } }, ids) {
	return [...new Set(ids.filter(Boolean).map(id => files[lines[id - 1][0]]))].map(
		({ path, isRead, isNewer }) => !isRead ? `${path} could not be read at the export.` :
			isNewer ? `${path} is newer than the binary, so its lines may have moved.` : path);
}

/** @param {Tally} tally @param {number} fn */
function fillDetail(tally, fn) {
	const { profile } = tally, sums = tally.byLine(fn);
	const whole = tally.byFunction().total.weight[fn];
	const ids = [...sums.total.samples.keys()].filter(id => sums.total.samples[id])
		.sort((a, b) => sums.total.weight[b] - sums.total.weight[a]);
	const titles = [["share", "Of function"], ["count", "Samples"], ["count own", "Self"],
		["place", "Line"], ["code", "Source"]];
	const none = whole ? "No lines are known: they need its file, built with debug information." :
		"It has no samples in this selection.";

	byId("detail-title").textContent = `Hot lines of ${profile.nameOf(fn)}`;
	byId("lines").hidden = !ids.some(Boolean);
	byId("lines").replaceChildren(
		part("row", "", ...titles.map(([style, title]) => part("columnheader", style, title))),
		...ids.map(id =>
			lineRow(profile, { id, self: sums.self.of([id]), total: sums.total.of([id]) }, whole)));
	byId("files").replaceChildren(...(ids.some(Boolean) ? fileRemarks(profile, ids) : [none])
		.map(remark => element("li", "", remark)));
}

/**
 * It goes below the table's row that was chosen, and otherwise below the graph.
 * @param {Tally} tally @param {number} fn @param {?HTMLElement} row @param {HTMLElement} detail
 */
function showDetail(tally, fn, row, detail) {
	const holder = detail.closest("tr");

	byId("graph-section").append(detail);
	if (holder)
		holder.remove();
	detail.hidden = fn === ALL || tally.profile.isProcess(fn) || Boolean(tally.profile.diff);
	if (detail.hidden)
		return;
	fillDetail(tally, fn);
	byId("to-graph").hidden = !row;
	if (row) {
		const cell = element("td", "", detail);

		cell.colSpan = row.children.length;
		row.after(element("tr", "opened", cell));
	}
}
