// SPDX-License-Identifier: LGPL-2.1-or-later
// Draws the rows of the timeline. Each is worked out once, when it first comes into view.
/* exported Painter, TRACK, RULER, CHECK_BOX */
/* global RUNNING, binStates, clamp, findStretches, momentText, preparePen, writeLabel */

const TRACK = 24;
const RULER = 18;
const CHECK_BOX = 20;
const BAR = 18;
const MOST_KEPT_ROWS = 100;
/** The jitter keeps many a bin of a busy thread this far from being full. */
const NEARLY_FULL = 0.8;
const LEAST_TICK_PIXELS = 90;

/** For each bin, the weight of all states. @param {Float64Array[]} states */
function stacked(states) {
	return states[0].map((_, bin) => states.reduce((sum, each) => sum + each[bin], 0));
}

class Painter {
	/** @param {Profile} profile @param {Scale} scale */
	constructor(profile, scale) {
		const { column, from, until, bins } = scale;

		this.profile = profile;
		this.scale = scale;
		this.rows = new Map();
		/** What fills a bin: all of its time, or the most events that any thread has in one. */
		this.full = column.isTime ? (until - from) / bins : [...column.tracks.values()].reduce(
			(most, track) => Math.max(most, ...stacked(binStates(profile, scale, [track]))), 0);
	}

	/** @param {Track} track */
	row(track) {
		if (!this.rows.has(track) && this.rows.size >= MOST_KEPT_ROWS)
			this.rows.delete(this.rows.keys().next().value);
		if (!this.rows.has(track))
			this.rows.set(track, { stretches: findStretches(this.profile, this.scale, track) });
		return this.rows.get(track);
	}

	/** @param {CanvasRenderingContext2D} pen @param {Palette} palette */
	use(pen, palette) {
		Object.assign(this, { pen, palette });
	}

	drawRuler() {
		const { pen, palette, scale } = this, least = LEAST_TICK_PIXELS * scale.pixel;
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * [1, 2, 5, 10].find(times => times * power >= least);

		for (let i = 0; i * LEAST_TICK_PIXELS <= scale.width; i++) {
			const moment = (Math.ceil(scale.from / step) + i) * step;
			const x = Math.round(scale.x(moment)), text = momentText(moment, step);

			if (moment >= scale.until)
				break;
			pen.fillStyle = palette.muted;
			pen.fillRect(x, 3, 1, RULER - 5);
			if (x + 4 + text.length * pen.letter <= scale.left + scale.width)
				pen.fillText(text, x + 4, RULER / 2);
		}
	}

	/** How much ran, in all of these threads together. @param {Track[]} tracks @param {number} y */
	drawOverview(tracks, y) {
		const { pen, palette, scale, overview } = this;

		if (!overview || overview.tracks.length !== tracks.length ||
			overview.tracks.some((track, i) => track !== tracks[i]))
			this.overview = { tracks, running: binStates(this.profile, scale, tracks)[RUNNING] };
		const { running } = this.overview;
		const most = clamp(Math.max(...running), this.full, tracks.length * this.full);

		writeLabel(pen, "All threads",
			{ x: CHECK_BOX, y: y + TRACK / 2, width: scale.left, colour: palette.text });
		this.drawBars(pen, [running], running.map(() => most), y, () => palette.running);
	}

	/**
	 * Stacks the states from the bottom up.
	 * @param {CanvasRenderingContext2D} pen @param {Float64Array[]} states
	 * @param {Float64Array} fulls @param {number} y @param {function(number): string} colourOf
	 */
	drawBars(pen, states, fulls, y, colourOf) {
		const { palette, scale: { left, width, bins } } = this;
		const below = new Float64Array(bins), floor = y + (TRACK + BAR) / 2;

		states.forEach((weights, state) => {
			const path = new Path2D();

			weights.forEach((weight, bin) => {
				const x = Math.round(left + bin * width / bins), bottom = below[bin];

				if (!weight)
					return;
				below[bin] = Math.min(BAR,
					bottom + Math.max(1, Math.round(BAR * weight / fulls[bin])));
				path.rect(x, floor - below[bin], Math.round(left + (bin + 1) * width / bins) - x,
					below[bin] - bottom);
			});
			pen.fillStyle = colourOf(state);
			pen.fill(path);
			if (state !== RUNNING) {
				pen.fillStyle = palette.texture(pen, palette.ink, state);
				pen.fill(path);
			}
		});
	}

