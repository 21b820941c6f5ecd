// SPDX-License-Identifier: LGPL-2.1-or-later
// The whole view lives in the address, so that Back, Forward, a reload and a link keep it.
/* exported Address */
/* global ALL */

/**
 * `zoom` is a path from `focus`; it is `turned` if it was made in the other direction. `time` is
 * selected, `window` is what the timeline spans, and `threads` are the ends of a selected range.
 * @typedef {{column: number, inverted: boolean, focus: number, zoom: number[], turned: boolean,
 *            search: string, sort: string, reversed: boolean, rows: number, state: string,
 *            time: ?number[], window: ?number[], threads: number[], without: number[],
 *            named: string, hidesIdle: boolean, theme: string}} View
 */

/** Browsers ignore a page that changes its address too often. */
const LEAST_PAUSE_MS = 300;

/**
 * For each member of a view: its name in the address, its default, and how it is written and read.
 * Whatever cannot be read gives the default.
 * @param {Profile} profile
 */
function viewParts({ about, columns, functions, functionByKey, threads, threadByKey, isWall }) {
	const flag = name => [name, false, () => "1", text => text === "1"];
	const words = name => [name, "", String, String];
	const choice = (name, ...some) => [name, "", String, text => some.find(each => each === text)];
	const list = (name, items, byKey) => [name, [],
		indexes => indexes.map(index => items[index].key).join("."),
		text => text.split(".").map(key => byKey.get(key)).filter(index => index !== undefined)];
	const span = name => [name, null, ends => ends.map(ns => (ns / 1e9).toFixed(9)
		.replace(/\.?0+$/, "")).join("-"), text => {
		const ends = text.split("-").map(seconds => Math.round(1e9 * seconds));

		return ends.length === 2 && ends[0] < ends[1] && ends[1] < 2 ** 63 ? ends : null;
	}];
	const whole = (name, usual, limit) => [name, usual, String,
		text => /^\d+$/.test(text) && text < limit ? Number(text) : usual];

	return Object.entries({
		column: whole("source", about.chosen, columns.length),
		state: choice("state", ...isWall ? ["running", "waiting"] : []),
		time: span("time"),
		window: span("window"),
		threads: list("threads", threads, threadByKey),
		without: list("without", threads, threadByKey),
		named: words("named"),
		hidesIdle: flag("no-idle"),
		inverted: flag("inverted"),
		focus: ["focus", ALL, fn => functions[fn].key, key => functionByKey.get(key)],
		zoom: list("zoom", functions, functionByKey),
		turned: flag("turned"),
		search: words("search"),
		sort: words("sort"),
		reversed: flag("reversed"),
		rows: whole("rows", 100, Infinity),
		theme: choice("theme", "light", "dark"),
	});
}

class Address {
	/** @param {Profile} profile @param {function(View)} arrive */
	constructor(profile, arrive) {
		this.parts = viewParts(profile);
		this.written = -Infinity;
		window.onpopstate = () => {
			clearTimeout(this.timer);
			this.gesture = this.pending = null;
			arrive(this.read());
		};
	}

	/** @returns {View} */
	read() {
		const given = new URLSearchParams(location.hash.slice(1));

		return Object.fromEntries(this.parts.map(([member, [name, usual, , read]]) => {
			const value = given.has(name) ? read(given.get(name)) : undefined;

			return [member, value === undefined ? usual : value];
		}));
	}

	/** @param {View} view */
	format(view) {
		return String(new URLSearchParams(this.parts
			.filter(([member, [, usual]]) => String(view[member]) !== String(usual))
			.map(([member, [name, , write]]) => [name, write(view[member])])));
	}

	/**
	 * The steps of one gesture, such as the letters of a search, make one entry in the history.
	 * @param {View} view @param {?string} gesture
	 */
	write(view, gesture) {
		const goesOn = gesture && gesture === this.gesture, hash = this.format(view);

		if (!goesOn)
			this.flush();
		if (!goesOn && hash === this.format(this.read()))
			return;
		this.gesture = gesture;
		clearTimeout(this.timer);
		this.pending = () => history[goesOn ? "replaceState" : "pushState"](null, "", `#${hash}`);
		const pause = goesOn ? this.written + LEAST_PAUSE_MS - performance.now() : 0;

		if (pause > 0)
			this.timer = setTimeout(() => this.flush(), pause);
		else
			this.flush();
	}

	flush() {
		if (!this.pending)
			return;
		this.pending();
		this.pending = null;
		this.written = performance.now();
	}
}
