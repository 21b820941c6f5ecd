// SPDX-License-Identifier: GPL-2.0-only
// What a user does with a page, and sees of it.

const assert = require("assert").strict;
const { execFileSync } = require("child_process");
const fs = require("fs");
const { tmpdir } = require("os");
const { Chromium } = require("../chromium");

const ROW = 19;
const MOST_TABS = 40;
const PATIENCE_MS = 30000;

const browser = new Chromium();
const pages = new Map();
const folder = fs.mkdtempSync(`${tmpdir()}/ev5prof-pages.`);
const profile = name => `${process.env.PROFILES}/${name}.data`;

/** @param {...string} words */
function ev5prof(...words) {
	return execFileSync("ev5prof", words, { stdio: "pipe" });
}

/** Each page is made once. @param {string[]} command @param {Object=} screen */
function openPage(command, screen) {
	const key = String(command);

	if (!pages.has(key)) {
		ev5prof(...command, "-o", `${folder}/${pages.size}.html`);
		pages.set(key, `${folder}/${pages.size}.html`);
	}
	return browser.open(pages.get(key), screen);
}

/** @param {string} name @param {Object=} screen */
function open(name, screen) {
	return openPage(["export", "-i", profile(name)], screen);
}

/** @param {string} before @param {string} after @param {Object=} screen */
function openDiff(before, after, screen) {
	return openPage(["diff", profile(before), profile(after)], screen);
}

/** @param {string} selector @returns {Promise<string[]>} */
function texts(selector) {
	return browser.call(all => [...document.querySelectorAll(all)].map(each => each.textContent),
		selector);
}

/** @param {string} selector */
async function text(selector) {
	return (await texts(selector)).join(" | ");
}

/** The first that has these words. @param {string} selector @param {string} words */
async function click(selector, words = "", clicks = 1) {
	await browser.click(await browser.call((all, wanted) => {
		const found = [...document.querySelectorAll(all)].find(
			each => each.textContent.includes(wanted));

		found.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = found.getBoundingClientRect();

		return { x: x + width / 2, y: y + height / 2 };
	}, selector, words), clicks);
}

/** A place in the graph. @param {number} row @param {number} part of its width */
function at(row, part) {
	return browser.call((down, across) => {
		document.getElementById("scroller").scrollIntoView({ block: "nearest" });
		const { x, y, width } = document.getElementById("graph").getBoundingClientRect();

		/* A scroll is told with the next frame, and hides the tooltip. */
		return new Promise(done => requestAnimationFrame(
			() => done({ x: x + across * width, y: y + down })));
	}, (row + 0.5) * ROW, part);
}

/** @param {number} row @param {number} part */
async function tipAt(row, part) {
	await browser.hover(await at(row, part));
	return text("#tip:not([hidden]) > *");
}

/** Red, green and blue, above the text. @param {number} row @param {number} part */
function colourAt(row, part) {
	return browser.call((y, across) => {
		const canvas = document.getElementById("graph"), copy = document.createElement("canvas");
		const pen = copy.getContext("2d");

		pen.drawImage(canvas, -Math.round(across * canvas.width), -y);
		return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
	}, row * ROW + 2, part);
}

/** Waits for a function in the page to give a true value. @param {Function} code */
async function until(code, ...values) {
	for (const deadline = Date.now() + PATIENCE_MS; !await browser.call(code, ...values);) {
		assert.ok(Date.now() < deadline, `never true: ${code}`);
		await new Promise(done => setTimeout(done, 10));
	}
}

/** Types over what the search box has. @param {string} query */
async function startSearch(query) {
	await browser.call(() => document.getElementById("search").blur());
	await browser.press("/");
	await browser.send("Input.insertText", { text: query });
}

/** @param {string} query */
async function search(query) {
	await startSearch(query);
	await until(() => document.querySelector("#matched[aria-busy=false]") !== null);
	return text("#matched");
}

/** The id of what has the focus, or its function, or else its text. */
function focused() {
	return browser.call(() => {
		const active = document.activeElement;

		return active === document.body ? "nothing" :
			active.id || (active.querySelector("td.name") || active).textContent;
	});
}

/** @param {string} wanted as focused() gives it @param {string} key */
async function tabTo(wanted, key = "Tab") {
	for (let tabs = 0; await focused() !== wanted; tabs++) {
		assert.ok(tabs < MOST_TABS, `${key} does not reach ${wanted}`);
		await browser.press(key);
	}
}

/** The table's cells for a function, by their titles. @param {string} name */
function cellsOf(name) {
	return browser.call(wanted => Object.fromEntries([...[...document.querySelectorAll("td.name")]
		.find(cell => cell.textContent === wanted).parentNode.children]
		.map(cell => [cell.dataset.title, cell.textContent])), name);
}

/**
 * A place on the timeline.
 * @param {number} row -1 for that of all threads @param {number} part of the time; -1 for the name
 */
function onTimeline(row, part) {
	return browser.call((down, across) => {
		const { x, y, width } = document.getElementById("timeline").getBoundingClientRect();
		const left = Math.min(196, Math.round(width / 3));

		return { x: x + (across < 0 ? 40 : left + across * (width - left)), y: y + down };
	}, 54 + 24 * row, part);
}

/** Red, green and blue of a canvas's pixels, from a place in the window to the right. */
function pixels(id, place, count) {
	return browser.call((wanted, { x, y }, width) => {
		const canvas = document.getElementById(wanted), copy = document.createElement("canvas");
		const { left, top } = canvas.getBoundingClientRect(), pen = copy.getContext("2d");

		pen.drawImage(canvas, Math.round(left - x), Math.round(top - y));
		const { data } = pen.getImageData(0, 0, width, 1);

		return Array.from({ length: width }, (_, i) => [...data.slice(4 * i, 4 * i + 3)]);
	}, id, place, count);
}

process.on("exit", () => {
	browser.child.kill();
	fs.rmSync(folder, { recursive: true });
});

module.exports = {
	ROW, at, browser, cellsOf, click, colourAt, ev5prof, focused, onTimeline, open, openDiff,
	openPage, pixels, profile, search, startSearch, tabTo, text, texts, tipAt, until,
};
