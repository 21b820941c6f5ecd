// SPDX-License-Identifier: GPL-2.0-only
// The header and the table say what the report says.

const assert = require("assert").strict;
const fs = require("fs");
const { browser, click, ev5prof, open, profile, text, texts, tipAt } = require("./user");

const HOSTILE = "</script><img src=x onerror=alert(1)>";

module.exports = {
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

	async margins_are_those_of_the_shared_table() {
		const file = fs.readFileSync(`${__dirname}/../../data/margins.tsv`, "utf8");
		const table = file.match(/^[0-9].*/gm);

		await open("plain");
		assert.ok(table.length);
		for (const [samples, some, wanted] of table.map(line => line.split("\t").map(Number)))
			/* global wilsonMargin */
			assert.equal(await browser.call((n, p) => wilsonMargin(n, p).toFixed(4),
				samples, some / samples), wanted.toFixed(4));
	},
};
