// SPDX-License-Identifier: GPL-2.0-only
// The flame graph, by mouse.

const assert = require("assert").strict;
const { ROW, at, browser, cellsOf, click, open, search, text, tipAt } = require("./user");

module.exports = {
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

	async the_inverted_graph_leads_from_a_function_to_its_callers() {
		await open("awkward");
		await click("#inverted");
		assert.match(await tipAt(1, 0.5), /^read_pages .* 15.00%/);
		assert.match(await tipAt(2, 0.5), /^parse .* 15.00%/);
		await click("td.name", "parse");
		assert.match(await tipAt(0, 0.5), /^parse .* 60.00%.* 5.00% in itself/);
		assert.match(await tipAt(1, 0.99), /^main /);
	},

	async the_deepest_stack_scrolls_and_no_samples_are_explained() {
		await open("empty");
		assert.match(await text("#status"), /no samples/);
		assert.deepEqual(browser.complaints, []);
		await open("deep");
		await browser.call(y => document.getElementById("scroller").scrollTo(0, y), 1000 * ROW);
		assert.match(await tipAt(1, 0.5), /^level_1000 /);
	},

	async recursion_counts_once_and_shows_its_callers() {
		await open("recursion");
		assert.equal((await cellsOf("walk")).Total, "80.00%");
		await click("td.name", "walk");
		assert.match(await tipAt(0, 0.5), /^walk .* 80.00%/);
		await click("#inverted");
		assert.match(await tipAt(0, 0.5), /^walk .* 80.00%.* 60.00% in itself/);
		assert.match(await tipAt(1, 0.1), /^visit .* 50.00%/);
		assert.match(await tipAt(1, 0.9), /^main .* 30.00%/);
	},

	async a_hundred_thousand_stacks_work() {
		await open("wide");
		assert.match(await tipAt(2, 0.5), /^function_1 .* 100,000 samples/);
		assert.equal(await search("_2$"), "Matched 65.54%");
		await click("#inverted");
		assert.match(await tipAt(0, 0.5), /^all .* 100,000 samples/);
		await click("#top-down");
		await browser.click(await at(5, 0.01));
		assert.match(await text("#status"), /^function_8 .* 16,384 samples/);
	},
};
