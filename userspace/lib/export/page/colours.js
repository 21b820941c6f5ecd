// SPDX-License-Identifier: LGPL-2.1-or-later
// A box's colour says where its code is from, or how it has changed. A pattern says that it waited.
/* exported Palette, preparePen, writeLabel */
/* global ALL, RUNNING, hashOf, judge */

/** A hue, how far a function's name may turn it, and a saturation. */
const KINDS = {
	program: { title: "Program", hue: 12, range: 18, saturation: 92 },
	library: { title: "Library", hue: 40, range: 9, saturation: 86 },
	kernel: { title: "Kernel", hue: 198, range: 14, saturation: 68 },
	jit: { title: "Generated code", hue: 125, range: 30, saturation: 48 },
	unknown: { title: "Unknown", hue: 220, range: 0, saturation: 4 },
};
const GREW = 4, SHRANK = 212, MATCH = 290;
/** A change of this many points gets the full colour. */
const FULL_POINTS = 10;
const TILE = 6;
const ASLEEP = 2;
/** For each waiting state, which pixels of a tile are inked. */
const TEXTURES = [
	null,
	(x, y) => x % 3 === 0 && y % 3 === 0,
	(x, y) => (x + y) % TILE === 0,
	(x, y) => (x + y) % TILE === 0 || x === y,
	(x, y) => y % 3 === 0,
];

/**
 * Clears a canvas, and gives it the screen's pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
function preparePen(canvas, width, height) {
	const pen = canvas.getContext("2d");

	canvas.style.height = `${height}px`;
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = getComputedStyle(canvas).font;
	pen.textBaseline = "middle";
	pen.letter = pen.measureText("m").width;
	return pen;
}

/**
 * Writes as much of a text as fits, if that says anything.
 * @param {CanvasRenderingContext2D} pen @param {string} text
 * @param {{x: number, y: number, width: number, colour: string, ground: ?string}} place
 */
function writeLabel(pen, text, { x, y, width, colour, ground }) {
	const room = Math.floor(width / pen.letter);
	const shown = text.length <= room ? text : room > 3 && `${text.slice(0, room - 1)}\u2026`;

	if (!shown)
		return;
	if (ground) {
		pen.fillStyle = ground;
		pen.fillRect(x - 2, y - 7, Math.min(width, pen.measureText(shown).width) + 4, 13);
	}
	pen.fillStyle = colour;
	pen.fillText(shown, x, y, width);
}

/** @typedef {{fill: string, text: string, outline: ?string}} Paint */

class Palette {
	/** Takes the style sheet's colours as they are now. @param {Profile} profile */
	constructor(profile) {
		const style = getComputedStyle(document.documentElement);

		this.profile = profile;
		this.dark = style.colorScheme === "dark";
		for (const name of ["text", "muted", "card", "rule", "hover", "neutral", "accent", "match",
			"running", "waiting", "rare", "ink", "selected", "veil"])
			this[name] = style.getPropertyValue(`--${name}`).trim();
		this.tiles = new Map();
	}

	/** @param {number} state @param {string} ink @returns {HTMLCanvasElement} */
	tile(state, ink) {
		const key = `${state} ${ink}`, isInked = TEXTURES[state] || TEXTURES[ASLEEP];

		if (!this.tiles.has(key)) {
			const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");

			canvas.width = canvas.height = TILE;
			pen.fillStyle = ink;
			for (let i = 0; i < TILE * TILE; i++)
				if (isInked(i % TILE, Math.floor(i / TILE)))
					pen.fillRect(i % TILE, Math.floor(i / TILE), 1, 1);
			this.tiles.set(key, canvas);
		}
		return this.tiles.get(key);
	}

	/** @param {CanvasRenderingContext2D} pen @param {string} ink @param {number} state */
	texture(pen, ink, state = ASLEEP) {
		const tile = this.tile(state, ink);

		tile.pattern = tile.pattern || pen.createPattern(tile, "repeat");
		return tile.pattern;
	}

	/**
	 * Coloured boxes are light in both themes, but for those that are `dimmed`.
	 * @param {number} hue @param {number} saturation @param {number} strength from 0 to 1
	 * @param {boolean} dimmed @returns {Paint}
	 */
	shade(hue, saturation, strength, dimmed = false) {
		const lightness = dimmed ? this.dark ? 25 : 89 : this.dark ? 78 - 19 * strength :
			88 - 22 * strength;
		const part = this.dark ? dimmed ? 0.45 : 0.8 : 1;

		return {
			fill: `hsl(${hue}, ${saturation * part}%, ${lightness}%)`,
			text: dimmed ? this.text : "#14171c",
		};
	}

	/** @returns {Paint} */
	plain() {
		return { fill: this.neutral, text: this.text };
	}

	/** @param {string} name @param {number} chance @param {boolean} dimmed */
	ofKind(name, chance, dimmed) {
		const kind = KINDS[name];

		return kind ? this.shade(kind.hue + kind.range * chance, kind.saturation,
			0.8 - 0.35 * chance, dimmed) : this.plain();
	}

	/** @param {Box} box @param {boolean} dimmed */
	ofChange(box, dimmed) {
		const { points, verdict } = judge(this.profile, box.amounts.map(({ weight }) => weight));

		return !["grew", "shrank"].includes(verdict) ? this.plain() :
			this.shade(points > 0 ? GREW : SHRANK, 85,
				Math.sqrt(Math.min(1, Math.abs(points) / FULL_POINTS)), dimmed);
	}

	/**
	 * In a comparison the colours are the point, so there a search only outlines.
	 * @param {Box} box @param {?boolean[]} marks @param {boolean} dimmed @returns {Paint}
	 */
	ofBox(box, marks, dimmed) {
		if (box.fn === ALL)
			return this.plain();
		const { kind, name } = this.profile.functions[box.fn], isMarked = marks && marks[box.fn];

		if (this.profile.diff)
			return { ...this.ofChange(box, dimmed), outline: isMarked && this.match };
		if (marks)
			return isMarked ? this.shade(MATCH, 80, 0.8, dimmed) : this.plain();
		return this.ofKind(kind, hashOf(name) / 2 ** 32, dimmed);
	}

	/** As a style sheet's background. @param {number} state @param {string} ground */
	ofState(state, ground = this.waiting) {
		return state === RUNNING ? this.running :
			`url(${this.tile(state, this.ink).toDataURL()}) ${ground}`;
	}

	/** Pairs of a meaning and its background. @param {string} judged what a comparison judges */
	legend(judged) {
		const { functions, diff, isWall } = this.profile;
		const kinds = new Set(functions.map(({ kind }) => kind));
		const colours = diff ? [
			[`${judged} grew`, this.shade(GREW, 85, 0.7).fill],
			[`${judged} shrank`, this.shade(SHRANK, 85, 0.7).fill],
			["Noise or diluted", this.neutral],
		] : Object.keys(KINDS).filter(kind => kinds.has(kind))
			.map(kind => [KINDS[kind].title, this.ofKind(kind, 0.5, false).fill]);

		return isWall ? [...colours, ["Waiting", this.ofState(ASLEEP, this.card)]] : colours;
	}
}
