// SPDX-License-Identifier: LGPL-2.1-or-later
// What the timeline shows of a thread: its states from moment to moment, and its stretches.
/* exported Scale, binStates, findStretches */
/* global clamp */

const LEAST_BIN_PIXELS = 3;
const LEAST_STRETCH_PIXELS = 4;
const LEAST_STRETCH_SAMPLES = 6;
const SAMPLES_FOR_EACH_PIXEL = 4;
/** A stretch is rare if its call has less than this part of the thread's samples in view. */
const RARE_PART = 0.1;
/** It is also rare if it lasts this many times as long as that call usually does. */
const RARE_LENGTH = 8;

/** Between moments and pixels. */
class Scale {
	/** @param {Object} column @param {number[]} span @param {number} left @param {number} width */
	constructor(column, span, left, width) {
		Object.assign(this, { column, span, left, width, from: span[0], until: span[1] });
		this.pixel = (this.until - this.from) / width;
		/** How long a sample lasts. */
		this.period = Math.max(column.tick,
			column.isTime ? column.allWeight / column.allSamples : 0);
		this.bins = Math.ceil(width / Math.max(LEAST_BIN_PIXELS, this.period / this.pixel));
	}

	/** @param {number} moment */
	x(moment) {
		return this.left + clamp((moment - this.from) / this.pixel, 0, this.width);
	}

	/** @param {number} x */
	moment(x) {
		return Math.round(this.from + clamp(x - this.left, 0, this.width) * this.pixel);
	}
}

/**
 * For each state, the weight in each bin. A sample is spread over the time that it stands for.
 * @param {Profile} profile @param {Scale} scale @param {Track[]} tracks @returns {Float64Array[]}
 */
function binStates(profile, { column, from, until, period, bins }, tracks) {
	const { times, spots, sizeOf, weights } = column.entries, { state } = profile.spots;
	const sums = profile.about.states.map(() => new Float64Array(bins));
	const perNs = bins / (until - from), length = period * perNs;

	for (const track of tracks) {
		const { first, end } = profile.within(column, track, [from - period, until]);

		for (let at = first; at < end; at++) {
			const start = (times[at] - from) * perNs, stop = Math.min(start + length, bins);
			const density = weights[sizeOf[at]] / length, own = sums[state[spots[at]]];

			for (let bin = Math.max(0, Math.floor(start)); bin < stop; bin++)
				own[bin] += density * (Math.min(stop, bin + 1) - Math.max(start, bin));
		}
	}
	return sums;
}

/**
 * For each of a series of stacks, the innermost call in it that lasted long; or 0.
 * @param {Object} nodes @param {number[]} leaves @param {function(number, number): boolean} isLong
 * @param {Map<number, {visits: number, samples: number}>} census gets each path that is seen
 */
function findLastingCalls({ parent, path, depth }, leaves, isLong, census) {
	const owners = new Int32Array(leaves.length), open = [{ node: 0, since: 0 }];

	[...leaves, 0].forEach((leaf, now) => {
		const entered = [];
		let node = leaf;

		for (; depth[node] >= open.length || path[open[depth[node]].node] !== path[node];
			node = parent[node])
			entered.push({ node, since: now });
		for (let painted = now; open.length > depth[node] + 1;) {
			const call = open.pop(), key = path[call.node];
			const seen = census.get(key) || census.set(key, { visits: 0, samples: 0 }).get(key);

			seen.visits++;
			seen.samples += now - call.since;
			if (!isLong(call.since, now))
				continue;
			for (; painted > call.since; painted--)
				owners[painted - 1] = owners[painted - 1] || call.node;
		}
		open.push(...entered.reverse());
	});
	return owners;
}

/**
 * Enough of a track's entries for the screen, in runs between which the thread gave no samples.
 * @param {Scale} scale @param {Track} track @param {number} gap the least time that ends a run
 * @returns {number[][]}
 */
function pickRuns({ column: { entries: { times }, isTime }, width, period }, { first, end }, gap) {
	const count = Math.min(end - first, Math.ceil(SAMPLES_FOR_EACH_PIXEL * width)), runs = [];

	for (let i = 0, last = -1; i < count; i++) {
		const at = first + Math.floor(i * (end - first) / count);

		if (!i || isTime && times[at] - times[last] - 2 * (at - last) * period >= gap)
			runs.push([]);
		runs[runs.length - 1].push(at);
		last = at;
	}
	return runs;
}

/** The program's own function says more than the library's or the kernel's below it. */
function tellingFunction({ nodes: { parent, fn }, functions }, leaf) {
	for (let node = leaf; node; node = parent[node])
		if (["program", "jit"].includes(functions[fn[node]].kind))
			return fn[node];
	return fn[leaf];
}

/**
 * A stretch is a time in which the thread stayed in one call. A stall is one that is rare.
 * @param {Profile} profile @param {Scale} scale @param {Track} track
 * @returns {{from: number, until: number, fn: number, isRare: boolean}[]}
 */
function findStretches(profile, scale, track) {
	const { column, span, pixel, period } = scale, { times, spots } = column.entries;
	const { path, fn } = profile.nodes, census = new Map(), stretches = [];
	const least = Math.max(LEAST_STRETCH_PIXELS * pixel, 2 * column.tick);
	/* A thread that runs only now and then has not stayed in its call for all that time. */
	const isDense = (first, last) => !column.isTime || 2 * (last - first) * period >= least;
	const runs = pickRuns(scale, profile.within(column, track, span), least);
	const all = runs.reduce((sum, picks) => sum + picks.length, 0);

	for (const picks of runs) {
		const leaves = picks.map(at => profile.spots.node[spots[at]]);
		const owners = findLastingCalls(profile.nodes, leaves, (since, now) =>
			now - since >= LEAST_STRETCH_SAMPLES && isDense(picks[since], picks[now - 1]) &&
			times[picks[now - 1]] - times[picks[since]] >= least, census);

		for (let since = 0, now = 1; now <= picks.length; now++) {
			const owner = owners[since], goesOn = now < picks.length;

			if (goesOn && path[owners[now]] === path[owner])
				continue;
			if (owner && !profile.isProcess(fn[owner]) && isDense(picks[since], picks[now - 1]))
				stretches.push({
					from: times[picks[since]],
					until: goesOn ? times[picks[now]] : Math.ceil(times[picks[now - 1]] + period),
					owner, length: now - since,
				});
			since = now;
		}
	}
	return stretches.filter(({ from, until }) => until - from >= least).map(stretch => {
		const { visits, samples } = census.get(path[stretch.owner]);
		const isRare = samples < RARE_PART * all || stretch.length > RARE_LENGTH * samples / visits;

		return { ...stretch, fn: tellingFunction(profile, stretch.owner), isRare };
	});
}
