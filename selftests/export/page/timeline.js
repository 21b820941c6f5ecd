// SPDX-License-Identifier: GPL-2.0-only
// Selecting times and threads.

const assert = require("assert").strict;
const {
	browser, cellsOf, click, ev5prof, onTimeline, open, openPage, pixels, profile, tabTo, text,
	texts, tipAt,
} = require("./user");

/** Where the stall of forge_page.c lies, as parts of the recording. */
const STALL = { from: 0.5, middle: 0.51, until: 0.52 };

const first = async () => (await texts("td.name"))[0];
const samples = async () => (await tipAt(0, 0.5)).match(/([\d,]+) samples?/)[1];

module.exports = {
	async a_stall_stands_out_and_nothing_else_does() {
		await open("stall");
		const start = await onTimeline(0, 0), width = (await onTimeline(0, 1)).x - start.x;
		const rare = [];

		for (let x = 0; x < width; x += 200)
			(await pixels("timeline", { x: start.x + x, y: start.y + 8 }, 200)).forEach(
				([red, , blue], i) => red > blue + 50 && rare.push((x + i) / width));
		assert.ok(Math.abs(rare[0] - STALL.from) < 0.003, `${rare[0]}`);
		assert.ok(Math.abs(rare.pop() - STALL.until) < 0.003);
		await browser.hover(await onTimeline(0, STALL.middle));
		assert.match(await text("#tip > *"), /^server \(100\) .* 80 ms in rehash, which is rare/);
	},

	async one_slow_call_of_a_common_function_stands_out_too() {
		await open("slow-call");
		await tabTo("timeline");
		await browser.press("n");
		assert.match(await text("#moment"), /^8\d ms, .* in render$/);
		await browser.press("n");
		assert.match(await text("#moment"), /no further/);
	},

	async millions_of_samples_keep_their_sums_in_coarser_times() {
		await open("long");
		assert.match(await text("#notes li"), /keeps their times to \d+(\.\d+)? ms/);
		assert.equal((await cellsOf("late")).Samples, "500,000");
		await browser.drag(await onTimeline(0, 0.81), await onTimeline(0, 0.9));
		assert.match(await text("#moment"), /100.00% in late$/);
	},

	async a_source_of_events_has_a_timeline_of_its_own() {
		await open("awkward");
		await click("#sources button", "loads");
		await browser.drag(await onTimeline(0, 0.98), await onTimeline(0, 0.999));
		assert.deepEqual(await texts("td.name"), ["draw", "main"]);
	},

	async a_drag_or_a_click_on_the_stall_shows_its_function_first() {
		await open("stall");
		assert.notEqual(await first(), "rehash");
		await browser.drag(await onTimeline(0, STALL.until), await onTimeline(0, STALL.from));
		assert.equal(await first(), "rehash");
		assert.match(await tipAt(4, 0.5), /^rehash /);
		await click("#clear");
		assert.equal(await samples(), "5,000");
		await browser.click(await onTimeline(0, STALL.middle), 2);
		assert.match(await text("#moment"), /^80 ms, from 2.000 s to 2.080 s .* 75.00% in rehash$/);
		assert.equal((await cellsOf("rehash")).Total, "100.00%");
	},

	async keys_alone_select_the_stall() {
		await open("stall");
		await tabTo("timeline");
		await browser.press("n");
		assert.match(await text("#moment"), /^80 ms, .* server \(100\) .* in rehash$/);
		await browser.press("Escape");
		assert.equal(await first(), "parse");
		await browser.press("Ctrl ArrowRight", "Enter");
		assert.equal(await first(), "rehash");
		await browser.press("Escape", "Ctrl ArrowLeft", "Shift ArrowRight", "Shift ArrowRight");
		assert.match(await text("#moment"), /^80 ms, from 2.000 s to 2.080 s .* 80 samples/);
		await browser.press("+", "Home", "Shift ArrowRight");
		assert.match(await text("#moment"), /^800 \u00b5s, from 2.00000 s/);
		await browser.press("-", "ArrowUp", "End", "Shift Home");
		assert.match(await text("#moment"), /all threads .* 5,000 samples/);
	},

	async a_selection_has_the_samples_of_a_report_for_that_time() {
		const { rows } = JSON.parse(
			ev5prof("report", "--json", "-i", profile("stall"), "--time", "500ms-2500ms"));

		await open("stall", { hash: "#time=0.5-2.5" });
		for (const row of rows.slice(0, 7)) {
			const { Self: self, Total: total, "\u00b1": margin } = await cellsOf(row.symbol);

			assert.deepEqual([self, total, margin], [`${row.percent.toFixed(2)}%`,
				`${row.total_percent.toFixed(2)}%`, row.margin.toFixed(2)]);
		}
	},

	async a_drag_takes_the_threads_that_it_covers_and_a_name_its_own() {
		await open("stall");
		await browser.drag(await onTimeline(1, 0.1), await onTimeline(1, 0.9));
		assert.deepEqual(await texts("td.name"), ["compress", "help"]);
		for (const rows of [[1, 0], [-1, -1]]) {
			await browser.drag(await onTimeline(rows[0], 0.1), await onTimeline(rows[1], 0.2));
			assert.match(await text("#moment"), /(2|all) threads .* (79|80)\d samples/);
		}
		await browser.click(await onTimeline(0, -1));
		assert.equal(await samples(), "4,000");
		await browser.drag(await onTimeline(1, 0.5), await onTimeline(1, 0.6));
		assert.equal(await text("#status"), "No samples are selected.");
	},

	async ten_thousand_threads_scroll_and_are_found_by_name() {
		await open("swarm");
		await browser.call(() => document.getElementById("tracks").scrollTo(0, 24 * 5000));
		await browser.click(await onTimeline(0, -1));
		assert.match(await text("#moment"), /^job-5000 /);
		await browser.press("PageDown", "Enter");
		assert.match(await text("#moment"), /^job-5008 /);
		await browser.press("Escape");
		await tabTo("named", "Shift Tab");
		await browser.press(..."JOB-9999,");
		assert.deepEqual(await texts("td.name"), ["last_job", "main"]);
	},

	async old_profiles_have_a_timeline_or_say_why_not() {
		const timed = /^Drag over/;

		for (const [name, wanted] of Object.entries({
			plain: timed, stacks: timed, values: timed, cut: timed,
			aggregated: /^No timeline: .* aggregated/, zoom: /^No timeline: a zoom/,
		})) {
			await openPage(["export", "-i", `${__dirname}/../../data/format-1/${name}.data`]);
			assert.match(await text("#moment"), wanted);
			assert.ok(await first());
			assert.deepEqual(browser.complaints, []);
		}
	},
};
