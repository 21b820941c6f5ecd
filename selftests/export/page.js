#!/usr/bin/env node
// SPDX-License-Identifier: GPL-2.0-only
// The pages of 'export -f html' and 'diff', used in Chromium with a mouse and keys.

const assert = require("assert").strict;
const { execFileSync } = require("child_process");
const fs = require("fs");
const { tmpdir } = require("os");
const { Chromium } = require("./chromium");

const HOSTILE = "</script><img src=x onerror=alert(1)>";
const ROW = 19;
const PATIENCE_MS = 300000;

const browser = new Chromium();
const folder = fs.mkdtempSync(`${tmpdir()}/ev5prof-pages.`);
const profile = name => `${process.env.PROFILES}/${name}.data`;

/** @param {...string} words */
function ev5prof(...words) {
	return execFileSync("ev5prof", words, { stdio: "pipe" });
}

/** @param {string} name @param {Object=} screen */
function open(name, screen) {
	ev5prof("export", "-f", "html", "-i", profile(name), "-o", `${folder}/${name}.html`);
	return browser.open(`${folder}/${name}.html`, screen);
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
async function click(selector, words = "") {
	await browser.click(await browser.call((all, wanted) => {
		const found = [...document.querySelectorAll(all)].find(
			each => each.textContent.includes(wanted));

		found.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = found.getBoundingClientRect();

		return { x: x + width / 2, y: y + height / 2 };
	}, selector, words));
}

/** A place in the graph. @param {number} row @param {number} part of its width */
function at(row, part) {
	return browser.call((down, across) => {
		const { x, y, width } = document.getElementById("graph").getBoundingClientRect();

		return { x: x + across * width, y: y + down };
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

/** @param {string} query */
async function search(query) {
	await browser.call(() => document.getElementById("search").blur());
	await browser.press("/");
	await browser.send("Input.insertText", { text: query });
	return text("#matched");
}

/** Tells what it cost the page's thread. @param {string} what @param {Function} action */
async function timed(what, action) {
	const seconds = async () => (await browser.send("Performance.getMetrics")).metrics.find(
		({ name }) => name === "ThreadTime").value;
	const before = await seconds();

	await action();
	console.log(`# ${what}: ${Math.round(1000 * (await seconds() - before))} ms`);
}

const TESTS = {
	async the_table_and_the_header_are_the_reports() {
		const report = JSON.parse(ev5prof("report", "--json", "-i", profile("crowd")));

		await open("crowd");
		const rows = (await texts("td.name")).slice(0, 5).map(
			name => report.rows.find(row => row.symbol === name));

		assert.deepEqual(rows.map(row => row.samples),
			report.rows.slice(0, 5).map(row => row.samples));
		for (const [field, wanted] of [
			["object", row => row.object], ["self", row => `${row.percent.toFixed(2)}%`],
			["margin", row => row.margin.toFixed(2)],
			["total", row => `${row.total_percent.toFixed(2)}%`],
		])
			assert.deepEqual((await texts(`td.${field}`)).slice(0, 5), rows.map(wanted));
		assert.ok((await texts("dd")).includes(report.samples.toLocaleString("en-US")));
	},

	async cpu_time_is_the_kernels_count_and_not_that_of_the_samples() {
		await open("awkward");
		assert.match(await text("#figures div"), /CPU time7(\.0*)? s[\d.]+ m?s sampled/);
		await open("north");
		assert.match(await text("#figures div"), /Sampled time/);
		assert.doesNotMatch(await text("#figures div"), /CPU time/);
	},

	async hostile_names_stay_text_and_losses_show() {
		await open("awkward");
		assert.equal((await texts("td.name"))[0], HOSTILE);
		assert.ok((await tipAt(4, 0.1)).startsWith(`${HOSTILE} | app | 40.00%`));
		assert.equal(await text("h1"), "app <!--<script>");
		assert.match(await text("#notes li"), /<img src=note.*7 \(0.7%\) samples were lost/);
		assert.match(await text("#figures div"), /Lost7/);
		assert.deepEqual(await texts("img, #origin *"), []);
	},

	async a_click_zooms_and_an_ancestor_or_escape_returns() {
		await open("awkward");
		assert.match(await tipAt(3, 0.1), /^parse /);
		await browser.click(await at(3, 0.8));
		assert.match(await text("#status"), /^draw .* 30.00%/);
		assert.match(await tipAt(3, 0.1), /^draw /);
		assert.match(await tipAt(4, 0.39), /^write_pages .* 12.00%/);
		assert.match(await tipAt(4, 0.41), /^shade /);
		await browser.click(await at(2, 0.5));
		assert.match(await tipAt(3, 0.65), /^parse /);
		await browser.press("Escape");
		assert.match(await tipAt(3, 0.65), /^draw /);
	},

	async keys_move_and_zoom() {
		await open("awkward");
		await browser.call(() => document.getElementById("graph").focus());
		for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"])
			await browser.press(key);
		assert.match(await tipAt(3, 0.1), /^draw /);
	},

	async search_marks_boxes_filters_rows_and_counts_a_stack_once() {
		await open("awkward");
		const plain = await colourAt(3, 0.3);

		assert.equal(await search("_pages"), "Matched 27.00%");
		assert.deepEqual(await texts("td.name"), ["read_pages", "write_pages"]);
		assert.equal(await search("^(parse|read_pages)$"), "Matched 60.00%");
		assert.notDeepEqual(await colourAt(3, 0.3), plain);
		assert.notDeepEqual(await colourAt(3, 0.3), await colourAt(3, 0.8));
		assert.equal(await search("alert("), "Matched 40.00%");
		assert.equal(await search("nothing"), "Matched 0.00%");
	},

	async the_inverted_graph_leads_from_a_function_to_its_callers() {
		await open("awkward");
		await click("#inverted");
		assert.match(await tipAt(1, 0.5), /^read_pages .* 15.00%/);
		assert.match(await tipAt(2, 0.5), /^parse .* 15.00%/);
		await click("td.name", "parse");
		assert.match(await tipAt(0, 0.5), /^parse .* 60.00%.* 5.00% in itself/);
		assert.match(await tipAt(1, 0.99), /^main /);
	},

	async the_table_sorts_both_ways() {
		await open("awkward");
		await click("th button", "Total");
		assert.deepEqual((await texts("td.name")).slice(0, 2), ["main", "parse"]);
		await click("th button", "Total");
		assert.equal((await texts("td.name"))[0], "[trace]+0x1010");
	},

	async the_source_can_be_switched_and_a_synthetic_one_says_so() {
		await open("awkward");
		await click("#sources button", "loads (synthetic)");
		assert.match(await tipAt(3, 0.1), /^draw .* 75.00%.* 7,680 events, 30 samples/);
		assert.deepEqual(await texts("td.name"), ["draw", "parse", "main"]);
	},

	async the_theme_follows_the_system_and_its_button() {
		const lightness = () => browser.call(
			() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));

		await open("awkward", { scheme: "dark" });
		assert.ok(await lightness() < 50 && (await colourAt(0, 0.5))[0] < 80);
		await click("#theme");
		assert.ok(await lightness() > 200 && (await colourAt(0, 0.5))[0] > 200);
	},

	async a_comparison_is_red_where_it_grew_and_blue_where_it_shrank() {
		ev5prof("diff", profile("first"), profile("slower"), "-o", `${folder}/diff.html`);
		await browser.open(`${folder}/diff.html`);
		assert.match(await text("tbody tr:first-child td"), /^grew .* thirty \| slowed$/);
		const [change, margin] = (await texts("tbody tr:first-child td")).slice(3);

		await click("#inverted");
		assert.match(await tipAt(1, 0.5), /^thirty /);
		assert.ok((await tipAt(1, 0.5)).endsWith(`${change} \u00b1 ${margin} points`));
		const [grew, stayed] = [await colourAt(1, 0.5), await colourAt(1, 0.2)];

		assert.ok(grew[0] > grew[2] + 50 && Math.abs(stayed[2] - stayed[0]) < 30);
		ev5prof("diff", profile("slower"), profile("first"), "-o", `${folder}/back.html`);
		await browser.open(`${folder}/back.html`);
		await click("#inverted");
		assert.match(await tipAt(1, 0.55), /^thirty /);
		const shrank = await colourAt(1, 0.55);

		assert.ok(shrank[2] > shrank[0] + 30);
	},

	async the_deepest_stack_scrolls_and_no_samples_are_explained() {
		await open("empty");
		assert.match(await text("#status"), /no samples/);
		assert.deepEqual(browser.complaints, []);
		await open("deep");
		await browser.call(y => document.getElementById("scroller").scrollTo(0, y), 1000 * ROW);
		assert.match(await tipAt(1, 0.5), /^level_1000 /);
	},

	async margins_are_those_of_the_shared_table() {
		const file = fs.readFileSync(`${__dirname}/../data/margins.tsv`, "utf8");
		const table = file.match(/^[0-9].*/gm);

		await open("plain");
		assert.ok(table.length);
		for (const [samples, some, wanted] of table.map(line => line.split("\t").map(Number)))
			/* global Profile */
			assert.equal(await browser.call((all, weight) => Profile.prototype.margin.call({
				columns: [{ effectiveSamples: all }], percent: () => 100 * weight / all,
			}, 0, weight).toFixed(4), samples, some), wanted.toFixed(4));
	},

	async a_hundred_thousand_stacks_work() {
		await browser.send("Performance.enable", { timeDomain: "threadTicks" });
		await timed("load", () => open("wide"));
		assert.match(await tipAt(2, 0.5), /^function_1 .* 100,000 samples/);
		await timed("zoom", async () => browser.click(await at(5, 0.01)));
		assert.match(await text("#status"), /^function_8 .* 16,384 samples/);
		await timed("search", async () => assert.equal(await search("_2$"), "Matched 65.54%"));
		await timed("invert", () => click("#inverted"));
		assert.match(await tipAt(0, 0.5), /^all .* 100,000 samples/);
	},
};

/** Every test also finds the console silent, and the page the only thing that was asked for. */
async function main() {
	const names = Object.keys(TESTS);

	console.log(`TAP version 13\n1..${names.length}`);
	await browser.attach();
	for (const [i, name] of names.entries()) {
		try {
			await TESTS[name]();
			assert.deepEqual(browser.complaints, []);
			assert.deepEqual(browser.requests, [browser.url]);
			console.log(`ok ${i + 1} ${name}`);
		} catch (error) {
			console.log(`${error.stack.replace(/^/gm, "# ")}\nnot ok ${i + 1} ${name}`);
			process.exitCode = 1;
		}
	}
	await browser.close();
}

process.on("exit", () => {
	browser.child.kill();
	fs.rmSync(folder, { recursive: true });
});
setTimeout(() => assert.fail("Chromium does not answer"), PATIENCE_MS).unref();
main();
