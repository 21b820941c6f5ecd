// SPDX-License-Identifier: GPL-2.0-only
// The page of a comparison.

const assert = require("assert").strict;
const {
	browser, cellsOf, click, colourAt, ev5prof, openDiff, openPage, profile, search, tabTo, text,
	texts, tipAt,
} = require("./user");

const isRed = ([red, , blue]) => red > blue + 50;
const isBlue = ([red, , blue]) => blue > red + 30;

module.exports = {
	async it_is_red_where_it_grew_and_blue_where_it_shrank() {
		await openDiff("first", "slower");
		assert.match(await text("tbody tr:first-child td"), /^grew .* thirty \| slowed$/);
		const { Change: change, "\u00b1": margin } = await cellsOf("thirty");

		await click("#inverted");
		assert.match(await tipAt(1, 0.5), /^thirty /);
		assert.ok((await tipAt(1, 0.5)).endsWith(`${change} \u00b1 ${margin} points`));
		const [grew, stayed] = [await colourAt(1, 0.5), await colourAt(1, 0.2)];

		assert.ok(isRed(grew) && Math.abs(stayed[2] - stayed[0]) < 30);
		await openDiff("slower", "first");
		await click("#inverted");
		assert.match(await tipAt(1, 0.55), /^thirty /);
		assert.ok(isBlue(await colourAt(1, 0.55)));
	},

	async the_verdicts_are_the_commands() {
		const signed = cell => Number(cell.replace("\u2212", "-").replace("%", ""));

		for (const basis of [[], ["--shares"]]) {
			const command = ["diff", ...basis, profile("old"), profile("new")];
			const rows = JSON.parse(ev5prof(...command, "--json")).rows.slice(0, 7);

			await openPage(command);
			for (const { symbol, verdict, change, margin, growth_percent: growth } of rows) {
				const cells = await cellsOf(symbol);

				assert.deepEqual([cells.Self, signed(cells.Change), cells["\u00b1"]],
					[verdict, Number(change.toFixed(2)), margin.toFixed(2)]);
				if (cells.Growth.endsWith("%"))
					assert.equal(signed(cells.Growth), Number(growth.toFixed(1)));
			}
		}
	},

	async self_and_total_are_both_judged_and_named() {
		await openDiff("old", "new");
		const cells = await cellsOf("wrapper");

		assert.deepEqual([cells.Self, cells.Total], ["shrank", "grew +24.09"]);
		assert.ok(isRed(await colourAt(2, 0.3)));
		assert.match(await tipAt(2, 0.3), /Total: grew, \+24.09 .* Self: shrank, \u221224.09 /);
		assert.match(await text("#legend span"), /^Total grew \| Total shrank/);
		await click("#inverted");
		assert.match(await text("#legend span"), /^Self grew \| Self shrank/);
		assert.match(await tipAt(1, 0.85), /^wrapper .* Self: shrank/);
		assert.ok(isBlue(await colourAt(1, 0.85)));
	},

	async a_search_keeps_the_colours_and_outlines_its_matches() {
		await openDiff("old", "new");
		const [edge, other] = [await colourAt(3, 0), await colourAt(2, 0)];

		await search("inner");
		assert.ok(isRed(await colourAt(2, 0.3)) && isRed(await colourAt(3, 0.3)));
		assert.notDeepEqual(await colourAt(3, 0), edge);
		assert.deepEqual(await colourAt(2, 0), other);
	},

	async growth_sorts_those_that_grew_first_and_noise_last() {
		await openDiff("old", "new");
		await tabTo("Growth");
		await browser.press("Enter");
		assert.deepEqual((await texts("td.name")).slice(0, 3), ["arrived", "exploded", "inner"]);
		assert.deepEqual((await texts("td.growth")).slice(0, 3), ["new", "\u00d71,300", "+200.0%"]);
		await click("th button", "Growth");
		assert.deepEqual((await texts("td.name")).slice(0, 2), ["departed", "wrapper"]);
	},
};
