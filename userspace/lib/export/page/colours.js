// SPDX-License-Identifier: LGPL-2.1-or-later
// A box's colour says where its code is from, or how it has changed.
/* exported Palette */
/* global ALL */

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

/** From 0 to 1, and the same for a name in every profile. @param {string} name */
function scatter(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 16) / 0x10000;
}

class Palette {
	/** @param {Profile} profile @param {boolean} dark */
	constructor(profile, dark) {
		this.profile = profile;
		this.dark = dark;
		this.text = dark ? "#e6e9ee" : "#1b2028";
		this.neutral = dark ? "#2f3744" : "#e1e5eb";
	}

	/** Coloured boxes are light in both themes. @param {string} fill */
	textOn(fill) {
		return fill === this.neutral ? this.text : "#14171c";
	}

	/** @param {number} hue @param {number} saturation @param {number} strength from 0 to 1 */
	shade(hue, saturation, strength) {
		return this.dark ? `hsl(${hue}, ${saturation * 0.8}%, ${76 - 24 * strength}%)` :
			`hsl(${hue}, ${saturation}%, ${88 - 24 * strength}%)`;
	}

	/** @param {string} name @param {number} chance */
	ofKind(name, chance) {
		const kind = KINDS[name];

		return kind ? this.shade(kind.hue + kind.range * chance, kind.saturation,
			0.75 - 0.35 * chance) : this.neutral;
	}

	/** @param {Box} box @param {?boolean[]} marks */
	ofBox(box, marks) {
		if (box.fn === ALL)
			return this.neutral;
		if (marks)
			return marks[box.fn] ? this.shade(MATCH, 80, 0.8) : this.neutral;
		if (!this.profile.diff) {
			const { kind, name } = this.profile.functions[box.fn];

			return this.ofKind(kind, scatter(name));
		}
		const { points, isNoise } = this.profile.change(box.weights);

		return isNoise ? this.neutral : this.shade(points > 0 ? GREW : SHRANK, 85,
			Math.sqrt(Math.min(1, Math.abs(points) / FULL_POINTS)));
	}

	/** Pairs of a meaning and its colour. */
	legend() {
		const kinds = new Set(this.profile.functions.map(({ kind }) => kind));

		if (this.profile.diff)
			return [["Grew", this.shade(GREW, 85, 0.7)], ["Shrank", this.shade(SHRANK, 85, 0.7)],
				["Noise", this.neutral]];
		return Object.keys(KINDS).filter(kind => kinds.has(kind))
			.map(kind => [KINDS[kind].title, this.ofKind(kind, 0.5)]);
	}
}
