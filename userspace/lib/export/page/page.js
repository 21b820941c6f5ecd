// SPDX-License-Identifier: LGPL-2.1-or-later
// From the view that the reader has chosen to all that is shown.
/* global ALL, Address, Controls, Graph, Palette, Profile, Search, Table, Tally, Threads, Timeline,
   Tree, byId, describeBox, hideTip, percentText, pluralText, showDetail, showHeader, showTip,
   tabulate */

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		const change = (changes, gesture) => this.change(changes, gesture);

		this.profile = profile;
		this.inputs = new Map();
		this.detail = byId("detail");
		this.search = new Search(profile);
		this.found = {};
		this.timeline = new Timeline(profile, change);
		this.table = new Table(change);
		this.graph = new Graph({
			zoom: box => this.zoomTo(box),
			point: (box, event) => this.point(box, event),
		});
		this.controls = new Controls(this);
		this.address = new Address(profile, view => this.show(view));
		this.prefersDark = matchMedia("(prefers-color-scheme: dark)");
		this.prefersDark.onchange = window.onresize = () => this.show(this.view);
		this.show(this.address.read());
	}

	/** @param {Object} changes to the view @param {?string} gesture as for Address.write() */
	change(changes, gesture) {
		this.show({ ...this.view, ...changes });
		this.address.write(this.view, gesture);
	}

	/** Does some work only if its inputs are not those of the last time. @param {Function} work */
	update(name, inputs, work) {
		const last = this.inputs.get(name);

		this.inputs.set(name, inputs);
		if (!last || inputs.some((input, i) => input !== last[i]))
			work();
	}

	/** @param {View} view */
	show(view) {
		const dark = view.theme ? view.theme === "dark" : this.prefersDark.matches;

		this.view = view;
		this.update("theme", [dark], () => {
			document.documentElement.classList.toggle("dark", dark);
			this.palette = new Palette(this.profile);
		});
		this.select();
		this.growTree();
		this.update("legends", [dark, this.tree.fromLeaves], () => this.controls.showLegends());
		this.update("search", [view.search], () => this.startSearch());
		this.controls.show();
		this.showFunctions();
		this.timeline.show(
			{ view, listed: this.listed, palette: this.palette, summary: this.summary() });
	}

	/** Adds up the samples that the view lets through. */
	select() {
		const { profile, view } = this, column = profile.columns[view.column];
		const choice = JSON.stringify([view.state, view.time, view.threads, view.without]);

		this.update("column", [column], () => {
			this.threads = new Threads(profile, column);
			showHeader(profile, view.column);
		});
		this.update("listed", [this.threads, view.named, view.hidesIdle],
			() => this.listed = this.threads.listed(view));
		this.update("sides", [this.listed, choice], () => {
			this.sides = (profile.diff ? profile.columns : [column]).map(each => new Tally(
				profile, each, profile.diff || !each.tick ? [...each.tracks.values()] :
					this.threads.selected(this.listed, view), view.state));
			this.side = profile.diff ? view.column : 0;
			this.content = tabulate(this.sides, this.side);
		});
	}

	/** A zoom that was made in the other direction shows its function, as a focus does. */
	growTree() {
		const { inverted, focus, zoom, turned } = this.view, isTurned = turned && zoom.length > 0;
		const root = isTurned ? zoom[zoom.length - 1] : focus;

		this.update("tree", [this.sides, inverted, root],
			() => this.tree = new Tree(this.sides, this.side, inverted, root));
		this.zoom = this.tree.follow(isTurned ? [] : zoom);
		this.unreached = isTurned || this.zoom.depth === zoom.length ? ALL : zoom[zoom.length - 1];
	}

	startSearch() {
		let isLate = false;

		byId("matched").setAttribute("aria-busy", true);
		this.search.start(this.view.search, found => {
			byId("matched").setAttribute("aria-busy", false);
			this.found = found;
			if (isLate)
				this.showFunctions();
		});
		isLate = true;
	}

	showFunctions() {
		const { tree, zoom, palette, view, table, found: { marks } } = this;

		this.showMatches();
		table.show(this.content, view, marks);
		const row = !view.zoom.length && table.lineOf(view.focus), tally = this.sides[this.side];

		this.update("detail", [tally, zoom.fn, row],
			() => showDetail(tally, zoom.fn, row, this.detail));
		this.graph.show({ tree, zoom, palette, marks });
		this.point(null, null);
	}

	showMatches() {
		const { tree, zoom, found: { marks, problem } } = this, matched = byId("matched");
		const weight = marks && tree.markedWeight(zoom, marks);

		byId("search").setAttribute("aria-invalid", Boolean(problem));
		matched.className = problem ? "warning" : "muted";
		matched.textContent = matched.getAttribute("aria-busy") === "true" ? "Searching\u2026" :
			!marks ? problem || "" :
				`Matched ${percentText(weight && 100 * weight / tree.weight(zoom))}` +
				(zoom.fn === ALL ? "" : " of the zoom");
	}

	/** Of the selection, for a reader who cannot see the table from the timeline. */
	summary() {
		const tally = this.sides[this.side], own = row => row.self[this.side].weight;
		const top = this.content.rows.reduce(
			(best, row) => !best || own(row) > own(best) ? row : best, null);

		return pluralText(tally.all.samples, "sample") + (top ?
			`, ${percentText(tally.percent(own(top)))} in ${this.profile.nameOf(top.fn)}` : "");
	}

	/** @param {Box} box */
	zoomTo(box) {
		this.change({ focus: this.tree.focus, zoom: this.tree.pathTo(box), turned: false });
	}

	resetZoom() {
		this.change({ focus: ALL, zoom: [], turned: false });
	}

	/** @param {boolean} inverted */
	turn(inverted) {
		const { view } = this;

		if (inverted !== view.inverted)
			this.change({ inverted, turned: view.zoom.length > 0 && !view.turned });
	}

	hint() {
		const { column, all } = this.sides[this.side];

		if (!all.samples)
			return column.allSamples ? "No samples are selected." : "There are no samples to show.";
		if (!column.hasStacks)
			return "This profile has no stacks: record with -g or --stacks dwarf to see callers.";
		if (this.profile.diff)
			return this.tree.fromLeaves ? "Colours judge self: each function, then by caller." :
				"Colours judge totals: each box with all that it calls.";
		return "Click a box to zoom, or a row of the table to see that function alone.";
	}

	/** With no `event` it was the keyboard. @param {?Box} box @param {?MouseEvent} event */
	point(box, event) {
		const shown = !event && box || this.zoom;
		const words = shown.fn === ALL ? [this.hint()] : describeBox(this.tree, shown);

		if (this.unreached !== ALL && shown === this.zoom)
			words.unshift(`The zoom to ${this.profile.nameOf(this.unreached)} has no samples here`);
		byId("status").textContent = words.filter(Boolean).join(" \u00b7 ");
		if (box && event)
			showTip(describeBox(this.tree, box), event);
		else
			hideTip();
	}
}

new Page(new Profile(JSON.parse(byId("data").textContent)));
