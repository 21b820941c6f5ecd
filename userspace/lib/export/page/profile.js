// SPDX-License-Identifier: LGPL-2.1-or-later
// The profile as it was exported, which nothing changes. ../html.h explains its parts.
/* exported Profile, ALL, RUNNING */
/* global hashOf */

/** Stands for no function: it is that of the root of all stacks. */
const ALL = -1;
const RUNNING = 0;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/**
 * Reads a table that ev5_page_pack() wrote row by row, and returns its columns.
 * @param {string} text @param {...Function} types an array's for each column
 */
function unpack(text, ...types) {
	const digits = new TextEncoder().encode(text), values = new Uint8Array(128);
	let count = 0;

	[...DIGITS].forEach((digit, value) => values[digit.charCodeAt(0)] = value);
	for (let at = 0; at < digits.length; at++)
		count += values[digits[at]] < 32 ? 1 : 0;
	const rows = count / types.length, columns = types.map(Type => new Type(rows));

	for (let row = 0, at = 0; row < rows; row++) {
		for (let column = 0; column < columns.length; column++) {
			let number = 0;

			for (let scale = 1, value = 32; value >= 32; scale *= 32) {
				value = values[digits[at++]];
				number += scale * (value & 31);
			}
			columns[column][row] = number;
		}
	}
	return columns;
}

/**
 * Gives each item a `key` for the address, by which another export would know it too.
 * @param {Object[]} items @param {function(Object): string} keyOf
 * @returns {Map<string, number>} from keys to indexes
 */
function giveKeys(items, keyOf) {
	const indexes = new Map(), uses = new Map();

	items.forEach((item, index) => {
		const key = keyOf(item), used = uses.get(key) || 0;

		uses.set(key, used + 1);
		item.key = used ? `${key}_${used}` : key;
		indexes.set(item.key, index);
	});
	return indexes;
}

/**
 * A column is one source, or one side of a comparison. Its entries are in order of thread and
 * time, and a track is those of one thread. A node comes after its parent.
 * @typedef {{first: number, end: number}} Track
 */
class Profile {
	/** @param {{about: Object, nodes: string, spots: string, samples: Object[]}} data */
	constructor({ about, nodes, spots, samples }) {
		const [node, state, waker] = unpack(spots, Int32Array, Uint8Array, Int32Array);

		this.about = about;
		this.diff = about.diff;
		this.functions = about.functions.map(([name, object, kind]) => ({ name, object, kind }));
		this.functionByKey = giveKeys(this.functions,
			({ name, object }) => hashOf(`${name}\n${object}`).toString(36));
		this.threads = about.threads || [];
		this.threadByKey = giveKeys(this.threads, ({ tid }) => String(tid));
		this.spots = { node, state, waker };
		this.columns = about.columns;
		this.isWall = this.columns.some(column => column.isWall);
		this.readNodes(nodes);
		this.columns.forEach((column, i) => this.readSamples(column, samples[i]));
	}

	/** @param {string} text */
	readNodes(text) {
		const [parent, fn, line] = unpack(text, Int32Array, Int32Array, Int32Array);
		const count = parent.length, zeroes = () => new Int32Array(count);
		/* Nodes that differ only in lines have the same `path`, which is a hash. */
		const [child, sibling, depth, path] = [zeroes(), zeroes(), zeroes(), zeroes()];

		fn[0] = ALL;
		for (let node = 1; node < count; node++) {
			const above = parent[node] = node - parent[node];

			sibling[node] = child[above];
			child[above] = node;
			depth[node] = depth[above] + 1;
			path[node] = Math.imul((path[above] ^ path[above] >>> 15) + fn[node] + 1, 0x9e3779b1);
		}
		this.nodes = { count, parent, fn, line, child, sibling, depth, path };
		this.nodes.isFirstOfFunction = this.outermost(fn, this.functions.length);
		this.nodes.isFirstOfLine = this.outermost(line, (this.about.lines || []).length + 1);
	}

	/**
	 * For each node, whether none above it has its key. By these, recursion counts once.
	 * @param {Int32Array} keys @param {number} limit above every key
	 */
	outermost(keys, limit) {
		const { count, parent, child, sibling } = this.nodes;
		const isFirst = new Uint8Array(count), open = new Int32Array(limit);

		for (let node = child[0]; node;) {
			isFirst[node] = open[keys[node]]++ ? 0 : 1;
			let next = child[node];

			for (; node && !next; node = parent[node]) {
				open[keys[node]]--;
				next = sibling[node];
			}
			node = next;
		}
		return isFirst;
	}

	/**
	 * @param {Object} column
	 * @param {{tick: number, tracks: string, entries: string, sizes: string}} packed
	 */
	readSamples(column, { tick, tracks, entries, sizes }) {
		const [times, spots, sizeOf] = unpack(entries, Float64Array, Int32Array, Int32Array);
		const [samples, weights] = unpack(sizes, Float64Array, Float64Array);
		const [threads, counts] = unpack(tracks, Int32Array, Int32Array);
		let first = 0, last = 0, allSamples = 0, allWeight = 0;

		/** @type {Map<number, Track>} */
		column.tracks = new Map();
		for (let i = 0; i < threads.length; first += counts[i++]) {
			for (let at = first, time = 0; at < first + counts[i]; at++) {
				times[at] = time += times[at] * tick;
				allSamples += samples[sizeOf[at]];
				allWeight += weights[sizeOf[at]];
			}
			last = Math.max(last, times[first + counts[i] - 1]);
			column.tracks.set(threads[i], { first, end: first + counts[i] });
		}
		const { merged, elapsed_ns: elapsed } = column.run;
		const end = Math.min(column.until || Infinity, merged ? merged.span_ns : elapsed);

		column.entries = { times, spots, sizeOf, samples, weights };
		column.span = [column.from, Math.max(end, last + tick, column.from + tick)];
		Object.assign(column, { tick, allSamples, allWeight });
	}

	/**
	 * The part of a track from one moment up to another.
	 * @param {Object} column @param {Track} track @param {number[]} span @returns {Track}
	 */
	within({ entries: { times } }, track, span) {
		const [first, end] = span.map(moment => {
			let low = track.first, high = track.end;

			while (low < high) {
				const middle = (low + high) >>> 1;

				if (times[middle] < moment)
					low = middle + 1;
				else
					high = middle;
			}
			return low;
		});

		return { first, end };
	}

	/** @param {number} fn */
	nameOf(fn) {
		return fn === ALL ? "all" : this.functions[fn].name;
	}

	/** Whether it is the box of a process, and so no function. @param {number} fn */
	isProcess(fn) {
		return fn !== ALL && this.functions[fn].kind === "process";
	}

	/** @param {number} thread */
	threadName(thread) {
		return `${this.threads[thread].name} (${this.threads[thread].tid})`;
	}
}
