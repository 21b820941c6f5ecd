// SPDX-License-Identifier: LGPL-2.1-or-later
// Numbers in words, and elements whose content is only ever text.
/* exported byId, element, countText, percentText, signedText, durationText, weightText */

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
	return count.toLocaleString("en-US");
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
