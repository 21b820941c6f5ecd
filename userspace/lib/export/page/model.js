// SPDX-License-Identifier: LGPL-2.1-or-later
// The profile, and trees of it that grow only where they are looked at.
/* exported Profile, Tree, ALL */

/** Stands for no function: the root of a whole tree, or the end of a stack. */
const ALL = -1;
const Z_95 = 1.959964;

/**
 * A column is one source, or one side of a comparison. A box is a function reached by one path.
 * @typedef {{fn: number, parent: ?Box, depth: number, stacks: number[], weights: number[],
 *            samples: number[], self: number, children: ?Box[]}} Box
 */

class Profile {
	/**
	 * `nodes` has, for each node, how far back its parent is and its function. `stacks` has, for
	 * each column, triples of a node, its samples and their weight.
	 * @param {{about: Object, nodes: number[], stacks: number[][]}} data
	 */
	constructor({ about, nodes, stacks }) {
		const stackOfNode = new Map();

		for (const triples of stacks)
			for (let i = 0; i < triples.length; i += 3)
				if (!stackOfNode.has(triples[i]))
					stackOfNode.set(triples[i], stackOfNode.size);
		this.about = about;
		this.diff = about.diff;
		this.functions = about.functions.map(([name, object, kind]) => ({ name, object, kind }));
		this.columns = about.columns;
		this.columns.forEach((column, i) => this.fillColumn(column, stacks[i], stackOfNode));
		this.flatten(nodes, [...stackOfNode.keys()]);
	}

	/** @param {Object} column @param {number[]} triples @param {Map<number, number>} stackOfNode */
	fillColumn(column, triples, stackOfNode) {
		column.samples = new Float64Array(stackOfNode.size);
		column.weights = new Float64Array(stackOfNode.size);
		column.allSamples = column.allWeight = 0;
		for (let i = 0; i < triples.length; i += 3) {
			const stack = stackOfNode.get(triples[i]);

			column.allSamples += column.samples[stack] = triples[i + 1];
			column.allWeight += column.weights[stack] = triples[i + 2];
		}
	}

	/**
	 * Lays the stacks out in `frames`, outermost first, with ALL before and after each.
	 * @param {number[]} nodes @param {number[]} leaves
	 */
	flatten(nodes, leaves) {
		const depths = new Int32Array(nodes.length / 2);

		for (let node = 1; node < depths.length; node++)
			depths[node] = depths[node - nodes[2 * node]] + 1;
		this.count = leaves.length;
		this.starts = new Int32Array(this.count + 1);
		this.starts[0] = 1;
		leaves.forEach((leaf, i) => this.starts[i + 1] = this.starts[i] + depths[leaf] + 1);
		this.frames = new Int32Array(this.starts[this.count]).fill(ALL);
		leaves.forEach((leaf, i) => {
			for (let node = leaf, at = this.leafAt(i); node; node -= nodes[2 * node])
				this.frames[at--] = nodes[2 * node + 1];
		});
	}

	/** @param {number} stack */
	leafAt(stack) {
		return this.starts[stack + 1] - 2;
	}

	/** @param {number} column @param {number} weight */
	percent(column, weight) {
		return weight && 100 * weight / this.columns[column].allWeight;
	}

	/**
	 * Half of Wilson's 95% interval, as in a report.
	 * @param {number} column @param {number} weight
	 */
	margin(column, weight) {
		const n = this.columns[column].effectiveSamples, p = this.percent(column, weight) / 100;

		return 100 * Z_95 * Math.sqrt(n * p * (1 - p) + Z_95 ** 2 / 4) / (n + Z_95 ** 2);
	}

	/**
	 * The points by which a box changed, judged as diff.c judges a function.
	 * @param {number[]} weights
	 */
	change(weights) {
		const { absolute, deviations, leastPoints } = this.diff;
		const wholes = this.columns.map(column => (absolute ? this.columns[0] : column).allWeight);
		const [a, b] = weights.map((weight, i) => weight / wholes[i]);
		const steps = this.columns.reduce(
			(sum, column, i) => sum + column.allWeight / wholes[i] / column.allSamples, 0);
		const spread = Math.max(...[a, b, (a + b) / 2].map(p => absolute ? p : p * (1 - p)));
		const points = 100 * (b - a);
		const margin = 100 * (deviations * Math.sqrt(spread * steps) + steps / 2);
		const isDiluted = points < 0 && weights[1] >= weights[0];
		const isNoise = Math.abs(points) <= margin || Math.abs(points) < leastPoints || isDiluted;

		return { points, margin, isNoise };
	}

