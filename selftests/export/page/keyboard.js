// SPDX-License-Identifier: GPL-2.0-only
// The graph, the table and the controls, by keys alone.

const assert = require("assert").strict;
const { browser, focused, open, openDiff, tabTo, text, texts } = require("./user");

module.exports = {
	async keys_move_zoom_and_turn() {
		await open("awkward");
		await tabTo("graph");
		await browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
		assert.match(await text("#status"), /^draw /);
		await tabTo("inverted", "Shift Tab");
		await browser.press("Enter");
		assert.match(await text("#status"), /^draw /);
		await browser.press("Escape");
		assert.match(await text("#status"), /^Click a box/);
	},

	async tab_passes_through_the_table_both_ways_and_so_do_arrows() {
		await open("stall");
		const names = await texts("td.name");

		await tabTo(names[0]);
		await browser.press("Tab");
		assert.equal(await focused(), names[1]);
		await browser.press("ArrowDown");
		assert.equal(await focused(), names[2]);
		await browser.press("End");
		assert.equal(await focused(), names.pop());
		await browser.press("Home", "Shift Tab");
		assert.equal(await focused(), "Object");
	},

	async enter_never_loses_the_focus() {
		await open("stall");
		await tabTo("lex");
		await browser.press("Enter");
		assert.match(await text("#status"), /^lex /);
		assert.equal(await focused(), "lex");
		for (const control of ["Total", "reset", "inverted", "clear", "theme"]) {
			await tabTo(control, "Shift Tab");
			await browser.press("Enter");
			assert.equal(await focused(), control);
		}
	},

	async more_rows_take_the_focus_from_their_button() {
		await openDiff("old", "new");
		await tabTo("inner");
		await browser.press("End", "Tab", "Enter");
		assert.equal(await focused(), (await texts("td.name"))[100]);
	},

	async escape_empties_the_search_box_and_then_leaves_it() {
		await open("stall");
		await tabTo("graph");
		await browser.press("ArrowDown", "ArrowDown", "Enter", "/", ..."lex", "Escape");
		assert.deepEqual([await focused(), await text("#matched")], ["search", ""]);
		assert.match(await text("#status"), /^main /);
		await browser.press("Escape");
		assert.equal(await focused(), "graph");
		assert.match(await text("#status"), /^Click a box/);
	},
};
