// SPDX-License-Identifier: LGPL-2.1-or-later
// The flame graph. Only boxes that are a pixel wide are laid out, and only rows in view are drawn.
/* exported Graph */
/* global byId, preparePen, writeLabel */

const ROW = 19;
const LEAST_ROWS = 5;
const LEAST_WIDTH = 1;
const PADDING = 4;

/** @typedef {{box: Box, x: number, width: number}} Cell */

class Graph {
	/** @param {{zoom: function(Box), point: function(?Box, ?MouseEvent)}} listener */
	constructor(listener) {
		this.listener = listener;
		this.height = 0;
		this.canvas = byId("graph");
		this.scroller = byId("scroller");
		this.canvas.onmousemove = event => this.point(this.cellUnder(event), event);
		this.canvas.onmouseleave = () => this.point(null, null);
		this.canvas.onclick = event => this.zoomTo(this.cellUnder(event));
		this.canvas.onkeydown = event => this.press(event);
		this.scroller.onscroll = () => this.draw();
	}

	/** @param {{tree: Tree, zoom: Box, palette: Palette, marks: ?boolean[]}} scene */
	show(scene) {
		const moved = !this.scene || this.scene.zoom !== scene.zoom;

		this.scene = scene;
		/* If the graph shrank, the table would jump from under the pointer. */
		byId("extent").style.minHeight = `${this.height}px`;
		this.layOut();
		/* A scroll bar may have come or gone. */
		if (this.width !== this.scroller.clientWidth)
			this.layOut();
		if (moved)
			this.reveal(scene.zoom.depth);
		this.pointed = null;
		this.draw();
	}

	layOut() {
		const { tree, zoom } = this.scene;

		this.width = this.scroller.clientWidth;
		const scale = this.width / tree.weight(zoom);

		/** @type {Cell[][]} */
		this.rows = [];
		/* For each row, the stretches of boxes that are too narrow to draw. */
		this.crumbs = [];
		for (let box = zoom; box; box = box.parent)
			this.rows[box.depth] = [{ box, x: 0, width: this.width }];
		for (let depth = zoom.depth; this.rows[depth].length; depth++) {
			this.rows.push([]);
			this.crumbs[depth + 1] = [];
			for (const cell of this.rows[depth])
				this.placeChildren(cell, scale);
		}
		byId("extent").style.height = `${Math.max(this.rows.length, LEAST_ROWS) * ROW}px`;
	}

	/** @param {Cell} parent @param {number} scale */
	placeChildren(parent, scale) {
		const { tree } = this.scene;
		const depth = parent.box.depth + 1;
		let x = parent.x, rest = 0;

		for (const box of tree.children(parent.box)) {
			const width = tree.weight(box) * scale;

			if (width < LEAST_WIDTH) {
				rest += width;
				continue;
			}
			this.rows[depth].push({ box, x, width });
			x += width;
		}
		if (rest >= LEAST_WIDTH)
			this.crumbs[depth].push({ x, width: rest });
	}

	/** Scrolls so that a row, and a few below it, are in view. @param {number} depth */
	reveal(depth) {
		const { scrollTop, clientHeight } = this.scroller;

		if (depth * ROW < scrollTop || (depth + LEAST_ROWS) * ROW > scrollTop + clientHeight)
			this.scroller.scrollTop = (depth - 2) * ROW;
	}

	draw() {
		const { scrollTop, clientHeight } = this.scroller;
		const pen = preparePen(this.canvas, this.width, clientHeight);
		const end = Math.min(this.rows.length, (scrollTop + clientHeight) / ROW);

		this.height = clientHeight;
		pen.translate(0, -scrollTop);
		for (let depth = Math.floor(scrollTop / ROW); depth < end; depth++) {
			this.rows[depth].forEach(cell => this.drawCell(pen, cell));
			pen.fillStyle = this.scene.palette.neutral;
			for (const { x, width } of this.crumbs[depth] || [])
				pen.fillRect(x, depth * ROW, width, ROW / 4);
		}
	}

	/**
	 * The part that waited is hatched, from the right.
	 * @param {CanvasRenderingContext2D} pen @param {Cell} cell
	 */
	drawCell(pen, cell) {
		const { palette, marks, tree, zoom } = this.scene;
		const { box } = cell, { weight, waiting } = box.amounts[tree.side];
		const x = Math.round(cell.x), y = box.depth * ROW;
		const width = Math.max(Math.round(cell.x + cell.width) - x - 1, LEAST_WIDTH / 2);
		const { fill, text, outline } = palette.ofBox(box, marks, box.depth < zoom.depth);
		const hatched = waiting && width * waiting / weight;

		pen.fillStyle = fill;
		pen.fillRect(x, y, width, ROW - 1);
		if (hatched) {
			pen.fillStyle = palette.texture(pen, `${text}55`);
			pen.fillRect(x + width - hatched, y, hatched, ROW - 1);
		}
		writeLabel(pen, tree.profile.nameOf(box.fn), {
			x: x + PADDING, y: y + ROW / 2, width: width - 2 * PADDING, colour: text,
			ground: hatched && fill,
		});
		if (!outline && cell !== this.pointed)
			return;
		pen.strokeStyle = cell === this.pointed ? palette.text : outline;
		pen.lineWidth = 2;
		pen.strokeRect(x + 1, y + 1, Math.max(0, width - 2), ROW - 3);
	}

	/** @param {number} depth @param {number} x @returns {Cell|undefined} */
	cellAt(depth, x) {
		return (this.rows[depth] || []).find(cell => x >= cell.x && x < cell.x + cell.width);
	}

	/** @param {MouseEvent} event */
	cellUnder(event) {
		const depth = Math.floor((event.offsetY + this.scroller.scrollTop) / ROW);

		return this.cellAt(depth, event.offsetX);
	}

	/** @param {?Cell} cell @param {?MouseEvent} event */
	point(cell, event) {
		const changed = cell !== this.pointed;

		this.pointed = cell;
		this.canvas.style.cursor = cell ? "pointer" : "";
		this.listener.point(cell && cell.box, event);
		if (changed)
			this.draw();
	}

	/** @param {?Cell} cell */
	zoomTo(cell) {
		if (cell)
			this.listener.zoom(cell.box);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const from = this.pointed || this.rows[this.scene.zoom.depth][0];
		const { depth } = from.box, row = this.rows[depth];
		const moves = {
			ArrowUp: this.cellAt(depth - 1, from.x + from.width / 2),
			ArrowDown: (this.rows[depth + 1] || []).find(cell => cell.box.parent === from.box),
			ArrowLeft: row[row.indexOf(from) - 1],
			ArrowRight: row[row.indexOf(from) + 1],
		};

		if (event.altKey || !(event.key in moves || ["Enter", " "].includes(event.key)))
			return;
		event.preventDefault();
		if (!(event.key in moves))
			return this.zoomTo(from);
		this.point(moves[event.key] || from, null);
		this.reveal(this.pointed.box.depth);
	}
}