	/**
	 * A row for each function that has samples. Recursion counts once.
	 * @param {number} column
	 */
	rows(column) {
		const { weights, samples } = this.columns[column];
		const rows = this.functions.map((_, fn) => ({ fn, self: 0, total: 0, samples: 0 }));
		const countedIn = new Int32Array(rows.length).fill(-1);

		for (let stack = 0; stack < this.count; stack++) {
			const leaf = rows[this.frames[this.leafAt(stack)]];

			leaf.self += weights[stack];
			leaf.samples += samples[stack];
			for (let at = this.starts[stack], fn; (fn = this.frames[at]) !== ALL; at++) {
				if (countedIn[fn] !== stack)
					rows[fn].total += weights[stack];
				countedIn[fn] = stack;
			}
		}
		return rows.filter(row => row.total && this.functions[row.fn].kind !== "process");
	}

	/**
	 * The weight of the stacks that have any of the marked functions.
	 * @param {number} column @param {boolean[]} marks
	 */
	markedWeight(column, marks) {
		let sum = 0;

		for (let stack = 0; stack < this.count; stack++) {
			let at = this.starts[stack];

			while (this.frames[at] !== ALL && !marks[this.frames[at]])
				at++;
			if (this.frames[at] !== ALL)
				sum += this.columns[column].weights[stack];
		}
		return sum;
	}
}

class Tree {
	/**
	 * With a `focus`, the root is that function, from wherever it was called.
	 * @param {Profile} profile @param {{column: number, inverted: boolean, focus: number}} view
	 */
	constructor(profile, { column, inverted, focus }) {
		const { frames } = profile;

		this.profile = profile;
		this.column = column;
		this.step = inverted ? -1 : 1;
		this.origins = new Int32Array(profile.count);
		this.root = this.makeBox(focus, null);
		for (let stack = 0; stack < profile.count; stack++) {
			let at = inverted ? profile.leafAt(stack) : profile.starts[stack];

			while (focus !== ALL && frames[at] !== ALL && frames[at] !== focus)
				at += this.step;
			this.origins[stack] = focus === ALL ? at - this.step : at;
			if (frames[this.origins[stack]] === focus)
				this.add(this.root, stack);
		}
	}

	/** @param {number} fn @param {?Box} parent @returns {Box} */
	makeBox(fn, parent) {
		const zeroes = () => this.profile.columns.map(() => 0);

		return {
			fn, parent, depth: parent ? parent.depth + 1 : 0, stacks: [], weights: zeroes(),
			samples: zeroes(), self: 0, children: null,
		};
	}

	/** @param {Box} box @param {number} stack */
	add(box, stack) {
		const { columns } = this.profile;

		box.stacks.push(stack);
		for (let i = 0; i < columns.length; i++) {
			box.weights[i] += columns[i].weights[stack];
			box.samples[i] += columns[i].samples[stack];
		}
		if (this.origins[stack] + this.step * box.depth === this.profile.leafAt(stack))
			box.self += columns[this.column].weights[stack];
	}

	/** @param {Box} box */
	weight(box) {
		return box.weights[this.column];
	}

	/** The widest first. @param {Box} box @returns {Box[]} */
	children(box) {
		if (box.children)
			return box.children;
		const byFunction = new Map();

		for (const stack of box.stacks) {
			const fn = this.profile.frames[this.origins[stack] + this.step * (box.depth + 1)];

			if (fn === ALL)
				continue;
			if (!byFunction.has(fn))
				byFunction.set(fn, this.makeBox(fn, box));
			this.add(byFunction.get(fn), stack);
		}
		box.stacks = [];
		box.children = [...byFunction.values()].filter(child => this.weight(child))
			.sort((a, b) => this.weight(b) - this.weight(a) || a.fn - b.fn);
		return box.children;
	}

	/** As far along the path to another tree's box as this one goes. @param {Box} other */
	follow(other) {
		const path = [];
		let box = this.root;

		for (; other.parent; other = other.parent)
			path.unshift(other.fn);
		for (const fn of path) {
			const next = this.children(box).find(child => child.fn === fn);

			if (!next)
				break;
			box = next;
		}
		return box;
	}
}
