// SPDX-License-Identifier: LGPL-2.1-or-later
// Numbers in words, and elements whose content is only ever text.
/* exported byId, element, countText, percentText, signedText, durationText, weightText,
   pluralText, momentText, clamp, hashOf */

const COUNTS = new Intl.NumberFormat("en-US");

/** @param {string} id */
function byId(id) {
	return document.getElementById(id);
}

/** @param {string} tag @param {string} className @param {...(string|Node)} content */
function element(tag, className, ...content) {
	const made = document.createElement(tag);

	made.className = className;
	made.append(...content);
	return made;
}

/** @param {number} count */
function countText(count) {
	return COUNTS.format(count);
}

/** @param {number} percent */
function percentText(percent) {
	return `${percent.toFixed(2)}%`;
}

/** @param {number} value @param {number} digits */
function signedText(value, digits) {
	return `${value < 0 ? "\u2212" : "+"}${Math.abs(value).toFixed(digits)}`;
}

/** @param {number} ns */
function durationText(ns) {
	const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
	const [size, unit] = units.find(([least]) => ns >= least) || [1, "ns"];

	return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

/** @param {{isTime: boolean}} column @param {number} weight */
function weightText(column, weight) {
	return column.isTime ? durationText(weight) : `${countText(weight)} events`;
}

/** @param {number} count @param {string} noun */
function pluralText(count, noun) {
	return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * In seconds, with the digits that tell moments `step` apart.
 * @param {number} ns @param {number} step
 */
function momentText(ns, step) {
	return `${(ns / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(step) - 1e-6), 0, 9))} s`;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}

/** The same for a text in every profile. @param {string} text */
function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++) {
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
		hash ^= hash >>> 15;
	}
	return hash >>> 0;
}
