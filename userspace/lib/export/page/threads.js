// SPDX-License-Identifier: LGPL-2.1-or-later
// Which threads a view lists, and which of their samples it selects.
/* exported Threads */
/* global RUNNING */

/** The threads that have samples in one column. */
class Threads {
	/** @param {Profile} profile @param {Object} column */
	constructor(profile, column) {
		this.profile = profile;
		this.column = column;
		/** The busiest first. */
		this.all = [...column.tracks].map(([thread, track]) => this.survey(thread, track))
			.sort((a, b) => a.isIdle - b.isIdle || b.running - a.running || a.thread - b.thread);
		this.idle = this.all.filter(each => each.isIdle).length;
	}

	/** @param {number} thread @param {Track} track */
	survey(thread, track) {
		const { spots: { state }, threads } = this.profile;
		const { spots, sizeOf, weights } = this.column.entries;
		let weight = 0, running = 0;

		for (let at = track.first; at < track.end; at++) {
			weight += weights[sizeOf[at]];
			running += state[spots[at]] === RUNNING ? weights[sizeOf[at]] : 0;
		}
		const isIdle = Boolean(this.column.tick && threads[thread].isIdle);

		return { thread, track, weight, running, isIdle };
	}

	/** Words are parts of names, or whole ids; those after a minus leave out. @param {View} view */
	listed({ named, hidesIdle }) {
		const words = named.toLowerCase().split(/[\s,]+/).filter(word => word && word !== "-");
		const wanted = words.filter(word => word[0] !== "-");
		const unwanted = words.filter(word => word[0] === "-").map(word => word.slice(1));
		const has = (thread, some) => some.some(word => {
			const { name, process, host, pid, tid } = this.profile.threads[thread];

			return word === String(tid) || word === String(pid) ||
				[name, process, host || ""].some(text => text.toLowerCase().includes(word));
		});

		return !this.column.tick ? this.all : this.all.filter(({ thread, isIdle }) =>
			!(isIdle && hidesIdle) && (!wanted.length || has(thread, wanted)) &&
			!has(thread, unwanted));
	}

	/**
	 * The first and last selected index in a list, or null for all.
	 * @param {Object[]} listed @param {View} view @returns {?number[]}
	 */
	static range(listed, { threads }) {
		const ends = threads.map(end => listed.findIndex(({ thread }) => thread === end))
			.filter(index => index >= 0);

		return ends.length ? [Math.min(...ends), Math.max(...ends)] : null;
	}

	/** @param {Object[]} listed @param {View} view @returns {Track[]} */
	selected(listed, view) {
		const { profile, column } = this, without = new Set(view.without);
		const [first, last] = Threads.range(listed, view) || [0, listed.length];

		return listed.slice(first, last + 1).filter(({ thread }) => !without.has(thread)).map(
			({ track }) => view.time ? profile.within(column, track, view.time) : track);
	}
}
