// SPDX-License-Identifier: LGPL-2.1-or-later
// The selected samples of one column, added up by node, function, line and state.
/* exported Tally, Sums */
/* global ALL, RUNNING, wilsonMargin */

/**
 * What some samples amount to. `waiting` is a part of `weight`.
 * @typedef {{weight: number, samples: number, waiting: number}} Amount
 * @typedef {{state: number, waker: number, weight: number}} Part
 */

/** An amount for each of many nodes, functions or lines. */
class Sums {
	/** @param {number} count */
	constructor(count) {
		this.weight = new Float64Array(count);
		this.samples = new Float64Array(count);
		this.waiting = new Float64Array(count);
	}

	/** @param {number} to @param {Sums} other @param {number} from */
	add(to, other, from) {
		if (!other.samples[from])
			return;
		this.weight[to] += other.weight[from];
		this.samples[to] += other.samples[from];
		if (other.waiting[from])
			this.waiting[to] += other.waiting[from];
	}

	/** @param {number[]} indexes @returns {Amount} */
	of(indexes) {
		let weight = 0, samples = 0, waiting = 0;

		for (const index of indexes) {
			weight += this.weight[index];
			samples += this.samples[index];
			waiting += this.waiting[index];
		}
		return { weight, samples, waiting };
	}
}

class Tally {
	/**
	 * @param {Profile} profile @param {Object} column @param {Track[]} tracks
	 * @param {string} state "running", "waiting", or empty for both
	 */
	constructor(profile, column, tracks, state) {
		const { node, state: stateOf } = profile.spots;

		this.profile = profile;
		this.column = column;
		this.spots = new Sums(node.length);
		this.self = new Sums(profile.nodes.count);
		tracks.forEach(track => this.addTrack(track));
		for (let spot = 0; spot < node.length; spot++) {
			const waits = stateOf[spot] !== RUNNING;

			if (state === (waits ? "running" : "waiting"))
				this.spots.weight[spot] = this.spots.samples[spot] = 0;
			else if (waits)
				this.spots.waiting[spot] = this.spots.weight[spot];
			this.self.add(node[spot], this.spots, spot);
		}
		this.total = this.totals(ALL);
		this.all = this.total.of([0]);
	}

	/** @param {Track} track */
	addTrack({ first, end }) {
		const { spots, sizeOf, samples, weights } = this.column.entries, sums = this.spots;

		for (let at = first; at < end; at++) {
			sums.weight[spots[at]] += weights[sizeOf[at]];
			sums.samples[spots[at]] += samples[sizeOf[at]];
		}
	}

	/**
	 * Each node with all that it calls. The nodes of `barrier` pass nothing on to their callers.
	 * @param {number} barrier a function
	 */
	totals(barrier) {
		const { count, parent, fn } = this.profile.nodes, sums = new Sums(count);

		for (const part of ["weight", "samples", ...this.profile.isWall ? ["waiting"] : []]) {
			const values = sums[part];

			values.set(this.self[part]);
			for (let node = count - 1; node; node--)
				if (fn[node] !== barrier)
					values[parent[node]] += values[node];
		}
		return sums;
	}

	/** @param {number} weight */
	percent(weight) {
		return weight && 100 * weight / this.all.weight;
	}

	/** @param {number} weight */
	margin(weight) {
		const { effectiveSamples, allSamples } = this.column;

		return wilsonMargin(effectiveSamples * this.all.samples / (allSamples || 1),
			Math.min(1, this.percent(weight) / 100));
	}

	/** @returns {{self: Sums, total: Sums}} */
	byFunction() {
		const { functions, nodes: { count, fn, isFirstOfFunction } } = this.profile;
		const self = new Sums(functions.length), total = new Sums(functions.length);

		for (let node = 1; node < count; node++) {
			self.add(fn[node], this.self, node);
			if (isFirstOfFunction[node])
				total.add(fn[node], this.total, node);
		}
		return { self, total };
	}

	/** Line 0 has what is in no known line. @param {number} wanted a function */
	byLine(wanted) {
		const { about: { lines }, nodes: { count, fn, line, isFirstOfLine, isFirstOfFunction } } =
			this.profile;
		const self = new Sums(lines.length + 1), total = new Sums(lines.length + 1);

		for (let node = 1; node < count; node++) {
			if (fn[node] !== wanted)
				continue;
			self.add(line[node], this.self, node);
			if (line[node] ? isFirstOfLine[node] : isFirstOfFunction[node])
				total.add(line[node], this.total, node);
			else if (!line[node])
				total.add(0, this.self, node);
		}
		return { self, total };
	}

	/**
	 * For each group of nodes, the weight of each waiting state with each of its wakers.
	 * @param {function(number): ?number} groupOf @returns {Map<number, Map<number, Part>>}
	 */
	waits(groupOf) {
		const { spots: { node, state, waker }, about: { states } } = this.profile;
		const groups = new Map(), { waiting } = this.spots;

		for (let spot = 0; spot < waiting.length; spot++) {
			const group = waiting[spot] ? groupOf(node[spot]) : null;

			if (group === null)
				continue;
			const key = waker[spot] * states.length + state[spot];
			const parts = groups.get(group) || groups.set(group, new Map()).get(group);
			const part = parts.get(key) ||
				parts.set(key, { state: state[spot], waker: waker[spot], weight: 0 }).get(key);

			part.weight += waiting[spot];
		}
		return groups;
	}

	/**
	 * All states of an amount, the heaviest first.
	 * @param {Amount} amount @param {Map<number, Part>=} waits @returns {Part[]}
	 */
	static states({ weight, waiting }, waits = new Map()) {
		return [{ state: RUNNING, waker: 0, weight: weight - waiting }, ...waits.values()]
			.filter(part => part.weight > 0).sort((a, b) => b.weight - a.weight);
	}
}
