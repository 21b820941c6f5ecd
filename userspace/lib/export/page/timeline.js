// SPDX-License-Identifier: LGPL-2.1-or-later
// A row for each thread, below a ruler and a row for all. Only the rows in view are drawn.
/* exported Timeline */
/* global OVERVIEW, Painter, RULER, Scale, Selector, TRACK, Threads, byId, clamp, durationText,
   momentText, percentText, pluralText, preparePen, stateText, weightText */

const HEAD = RULER + TRACK;

class Timeline {
	/** @param {Profile} profile @param {function(Object, ?string)} change */
	constructor(profile, change) {
		this.profile = profile;
		this.change = change;
		this.canvas = byId("timeline");
		this.scroller = byId("tracks");
		this.selector = new Selector(this, change);
		this.scroller.onscroll = () => this.draw();
	}

	/** @param {{view: View, listed: Object[], palette: Palette, summary: string}} scene */
	show(scene) {
		const column = this.profile.columns[scene.view.column];

		Object.assign(this, scene, { column });
		this.scroller.hidden = !column.tick || !column.allSamples;
		if (this.scroller.hidden)
			return this.tell(this.excuse());
		byId("tracks-extent").style.height = `${HEAD + this.listed.length * TRACK}px`;
		this.rescale();
		this.selector.cursor = this.selector.confine(this.selector.cursor);
		this.tell(null);
		this.draw();
	}

	excuse() {
		const { run, hasTimes, allSamples } = this.column;
		const cause = this.profile.diff ? "a comparison has none" :
			!allSamples ? "there are no samples" :
				hasTimes ? "there are too many different samples for one page" :
					run.bucket_bytes ? "a zoom counts its samples without their times" :
						run.aggregated ? "these samples were aggregated, and have no times" :
							"these samples have no times";

		return `No timeline: ${cause}.`;
	}

	rescale() {
		const { column, scale } = this, width = this.scroller.clientWidth;
		const left = Math.round(clamp(width / 3, 0, 196));
		const asked = (this.view.window || column.span).map(end => clamp(end, ...column.span));
		const span = asked[0] < asked[1] ? asked : column.span;

		this.width = width;
		if (scale && scale.column === column && scale.width === width - left &&
			String(scale.span) === String(span))
			return;
		this.scale = new Scale(column, span, left, Math.max(1, width - left));
		this.painter = new Painter(this.profile, this.scale);
	}

	hasSelection() {
		return Boolean(this.view.time || this.view.threads.length);
	}

	clear() {
		this.change({ time: null, threads: [] });
	}

	/** Gives the selected time the whole width. */
	widen() {
		if (this.view.time)
			this.change({ window: this.view.time });
	}

	/** @param {{time: ?number[], threads: number[]}} selection */
	selectionText(selection) {
		const { time } = selection, rows = Threads.range(this.listed, selection);
		const moments = time && time.map(end => momentText(end, (time[1] - time[0]) / 20));

		return [
			time && `${durationText(time[1] - time[0])}, from ${moments[0]} to ${moments[1]}`,
			rows && rows[0] === rows[1] ? this.profile.threadName(this.listed[rows[0]].thread) :
				rows ? pluralText(rows[1] - rows[0] + 1, "thread") : "all threads",
		].filter(Boolean).join(" \u00b7 ");
	}

	/** With no text, says what is selected. @param {?string} text */
	tell(text) {
		const hint = this.listed.length ? "Drag over the threads to select, or click a stretch." :
			"No thread is left.";

		byId("moment").textContent = text || (this.hasSelection() ?
			`${this.selectionText(this.view)} \u00b7 ${this.summary}` : hint);
	}

	/** @param {MouseEvent} event @returns {Place} */
	placeOf({ offsetX, offsetY }) {
		const row = Math.floor((offsetY - HEAD + this.scroller.scrollTop) / TRACK);
		const isInHead = offsetY < HEAD && !this.selector.grip;

		return this.selector.confine(
			{ row: isInHead ? OVERVIEW : row, moment: this.scale.moment(offsetX) });
	}

	/** @param {number} row */
	stretches(row) {
		return row === OVERVIEW ? [] : this.painter.row(this.listed[row].track).stretches;
	}

	/** @param {Place} place */
	stretchAt({ row, moment }) {
		return this.stretches(row).find(({ from, until }) => moment >= from && moment < until);
	}

