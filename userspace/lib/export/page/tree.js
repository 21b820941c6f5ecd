// SPDX-License-Identifier: LGPL-2.1-or-later
// The boxes of the graph, which are made only where they are looked at.
/* exported Tree */
/* global ALL, Tally */

/**
 * A box is a function that was reached by one path, and has an amount for each side. It stands for
 * its `nodes`, and has the samples of its `origins`; the two differ once a tree is inverted.
 * @typedef {{fn: number, parent: ?Box, depth: number, nodes: number[], origins: number[],
 *            amounts: Amount[], children: ?Box[]}} Box
 */

class Tree {
	/**
	 * With a `focus`, the root is that function, from wherever it was called.
	 * @param {Tally[]} sides one, or two to compare @param {number} side which gives the widths
	 * @param {boolean} inverted @param {number} focus
	 */
	constructor(sides, side, inverted, focus) {
		const { profile } = sides[0], { count, fn, isFirstOfFunction } = profile.nodes;
		const origins = [];

		Object.assign(this, { profile, sides, side, inverted, focus });
		this.fromLeaves = inverted && (focus === ALL || profile.isProcess(focus));
		this.sums = sides.map(tally =>
			this.fromLeaves ? tally.self : inverted ? tally.totals(focus) : tally.total);
		const isInside = this.fromLeaves && this.below(node => fn[node] === focus);
		const before = this.sums[0].samples, after = this.sums[sides.length - 1].samples;

		for (let node = 0; node < count; node++) {
			const isOrigin = isInside ? isInside[node] :
				fn[node] === focus && (inverted || !node || isFirstOfFunction[node]);

			if (isOrigin && (before[node] || after[node]))
				origins.push(node);
		}
		this.root = this.weigh({ fn: focus, parent: null, depth: 0, nodes: origins, origins });
	}

	/** Marks those nodes, and all that they call. @param {function(number): boolean} isTop */
	below(isTop) {
		const { count, parent } = this.profile.nodes, marks = new Uint8Array(count);

		for (let node = 0; node < count; node++)
			marks[node] = marks[parent[node]] || isTop(node) ? 1 : 0;
		return marks;
	}

	/** @param {Box} box */
	weigh(box) {
		box.amounts = this.sums.map(sums => sums.of(box.origins));
		return box;
	}

	/** @param {Box} box */
	weight(box) {
		return box.amounts[this.side].weight;
	}

	/** For each side, what ran in the box's function itself. @param {Box} box */
	selfWeights(box) {
		const isLeaf = !this.inverted || box.depth === (this.fromLeaves ? 1 : 0);

		return this.sides.map(tally => isLeaf ? tally.self.of(box.origins).weight : 0);
	}

	/** The widest first. @param {Box} box @returns {Box[]} */
	children(box) {
		if (box.children)
			return box.children;
		const { parent, fn, child, sibling } = this.profile.nodes, byFunction = new Map();
		const before = this.sums[0].samples, after = this.sums[this.sums.length - 1].samples;
		const add = (node, origin) => {
			if (!node || !(before[origin] || after[origin]))
				return;
			const next = byFunction.get(fn[node]) || byFunction.set(fn[node], {
				fn: fn[node], parent: box, depth: box.depth + 1, nodes: [], origins: [],
			}).get(fn[node]);

			next.nodes.push(node);
			next.origins.push(origin);
		};

		box.nodes.forEach((node, i) => {
			if (this.inverted)
				add(this.fromLeaves && !box.parent ? node : parent[node], box.origins[i]);
			else
				for (let next = child[node]; next; next = sibling[next])
					add(next, next);
		});
		box.children = [...byFunction.values()].filter(next => this.weight(this.weigh(next)))
			.sort((a, b) => this.weight(b) - this.weight(a) || a.fn - b.fn);
		return box.children;
	}

	/** The functions that lead from the root to a box. @param {Box} box */
	pathTo(box) {
		const path = [];

		for (; box.parent; box = box.parent)
			path.push(box.fn);
		return path.reverse();
	}

	/** As far along a path as this tree goes. @param {number[]} path */
	follow(path) {
		let box = this.root;

		for (const fn of path) {
			const next = this.children(box).find(each => each.fn === fn);

			if (!next)
				break;
			box = next;
		}
		return box;
	}

	/**
	 * The weight of the stacks that have a marked function in a box or beneath it.
	 * @param {Box} box @param {boolean[]} marks
	 */
	markedWeight(box, marks) {
		const { count, parent, fn } = this.profile.nodes, { weight } = this.sums[this.side];

		if (box.fn !== ALL && marks[box.fn])
			return this.weight(box);
		if (this.inverted) {
			const hasMark = this.below(node => node && marks[fn[node]]);

			return box.nodes.reduce(
				(sum, node, i) => sum + hasMark[node] * weight[box.origins[i]], 0);
		}
		const marked = new Float64Array(count);

		for (let node = count - 1; node; node--) {
			if (marks[fn[node]])
				marked[node] = weight[node];
			marked[parent[node]] += marked[node];
		}
		return box.nodes.reduce((sum, node) => sum + marked[node], 0);
	}

	/** The states of a box's samples, the heaviest first. @param {Box} box */
	states(box) {
		const { count, parent, fn } = this.profile.nodes, isInside = new Uint8Array(count);

		if (box.states)
			return box.states;
		box.origins.forEach(node => isInside[node] = 1);
		for (let node = 1; node < count && !this.fromLeaves; node++)
			if (!this.inverted || fn[node] !== this.focus)
				isInside[node] |= isInside[parent[node]];
		box.states = Tally.states(box.amounts[this.side],
			this.sides[this.side].waits(node => isInside[node] ? 0 : null).get(0));
		return box.states;
	}
}
