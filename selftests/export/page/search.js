// SPDX-License-Identifier: GPL-2.0-only
// What a query matches, and what is said of it.

const assert = require("assert").strict;
const {
	at, browser, click, colourAt, open, openDiff, search, startSearch, text, texts, until,
} = require("./user");

module.exports = {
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

	async matched_leaves_out_the_process_and_follows_the_zoom() {
		await open("awkward");
		assert.equal(await search("app"), "Matched 0.00%");
		assert.equal(await search("^ap+$"), "Matched 0.00%");
		await search("_pages");
		await browser.click(await at(3, 0.8));
		assert.equal(await text("#matched"), "Matched 40.00% of the zoom");
		await click("#reset");
		await click("#inverted");
		assert.equal(await search("parse"), "Matched 60.00%");
		await browser.click(await at(1, 0.5));
		assert.equal(await text("#matched"), "Matched 100.00% of the zoom");
		assert.equal(await search("draw"), "Matched 0.00% of the zoom");
	},

	async names_with_signs_are_text() {
		await open("awkward");
		assert.equal(await search("[kernel]"), "Matched 27.00%");
		assert.deepEqual(await texts("td.name"), ["read_pages", "write_pages"]);
		assert.equal(await search(" [cut] "), "Matched 6.00%");
		assert.equal(await search("[trace]+0x1010"), "Matched 1.50%");
		assert.equal(await search("[vdso]"), "Matched 0.00%");
		assert.equal(await search("[dt]_pages"), "Matched 15.00%");
	},

	async a_bad_expression_says_why() {
		await open("awkward");
		assert.match(await search("(parse|draw"), /no expression: unterminated group/);
		assert.equal(await search("(parse|draw)"), "Matched 90.00%");
	},

	async only_letters_make_case_matter() {
		await open("recursion");
		assert.equal(await search("^lea\\S"), "Matched 20.00%");
		assert.equal(await search("^LEA\\S"), "Matched 0.00%");
		assert.equal(await search("Leaf"), "Matched 20.00%");
	},

	async an_endless_expression_is_given_up_while_the_page_answers() {
		await openDiff("old", "new");
		await startSearch("(\\w+_?)+flags");
		await click("td.name", "wrapper");
		assert.match(await text("#status"), /^wrapper /);
		await until(() => /takes too long/.test(document.getElementById("matched").textContent));
		assert.equal(await search("^wra.per"), "Matched 100.00% of the zoom");
	},
};
