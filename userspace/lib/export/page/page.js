// SPDX-License-Identifier: LGPL-2.1-or-later
// What the reader has chosen, and the controls that change it.
/* global ALL, Graph, Palette, Profile, Table, Tree, byId, columnTitle, countText, element,
   percentText, showHeader, signedText, weightText */

const TIP_GAP = 14;

/**
 * A name may be full of signs, so it also matches as plain text. Capitals make case matter.
 * @param {string} query @returns {function(string): boolean}
 */
function matcher(query) {
	const anyCase = query === query.toLowerCase();
	const has = name => (anyCase ? name.toLowerCase() : name).includes(query);

	try {
		const pattern = new RegExp(query, anyCase ? "i" : "");

		return name => has(name) || pattern.test(name);
	} catch {
		return has;
	}
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		const prefersDark = matchMedia("(prefers-color-scheme: dark)");

		this.profile = profile;
		this.view = { column: profile.about.chosen, inverted: false, focus: ALL };
		this.marks = null;
		this.graph = new Graph({
			zoom: box => this.zoomTo(box),
			point: (box, event) => this.point(box, event),
		});
		this.table = new Table(profile, fn => this.focusOn(fn));
		this.setTheme(prefersDark.matches);
		prefersDark.onchange = () => this.setTheme(prefersDark.matches);
		this.connect();
		this.change(this.view);
	}

	connect() {
		const { profile } = this;

		profile.columns.forEach((_, column) => {
			const button = element("button", "", columnTitle(profile, column));

			button.onclick = () => this.change({ column });
			byId("sources").append(button);
		});
		byId("sources").hidden = profile.columns.length < 2;
		byId("top-down").onclick = () => this.change({ inverted: false });
		byId("inverted").onclick = () => this.change({ inverted: true });
		byId("reset").onclick = () => this.reset();
		byId("theme").onclick = () => this.setTheme(!this.palette.dark);
		byId("search").oninput = () => this.search();
		window.onresize = () => this.draw();
		document.onkeydown = event => this.press(event);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.target === byId("search"))
			return;
		if (event.key === "Escape")
			this.reset();
		if (event.key === "/") {
			event.preventDefault();
			byId("search").select();
		}
	}

	/** @param {boolean} dark */
	setTheme(dark) {
		this.palette = new Palette(this.profile, dark);
		document.documentElement.classList.toggle("dark", dark);
		byId("theme").textContent = dark ? "Light" : "Dark";
		byId("legend").replaceChildren(...this.palette.legend().map(([meaning, colour]) => {
			const entry = element("span", "", element("i", ""), meaning);

			entry.firstChild.style.background = colour;
			return entry;
		}));
		if (this.tree)
			this.draw();
	}

	/** Another column keeps the zoom, as far as it has that path. @param {Object} changes */
	change(changes) {
		const keepsZoom = this.tree && "column" in changes;
		const { column, inverted } = Object.assign(this.view, changes);

		this.tree = new Tree(this.profile, this.view);
		this.zoom = keepsZoom ? this.tree.follow(this.zoom) : this.tree.root;
		if ("column" in changes) {
			showHeader(this.profile, column);
			this.table.load(column);
		}
		[...byId("sources").children].forEach(
			(button, i) => button.setAttribute("aria-pressed", i === column));
		byId("top-down").setAttribute("aria-pressed", !inverted);
		byId("inverted").setAttribute("aria-pressed", inverted);
		this.refresh();
	}

	search() {
		const query = byId("search").value, matches = matcher(query);

		this.marks = query ? this.profile.functions.map(({ name }) => matches(name)) : null;
		this.refresh();
	}

	refresh() {
		const { profile, marks, view: { column, focus } } = this;
		const percent = marks && profile.percent(column, profile.markedWeight(column, marks));

		byId("matched").textContent = marks ? `Matched ${percentText(percent)}` : "";
		this.table.show(marks, focus);
		this.draw();
	}

	/** @param {number} fn */
	focusOn(fn) {
		this.change({ focus: fn === this.view.focus ? ALL : fn });
		byId("reset").scrollIntoView({ block: "nearest" });
	}

	/** @param {Box} box */
	zoomTo(box) {
		this.zoom = box;
		this.draw();
	}

	reset() {
		if (this.view.focus === ALL)
			this.zoomTo(this.tree.root);
		else
			this.change({ focus: ALL });
	}

	draw() {
		const { tree, zoom, palette, marks } = this;

		byId("reset").disabled = zoom.fn === ALL;
		this.graph.show({ tree, zoom, palette, marks });
		this.point(null, null);
	}

	/** A box's name, its object, and then its figures. @param {Box} box @returns {string[]} */
	describe(box) {
		const { profile, view: { column } } = this;
		const { name, object } = profile.functions[box.fn] || { name: "all", object: "" };
		const share = i => `${percentText(profile.percent(i, box.weights[i]))} \u00b1 ` +
			`${profile.margin(i, box.weights[i]).toFixed(2)}, ` +
			`${weightText(profile.columns[i], box.weights[i])}, ` +
			`${countText(box.samples[i])} samples`;

		if (!profile.diff)
			return [name, object, share(column),
				box.self ? `${percentText(profile.percent(column, box.self))} in itself` : ""];
		const { points, margin, isNoise } = profile.change(box.weights);

		return [name, object, `Before: ${share(0)}`, `After: ${share(1)}`,
			`${signedText(points, 2)} \u00b1 ${margin.toFixed(2)} points` +
			(isNoise ? ": noise" : "")];
	}

	hint() {
		if (!this.tree.weight(this.tree.root))
			return "There are no samples to show.";
		if (!this.profile.columns[this.view.column].hasStacks)
			return "This profile has no stacks: record with -g or --stacks dwarf to see callers.";
		return "Click a box to zoom, or a row of the table to see that function alone.";
	}

	/** With no `event` it was the keyboard. @param {?Box} box @param {?MouseEvent} event */
	point(box, event) {
		const shown = !event && box || this.zoom, tip = byId("tip");

		byId("status").textContent = shown.fn === ALL ? this.hint() :
			this.describe(shown).filter(Boolean).join(" \u00b7 ");
		tip.hidden = !box || !event;
		if (tip.hidden)
			return;
		const [name, object, ...figures] = this.describe(box);

		tip.replaceChildren(element("b", "", name), element("div", "muted", object),
			...figures.map(line => element("div", "", line)));
		const spare = document.documentElement.clientWidth - tip.offsetWidth - TIP_GAP;
		const below = event.clientY + TIP_GAP, above = event.clientY - TIP_GAP - tip.offsetHeight;

		tip.style.left = `${Math.max(0, Math.min(event.clientX + TIP_GAP, spare))}px`;
		tip.style.top = `${below + tip.offsetHeight > innerHeight ? above : below}px`;
	}
}

new Page(new Profile(JSON.parse(byId("data").textContent)));
