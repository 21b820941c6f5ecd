// SPDX-License-Identifier: GPL-2.0-only
// A profile of elapsed time.

const assert = require("assert").strict;
const {
	at, browser, cellsOf, click, onTimeline, open, openDiff, pixels, tabTo, text, texts, tipAt,
} = require("./user");

const samples = async () => (await tipAt(0, 0.5)).match(/([\d,]+) samples/)[1];
const isPatterned = async (id, place) =>
	new Set((await pixels(id, place, 12)).map(String)).size > 1;

module.exports = {
	async waiting_is_told_by_a_pattern_and_in_words() {
		await open("waits");
		assert.ok(await isPatterned("timeline", await onTimeline(2, 0.8)));
		assert.ok(!await isPatterned("timeline", await onTimeline(0, 0.8)));
		assert.ok(await isPatterned("graph", await at(0, 0.9)));
		assert.ok(!await isPatterned("graph", await at(0, 0.2)));
		assert.match(await tipAt(2, 0.9), /^ask .* 73.00% running \| 25.00% runnable/);
		assert.deepEqual([(await cellsOf("ask")).Waiting, (await cellsOf("_cond_wait")).State],
			["27%", "asleep"]);
	},

	async the_waker_is_named_everywhere() {
		const held = "asleep, woken by holder (100)";

		await open("waits");
		await browser.hover(await onTimeline(1, 0.51));
		assert.ok((await text("#tip > *")).endsWith(held));
		assert.ok((await tipAt(2, 0.9)).endsWith(`2.00% ${held}`));
		assert.equal((await cellsOf("_mutex_lock")).State, held);
		await browser.click(await onTimeline(0, 0.51));
		assert.equal((await texts("td.name"))[0], "_nanosleep");
	},

	async a_comparison_judges_running_and_waiting_apart() {
		await openDiff("spinning", "sleeping");
		assert.match(await text("td.verdict:first-child, td.word, td.name"),
			/^grew \| waiting \| fetch \| shrank \| running \| fetch/);
		assert.match(await tipAt(2, 0.1), /Total: noise.* running: shrank.* Waiting: grew/);
	},

	async one_kind_of_state_can_be_shown() {
		await open("waits");
		await click("#states button", "Running");
		assert.equal(await samples(), "6,840");
		await browser.press("Tab", "Enter");
		assert.equal(await samples(), "17,160");
		assert.ok(!(await texts("td.name")).includes("parse"));
	},

	async threads_are_left_out_as_idle_by_name_or_one_by_one() {
		await open("waits");
		assert.equal(await text("#idle"), "Leave out 4 idle");
		await click("#idle");
		assert.equal(await samples(), "8,000");
		await browser.press("Enter");
		await tabTo("named");
		await browser.press(..."-pool -101");
		assert.equal(await samples(), "4,000");
		await browser.press("Escape", "Escape", "ArrowDown", " ");
		assert.equal(await samples(), "20,000");
		const name = await onTimeline(2, -1);

		await browser.click({ ...name, x: name.x - 32 });
		assert.equal(await samples(), "16,000");
		await browser.press(" ");
		assert.equal(await samples(), "20,000");
	},
};
