// SPDX-License-Identifier: GPL-2.0-only
// The view is kept: in the address, and through each switch.

const assert = require("assert").strict;
const {
	at, browser, click, onTimeline, open, openDiff, search, text, tipAt, until,
} = require("./user");

const hash = () => browser.call(() => location.hash);

/** All that a reader sees of the view. */
async function seen() {
	return [
		await text("#status, #moment, #matched, td.name, [aria-pressed=true], [aria-sort], #theme"),
		await browser.call(() => [...document.querySelectorAll("input")].map(box => box.value)),
	];
}

/** @param {number} steps forward */
function travel(steps) {
	return browser.call(way => new Promise(done => {
		addEventListener("popstate", () => done(), { once: true });
		history.go(way);
	}), steps);
}

module.exports = {
	async back_forward_a_reload_and_a_link_keep_every_step() {
		await open("waits");
		const views = [await seen()];

		for (const step of [
			() => click("#idle"),
			async () => browser.drag(await onTimeline(0, 0.4), await onTimeline(1, 0.6)),
			() => click("#states button", "Running"),
			async () => browser.click(await at(3, 0.1)),
			() => click("#inverted"),
			() => search("r"),
			() => click("th button", "Function"),
			() => click("#theme"),
		]) {
			await step();
			assert.notDeepEqual(await seen(), views[0]);
			views.unshift(await seen());
		}
		for (const view of views.slice(1)) {
			await travel(-1);
			assert.deepEqual(await seen(), view);
		}
		await travel(views.length - 1);
		assert.deepEqual(await seen(), views[0]);
		await browser.load("Page.reload");
		assert.deepEqual(await seen(), views[0]);
		await open("waits", { hash: await hash() });
		assert.deepEqual(await seen(), views[0]);
	},

	async the_letters_of_a_search_are_one_step_back() {
		await open("stall");
		await browser.press("/", ..."parse");
		await until(() => location.hash === "#search=parse");
		await travel(-1);
		assert.equal(await text("#matched"), "");
	},

	async a_link_leads_to_the_same_function_in_another_export() {
		await open("stall");
		await click("td.name", "render");
		await open("waits", { hash: await hash() });
		assert.match(await text("#status"), /^render /);
	},

	async a_damaged_address_gives_the_usual_view() {
		await open("stall");
		const usual = await seen();

		await open("stall", {
			hash: "#source=9&state=waiting&time=3-x&window=8-9&threads=5&without=.&focus=%&" +
				"zoom=a.b&sort=constructor&rows=-1&theme=0&turned=1",
		});
		assert.deepEqual(await seen(), usual);
	},

	async the_direction_keeps_the_zoom() {
		await open("awkward");
		await browser.click(await at(3, 0.8));
		await click("#inverted");
		assert.match(await text("#status"), /^draw .* 30.00%/);
		assert.match(await tipAt(1, 0.5), /^main /);
		await click("#top-down");
		assert.match(await tipAt(3, 0.1), /^draw /);
		await browser.click(await at(1, 0.5));
		await click("#inverted");
		assert.match(await tipAt(0, 0.5), /^app /);
		assert.match(await tipAt(1, 0.5), /^read_pages /);
	},

	async before_and_after_keep_the_zoom_even_where_one_side_lacks_it() {
		await openDiff("old", "new");
		await browser.click(await at(2, 0.1));
		await click("#sources button", "Before");
		assert.match(await text("#status"), /^wrapper /);
		await click("#sources button", "After");
		await click("#reset");
		await browser.click(await at(2, 0.9));
		await click("#sources button", "Before");
		assert.match(await text("#status"), /^The zoom to arrived has no samples here/);
		await click("#sources button", "After");
		assert.match(await text("#status"), /^arrived /);
	},
};