	/** A title, a subtitle and figures. @param {Place} place @param {boolean} isOnName */
	describe(place, isOnName) {
		const { profile, column, scale } = this, when = momentText(place.moment, scale.pixel);

		if (place.row === OVERVIEW)
			return ["All threads", isOnName ? pluralText(this.listed.length, "thread") : when];
		const { thread, track, weight, running, isIdle } = this.listed[place.row];
		const { process, pid, host } = profile.threads[thread];
		const title = profile.threadName(thread) +
			(this.view.without.includes(thread) ? ", left out" : "");
		const part = `, ${percentText(100 * running / weight)} running${isIdle ? ", idle" : ""}`;

		return isOnName ? [title, `of ${process} (${pid})${host ? ` on ${host}` : ""}`,
			weightText(column, weight) + (profile.isWall ? part : "")] :
			[title, when, ...this.describeSample(track, place)];
	}

	/** @param {Track} track @param {Place} place */
	describeSample(track, place) {
		const { profile, column, scale } = this, { node, state, waker } = profile.spots;
		const { first, end } = profile.within(column, track,
			[place.moment - 2 * Math.max(scale.period, scale.pixel), place.moment + 1]);
		const spot = column.entries.spots[end - 1], stretch = this.stretchAt(place);

		return [
			stretch && `${durationText(stretch.until - stretch.from)} in ` +
				`${profile.nameOf(stretch.fn)}${stretch.isRare ? ", which is rare" : ""}`,
			first === end ? "No sample" : `At ${profile.nameOf(profile.nodes.fn[node[spot]])}`,
			first < end && profile.isWall &&
				stateText(profile, { state: state[spot], waker: waker[spot] }),
		].filter(Boolean);
	}

	/** @param {number} row */
	reveal(row) {
		const { scroller } = this;

		if (row !== OVERVIEW)
			scroller.scrollTop = clamp(scroller.scrollTop,
				HEAD + (row + 1) * TRACK - scroller.clientHeight, row * TRACK);
	}

	draw() {
		if (this.scroller.hidden)
			return;
		const { scrollTop, clientHeight } = this.scroller, { painter, listed, palette } = this;
		const pen = preparePen(this.canvas, this.width, clientHeight);
		const selection = this.selector.draft || this.view, without = new Set(this.view.without);
		const rows = Threads.range(listed, selection), [first, last] = rows || [0, listed.length];
		const end = Math.min(listed.length, (scrollTop + clientHeight - HEAD) / TRACK);

		painter.use(pen, palette);
		for (let row = Math.floor(scrollTop / TRACK); row < end; row++) {
			const { thread, track } = listed[row], y = HEAD + row * TRACK - scrollTop;
			const isIn = !without.has(thread), isSelected = isIn && row >= first && row <= last;

			painter.drawName(thread, isIn, y);
			painter.drawTrack(track, y);
			painter.drawVeil(isSelected ? selection.time || this.scale.span : [0, 0], y);
			painter.drawLabels(track, y);
			if (isSelected && (rows || selection.time))
				painter.drawSelection(selection.time, y, TRACK);
		}
		pen.clearRect(0, 0, this.width, HEAD);
		painter.drawRuler();
		painter.drawOverview(
			listed.filter(({ thread }) => !without.has(thread)).map(({ track }) => track), RULER);
		if (selection.time)
			painter.drawSelection(selection.time, RULER, TRACK);
		pen.fillStyle = palette.rule;
		pen.fillRect(0, HEAD - 1, this.width, 1);
		this.drawCursor(pen);
	}

	/** @param {CanvasRenderingContext2D} pen */
	drawCursor(pen) {
		const { row, moment } = this.selector.cursor;
		const y = row === OVERVIEW ? RULER : HEAD + row * TRACK - this.scroller.scrollTop;

		if (!this.canvas.matches(":focus-visible") || row !== OVERVIEW && y < HEAD)
			return;
		/* This stays: if it went with the focus, it would move whatever is being clicked. */
		byId("keys").hidden = false;
		pen.strokeStyle = pen.fillStyle = this.palette.text;
		pen.lineWidth = 1;
		pen.strokeRect(0.5, y + 0.5, this.width - 1, TRACK - 1);
		pen.fillRect(Math.min(this.scale.x(moment), this.width - 3), y, 3, TRACK);
	}
}
