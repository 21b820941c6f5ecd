// SPDX-License-Identifier: GPL-2.0-only
// A function's hot source lines.

const assert = require("assert").strict;
const {
	at, browser, click, ev5prof, open, profile, search, tabTo, text, texts,
} = require("./user");

const cells = style => texts(`#detail:not([hidden]) [role=cell].${style}`);

module.exports = {
	async the_lines_are_the_reports_and_have_their_text() {
		const rows = JSON.parse(ev5prof("report", "--json", "--by", "line", "-i", profile("lines")))
			.rows.slice(0, 2);

		await open("lines");
		await tabTo("outer");
		await browser.press("Enter");
		assert.deepEqual((await cells("place")).slice(0, 2), rows.map(row => row.line));
		assert.deepEqual((await cells("own")).slice(0, 2),
			rows.map(row => row.samples.toLocaleString("en-US")));
		assert.deepEqual((await cells("code")).slice(0, 2),
			["LOOP(3 * rounds); /* three quarters */", "LOOP(rounds); /* a quarter */"]);
	},

	async a_callers_lines_are_its_calls_and_follow_the_selection() {
		await open("lines");
		await search("^main$");
		await click("td.name", "main");
		assert.ok((await cells("code")).includes("outer(amount / 24);"));
		assert.ok((await cells("code")).includes("in_rust(amount / 50);"));
		await tabTo("timeline", "Shift Tab");
		await browser.press("End", "Shift ArrowLeft");
		assert.ok(!(await cells("code")).includes("outer(amount / 24);"));
	},

	async a_zoomed_box_without_lines_says_so() {
		await open("stall");
		await browser.click(await at(3, 0.1));
		assert.match(await text("#detail h2, #files"), /^Hot lines of serve \| No lines are known/);
		assert.equal(await text("#notes li"), "");
	},
};
