// SPDX-License-Identifier: GPL-2.0-only
// stopwatch.js PAGE ROUNDS: for bench/page, the time from each action to the frame that answers it.

const assert = require("assert").strict;
const { browser, onTimeline, text } = require("./page/user");

const OPEN_MS = 3000;
const ANSWER_MS = 200;
const PATIENCE_MS = 900000;

const [page, rounds] = process.argv.slice(2);
const times = new Map();

/** The CPU time of the page's thread, which a busy machine disturbs least. */
async function threadTime() {
	const { metrics } = await browser.send("Performance.getMetrics");

	return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
}

/** @param {number[]} values */
function median(values) {
	return Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
}

/** @param {string} what @param {number} limit @param {Function} action */
async function time(what, limit, action) {
	const used = await threadTime(), start = performance.now();

	await action();
	await browser.call(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));
	if (!times.has(what))
		times.set(what, { limit, all: [], own: [] });
	times.get(what).all.push(performance.now() - start);
	times.get(what).own.push(await threadTime() - used);
}

/** From the release. @param {string} what @param {Object[]} ends @param {RegExp} answer */
async function timeDrag(what, [from, to], answer) {
	await browser.mouse("mousePressed", from);
	await browser.mouse("mouseMoved", to);
	await time(what, ANSWER_MS, () => browser.mouse("mouseReleased", to));
	assert.match(await text("#moment"), answer);
}

async function round() {
	await browser.load("Page.navigate", { url: "about:blank" });
	await time("open", OPEN_MS, () => browser.open(page));
	await timeDrag("select 90% of all threads",
		[await onTimeline(-1, 0.05), await onTimeline(-1, 0.95)], /all threads .* [89]\d\d,/);
	await timeDrag("select 10% of two threads",
		[await onTimeline(0, 0.4), await onTimeline(1, 0.5)], /2 threads .* samples/);
	await time("clear it, by a key", ANSWER_MS, () => browser.press("Escape"));
	assert.match(await text("#moment"), /^Drag/);
	assert.deepEqual(browser.complaints, []);
}

async function main() {
	await browser.attach();
	await browser.send("Performance.enable", { timeDomain: "threadTicks" });
	for (let i = 0; i < rounds; i++)
		await round();
	await browser.close();
	for (const [what, { limit, all, own }] of times)
		console.log(`${what.padEnd(28)} ${String(median(all)).padStart(6)} ms, ` +
			`from ${Math.round(all[0])} to ${Math.round(Math.max(...all))}, ` +
			`with ${median(own)} of CPU; at most ${limit}: ` +
			(median(all) <= limit ? "met" : "MISSED"));
}

setTimeout(() => assert.fail("Chromium does not answer"), PATIENCE_MS).unref();
main();
