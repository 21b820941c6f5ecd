// SPDX-License-Identifier: LGPL-2.1-or-later
// Selects times and threads on the timeline, by pointer and by keys.
/* exported Selector, OVERVIEW */
/* global CHECK_BOX, clamp, hideTip, showTip */

/** The row of all threads, which is above row 0. */
const OVERVIEW = -1;
const LEAST_DRAG = 3;
/** How many presses of an arrow cross the timeline; with Ctrl, ten times as many. */
const STEPS = 100;
const PAGE_OF_THREADS = 8;

/** @typedef {{row: number, moment: number}} Place */

class Selector {
	/** @param {Timeline} timeline @param {function(Object, ?string)} change */
	constructor(timeline, change) {
		const { canvas } = timeline;

		Object.assign(this, { timeline, change });
		/** Where the keys are, and where their selection began. @type {Place} */
		this.cursor = { row: OVERVIEW, moment: 0 };
		this.anchor = null;
		/** What a drag would select if it ended now. */
		this.draft = null;
		canvas.onpointerdown = event => this.grab(event);
		canvas.onpointermove = event => this.move(event);
		canvas.onpointerup = event => this.drop(event);
		canvas.onpointercancel = () => this.cancel();
		canvas.onpointerleave = hideTip;
		canvas.onkeydown = event => this.press(event);
		canvas.onfocus = canvas.onblur = () => timeline.draw();
	}

	/** The rectangle between two places. @param {Place} a @param {Place} b */
	between(a, b) {
		const rows = a.row === OVERVIEW || b.row === OVERVIEW ? [] : [...new Set([a.row, b.row])];
		const time = [Math.min(a.moment, b.moment), Math.max(a.moment, b.moment)];

		return {
			time: time[0] < time[1] ? time : null,
			threads: rows.map(row => this.timeline.listed[row].thread),
		};
	}

	/** Selects the stretch at a place, or else all of its row. @param {Place} place */
	pick(place, stretch = this.timeline.stretchAt(place)) {
		this.change({
			...this.between(place, place), time: stretch ? [stretch.from, stretch.until] : null,
		});
	}

	/** Leaves a thread out or takes it back; the overview takes all back. @param {number} row */
	toggle(row) {
		const { listed, view: { without } } = this.timeline, { thread } = listed[row] || {};
		const next = without.includes(thread) ? without.filter(each => each !== thread) :
			[...without, thread];

		this.change({ without: row === OVERVIEW ? [] : next });
	}

	/** @param {PointerEvent} event */
	grab(event) {
		if (event.button)
			return;
		this.grip = { x: event.offsetX, place: this.timeline.placeOf(event) };
		this.timeline.canvas.setPointerCapture(event.pointerId);
	}

	/** @param {PointerEvent} event */
	move(event) {
		const { timeline, grip } = this, place = timeline.placeOf(event);
		const isOnName = event.offsetX < timeline.scale.left;

		timeline.canvas.style.cursor = isOnName && !grip ? "pointer" : "crosshair";
		if (!grip)
			return showTip(timeline.describe(place, isOnName), event);
		/* A drag that began among the threads stays there. */
		place.row = grip.place.row === OVERVIEW ? OVERVIEW : Math.max(0, place.row);
		if (!this.draft && Math.abs(event.offsetX - grip.x) < LEAST_DRAG &&
			place.row === grip.place.row)
			return;
		hideTip();
		this.draft = this.between(grip.place, place);
		timeline.reveal(place.row);
		timeline.tell(timeline.selectionText(this.draft));
		timeline.draw();
	}

	drop() {
		const { grip, draft, timeline } = this;

		this.grip = this.draft = this.anchor = null;
		if (!grip)
			return;
		this.cursor = grip.place;
		if (draft)
			this.change(draft);
		else if (grip.x < CHECK_BOX)
			this.toggle(grip.place.row);
		else if (grip.x < timeline.scale.left)
			this.pick(grip.place, null);
		else
			this.pick(grip.place);
	}

	cancel() {
		this.grip = this.draft = this.anchor = null;
		this.timeline.tell(null);
		this.timeline.draw();
	}

	/** Where a key leads the cursor, if anywhere. @param {KeyboardEvent} event */
	target({ key, ctrlKey }) {
		const { row, moment } = this.cursor, { from, until } = this.timeline.scale;
		const step = (until - from) / STEPS / (ctrlKey ? 10 : 1);

		return {
			ArrowLeft: { row, moment: moment - step },
			ArrowRight: { row, moment: moment + step },
			Home: { row, moment: from },
			End: { row, moment: until },
			ArrowUp: { row: row - 1, moment },
			ArrowDown: { row: row + 1, moment },
			PageUp: { row: row - PAGE_OF_THREADS, moment },
			PageDown: { row: row + PAGE_OF_THREADS, moment },
		}[key];
	}

	/** The nearest place that the timeline has. @param {Place} place @returns {Place} */
	confine({ row, moment }) {
		const { listed, scale } = this.timeline;

		return {
			row: clamp(row, OVERVIEW, listed.length - 1),
			moment: Math.round(clamp(moment, scale.from, scale.until)),
		};
	}

	/** Selects the next rare stretch, in this thread or a later one. @param {number} way 1 or -1 */
	leap(way) {
		const { timeline } = this;

		for (let { row, moment } = this.cursor; row >= OVERVIEW && row < timeline.listed.length;
			row += way, moment = -way * Infinity) {
			const ahead = timeline.stretches(row)
				.filter(({ isRare, from }) => isRare && way * (from - moment) > 0);
			const stretch = way > 0 ? ahead[0] : ahead.pop();

			if (stretch) {
				this.cursor = { row, moment: stretch.from };
				timeline.reveal(row);
				return this.pick(this.cursor, stretch);
			}
		}
		timeline.tell("There is no further rare stretch.");
	}

	/** @param {Place} place @param {boolean} selects */
	goTo(place, selects) {
		const { timeline } = this;

		this.anchor = selects ? this.anchor || this.cursor : null;
		this.cursor = this.confine(place);
		timeline.reveal(this.cursor.row);
		if (selects)
			return this.change(this.between(this.confine(this.anchor), this.cursor),
				`select from ${this.anchor.row} ${this.anchor.moment}`);
		timeline.tell(timeline.describe(this.cursor, false).filter(Boolean).join(" \u00b7 "));
		timeline.draw();
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { timeline } = this, place = this.target(event);
		const action = !event.ctrlKey && {
			Enter: () => this.pick(this.cursor),
			" ": () => this.toggle(this.cursor.row),
			n: () => this.leap(1),
			p: () => this.leap(-1),
			"+": () => timeline.widen(),
			"-": () => this.change({ window: null }),
			Escape: (this.grip || timeline.hasSelection()) &&
				(() => this.grip ? this.cancel() : timeline.clear()),
		}[event.key];

		if (event.altKey || event.metaKey || !place && !action)
			return;
		event.preventDefault();
		if (place)
			return this.goTo(place, event.shiftKey);
		this.anchor = null;
		action();
	}
}