	/**
	 * Patterns are slow to draw, so a row's picture is kept.
	 * @param {Track} track @param {number} y
	 */
	drawTrack(track, y) {
		const { pen, palette, scale: { left, width } } = this, row = this.row(track);

		if (row.palette !== palette) {
			Object.assign(row, { palette, picture: document.createElement("canvas") });
			this.paintTrack(preparePen(row.picture, left + width, TRACK), track);
		}
		pen.drawImage(row.picture, 0, y, left + width, TRACK);
	}

	/** @param {CanvasRenderingContext2D} pen @param {Track} track */
	paintTrack(pen, track) {
		const { palette, scale, profile } = this, { stretches } = this.row(track);
		const states = binStates(profile, scale, [track]);
		const fulls = stacked(states).map(
			sum => profile.isWall || sum > NEARLY_FULL * this.full ? sum : this.full);
		const rare = new Path2D();

		this.drawBars(pen, states, fulls, 0,
			state => state === RUNNING ? palette.running : palette.waiting);
		for (const { from, until } of stretches.filter(stretch => stretch.isRare))
			rare.rect(scale.x(from), 1, scale.x(until) - scale.x(from), TRACK - 2);
		if (stretches.some(stretch => stretch.isRare)) {
			pen.save();
			pen.clip(rare);
			this.drawBars(pen, states, fulls, 0, () => palette.rare);
			pen.strokeStyle = palette.accent;
			pen.lineWidth = 4;
			pen.stroke(rare);
			pen.restore();
		}
	}

	/** Names the stretches that have room. @param {Track} track @param {number} y */
	drawLabels(track, y) {
		const { pen, palette, scale, profile } = this;

		for (const { from, until, fn } of this.row(track).stretches) {
			const x = Math.round(scale.x(from)), name = profile.nameOf(fn);
			const width = scale.x(until) - x - 12;

			if (width < Math.min(name.length, 8) * pen.letter)
				continue;
			writeLabel(pen, name,
				{ x: x + 6, y: y + TRACK / 2, width, colour: palette.text, ground: palette.card });
			pen.fillStyle = palette.card;
			pen.fillRect(x, y, 1, TRACK);
		}
	}

	/** The id is written in full, as names repeat. @param {number} thread @param {boolean} isIn */
	drawName(thread, isIn, y) {
		const { pen, palette, scale } = this, { name, tid } = this.profile.threads[thread];
		const middle = y + TRACK / 2, colour = isIn ? palette.text : palette.muted;
		const right = scale.left - 8 - String(tid).length * pen.letter;

		pen.strokeStyle = palette.muted;
		pen.lineWidth = 1;
		pen.strokeRect(2.5, middle - 6.5, 12, 12);
		if (isIn) {
			pen.lineWidth = 2;
			pen.stroke(new Path2D(`M5 ${middle - 1} l3 3 l4.5 -6`));
		}
		writeLabel(pen, name, { x: CHECK_BOX, y: middle, width: right - CHECK_BOX - 4, colour });
		pen.fillStyle = palette.muted;
		pen.fillText(String(tid), right, middle);
	}

	/** Tints and frames a row's part of the selection. @param {?number[]} time @param {number} y */
	drawSelection(time, y, height) {
		const { pen, palette, scale } = this;
		const [from, until] = (time || scale.span).map(moment => Math.round(scale.x(moment)));

		pen.fillStyle = palette.selected;
		pen.fillRect(from, y, until - from, height);
		pen.fillStyle = palette.text;
		pen.fillRect(from, y, 1, height);
		pen.fillRect(until - 1, y, 1, height);
	}

	/** Pales all of a row but a span. @param {number[]} time @param {number} y */
	drawVeil(time, y) {
		const { pen, palette, scale } = this;
		const [from, until] = time.map(moment => Math.round(scale.x(moment)));

		pen.fillStyle = palette.veil;
		pen.fillRect(scale.left, y, from - scale.left, TRACK);
		pen.fillRect(until, y, scale.left + scale.width - until, TRACK);
	}
}
