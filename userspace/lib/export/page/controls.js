// SPDX-License-Identifier: LGPL-2.1-or-later
// The buttons, boxes and keys that change the view, and that show how it is.
/* exported Controls */
/* global ALL, RUNNING, byId, columnTitle, countText, element */

/** A button that is truly disabled would drop the focus. @param {string} id */
function enable(id, isEnabled) {
	byId(id).setAttribute("aria-disabled", !isEnabled);
}

/** @param {string} id @param {number} chosen */
function pressOneOf(id, chosen) {
	[...byId(id).children].forEach(
		(button, i) => button.setAttribute("aria-pressed", i === chosen));
}

/** @param {string} id @param {string[][]} entries each a meaning and its background */
function showLegend(id, entries) {
	byId(id).replaceChildren(...entries.map(([meaning, background, style]) => {
		const entry = element("span", "", element("i", style || ""), meaning);

		entry.firstChild.style.background = background;
		return entry;
	}));
}

/**
 * A click may put something else under the pointer, so the second of a double click is dropped.
 * Buttons stay where they are, and take both.
 */
function dropSecondClicks() {
	let wasOnButton = false;

	document.addEventListener("click", event => {
		if (event.detail < 2)
			wasOnButton = Boolean(event.target.closest("button, input, summary"));
		else if (!wasOnButton)
			event.stopPropagation();
	}, true);
}

const STATE_CHOICES = ["", "running", "waiting"];

class Controls {
	/** @param {Page} page */
	constructor(page) {
		const { profile } = page, on = (id, action) => byId(id).onclick = action;

		this.page = page;
		this.states = [...new Set(profile.spots.state)].sort();
		profile.columns.forEach((_, column) => {
			byId("sources").append(element("button", "", columnTitle(profile, column)));
			byId("sources").lastChild.onclick = () => page.change({ column });
		});
		byId("sources").hidden = profile.columns.length < 2;
		byId("states").hidden = !profile.isWall;
		STATE_CHOICES.forEach(
			(state, i) => byId("states").children[i].onclick = () => page.change({ state }));
		on("top-down", () => page.turn(false));
		on("inverted", () => page.turn(true));
		on("reset", () => page.resetZoom());
		on("theme", () => page.change({ theme: page.palette.dark ? "light" : "dark" }));
		on("idle", () => page.change({ hidesIdle: !page.view.hidesIdle }));
		on("clear", () => page.timeline.clear());
		on("widen", () => page.timeline.widen());
		on("whole", () => page.change({ window: null }));
		on("to-graph", () => byId("graph").focus());
		for (const id of ["search", "named"])
			byId(id).oninput = () => page.change({ [id]: byId(id).value }, id);
		/* A comparison has no timeline to hold these. */
		if (profile.diff)
			byId("direction").before(byId("sources"), byId("states"));
		byId("timeline-section").hidden = Boolean(profile.diff);
		document.addEventListener("keydown", event => this.press(event));
		dropSecondClicks();
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const isTyping = event.target.matches("input");

		if (event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey)
			return;
		if (event.key === "Escape")
			this.escape(isTyping ? event.target : null);
		else if (event.key === "/" && !isTyping)
			byId("search").select();
		else
			return;
		event.preventDefault();
	}

	/** Undoes one thing, the nearest first. @param {?HTMLInputElement} box */
	escape(box) {
		const { page } = this, { focus, zoom, search } = page.view;

		if (box && box.value)
			return page.change({ [box.id]: "" });
		if (box)
			byId(box.id === "search" ? "graph" : "timeline").focus();
		if (box && box.id !== "search")
			return;
		if (focus !== ALL || zoom.length)
			page.resetZoom();
		else if (search)
			page.change({ search: "" });
		else
			page.timeline.clear();
	}

	show() {
		const { view, palette, profile, threads } = this.page;
		const { tick, allSamples } = profile.columns[view.column], hasTimeline = tick && allSamples;

		pressOneOf("sources", view.column);
		pressOneOf("states", STATE_CHOICES.indexOf(view.state));
		pressOneOf("direction", Number(view.inverted));
		enable("reset", view.focus !== ALL || view.zoom.length);
		enable("clear", view.time || view.threads.length);
		enable("widen", view.time && String(view.time) !== String(view.window));
		enable("whole", view.window);
		for (const id of ["search", "named"])
			if (byId(id).value !== view[id])
				byId(id).value = view[id];
		for (const id of ["clear", "widen", "whole", "named", "timeline-legend"])
			byId(id).hidden = !hasTimeline;
		byId("timeline-tools").hidden =
			!hasTimeline && !profile.isWall && profile.columns.length < 2;
		byId("idle").hidden = !hasTimeline || !threads.idle;
		byId("idle").textContent = `Leave out ${countText(threads.idle)} idle`;
		byId("idle").setAttribute("aria-pressed", view.hidesIdle);
		byId("theme").textContent = palette.dark ? "Light" : "Dark";
	}

	showLegends() {
		const { palette, profile, tree } = this.page;
		const title = state => profile.about.states[state].replace(/^./, one => one.toUpperCase());

		showLegend("legend", palette.legend(tree.fromLeaves ? "Self" : "Total"));
		showLegend("timeline-legend", [
			...(profile.isWall ? this.states : [RUNNING]).map(
				state => [title(state), palette.ofState(state)]),
			["Rare stretch", palette.rare, "rare"],
		]);
	}
}
