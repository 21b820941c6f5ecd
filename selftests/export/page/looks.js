// SPDX-License-Identifier: GPL-2.0-only
// Whether all can be read, and stays where it belongs.

const assert = require("assert").strict;
const {
	at, browser, click, colourAt, open, openDiff, tabTo, text, texts, tipAt,
} = require("./user");

const LEAST_CONTRAST = 4.5;

/** In the page: the texts among these that are cut off, or that reach beyond the window. */
function cutTexts(selector) {
	return [...document.querySelectorAll(selector)].filter(each => each.offsetParent && (
		each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1 ||
		each.getBoundingClientRect().right > document.documentElement.clientWidth))
		.map(each => each.textContent);
}

/** In the page: each text with its colour and its ground, of the elements and of the canvases. */
function inks() {
	const found = [], { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
	const probe = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
	const blend = (...layers) => {
		for (const layer of layers) {
			probe.fillStyle = layer;
			probe.fillRect(0, 0, 1, 1);
		}
		return [...probe.getImageData(0, 0, 1, 1).data.slice(0, 3)];
	};
	const styles = each => each ? [...styles(each.parentElement), getComputedStyle(each)] : [];
	const grounds = each => styles(each).map(style => style.backgroundColor);

	for (const each of document.querySelectorAll("header *, main *"))
		if (each.offsetParent && [...each.childNodes].some(node => node.data && node.data.trim()))
			found.push([each.textContent, blend(...grounds(each), getComputedStyle(each).color),
				blend(...grounds(each)), styles(each).every(style => style.opacity === "1")]);
	prototype.fillText = function (words, ...place) {
		const { x, y } = this.getTransform().transformPoint({ x: place[0], y: place[1] });

		blend(...grounds(this.canvas));
		probe.drawImage(this.canvas, -Math.round(x), -Math.round(y));
		const ground = blend();

		found.push([words, blend(this.fillStyle), ground, this.globalAlpha === 1]);
		fillText.call(this, words, ...place);
	};
	dispatchEvent(new Event("resize"));
	prototype.fillText = fillText;
	return found;
}

/** As WCAG has it. @param {...number[]} colours two */
function contrast(...colours) {
	const linear = byte => byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4;
	const [a, b] = colours.map(colour => colour.reduce(
		(sum, byte, i) => sum + [0.2126, 0.7152, 0.0722][i] * linear(byte), 0.05));

	return Math.max(a / b, b / a);
}

async function assertContrast() {
	const found = await browser.call(inks);

	assert.ok(found.some(([words]) => words === "all"));
	assert.deepEqual(found.filter(([, ink, ground, isOpaque]) =>
		!isOpaque || contrast(ink, ground) < LEAST_CONTRAST), []);
}

module.exports = {
	async the_theme_follows_the_system_and_its_button() {
		const lightness = () => browser.call(
			() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));

		await open("awkward", { scheme: "dark" });
		assert.ok(await lightness() < 50 && (await colourAt(0, 0.5))[0] < 80);
		await click("#theme");
		assert.ok(await lightness() > 200 && (await colourAt(0, 0.5))[0] > 200);
	},

	async all_text_has_contrast_in_both_themes() {
		for (const scheme of ["dark", "light"]) {
			await open("awkward", { scheme });
			await assertContrast();
			await browser.click(await at(4, 0.5));
			await assertContrast();
			await open("waits", { scheme, hash: "#time=1-3&without=102&search=serve" });
			await assertContrast();
			await openDiff("old", "new", { scheme });
			await assertContrast();
			await browser.click(await at(3, 0.1));
			await assertContrast();
			await openDiff("new", "old", { scheme });
			await assertContrast();
		}
	},

	async no_figure_note_or_chosen_box_is_cut_at_any_width() {
		const whole = "#notes, #notes li, #status, #moment, th, td:not(.name, .object, .state)";

		for (const width of [400, 770, 1110]) {
			for (const isDiff of [true, false]) {
				await (isDiff ? openDiff("old", "new", { width }) : open("waits", { width }));
				await browser.click(await at(2, 0.1));
				assert.match(await text("#status"), /^(wrapper|work) /);
				assert.deepEqual(await browser.call(cutTexts, whole), []);
				assert.ok(await browser.call(
					() => document.querySelector("td.name").offsetWidth >= 200));
			}
		}
	},

	async a_narrow_page_has_whole_names() {
		await openDiff("old", "new", { width: 400 });
		assert.deepEqual(await browser.call(cutTexts, "td.name"), []);
	},

	async a_tooltip_goes_when_anything_scrolls() {
		for (const id of ["scroller", null]) {
			await open("deep");
			assert.match(await tipAt(2, 0.5), /^level_1 /);
			assert.ok(await browser.call(own => new Promise(done => {
				addEventListener("scroll", () => done(document.getElementById("tip").hidden), true);
				(document.getElementById(own) || window).scrollBy(0, 100);
			}), id));
		}
	},

	async a_double_click_does_what_one_click_does() {
		await open("deep", { height: 500 });
		await click("td.name", "level_40", 2);
		assert.deepEqual(await texts("[aria-current=true] .name"), ["level_40"]);
		await open("awkward");
		await browser.click(await at(3, 0.8), 2);
		assert.match(await text("#status"), /^draw /);
	},

	async a_click_after_the_keys_finds_its_button_where_it_was() {
		await open("stall");
		await tabTo("timeline");
		await click("#inverted");
		assert.equal(await text("#direction [aria-pressed=true]"), "Inverted");
	},

	async a_chosen_row_stays_under_the_pointer() {
		const top = () => browser.call(() => [...document.querySelectorAll("td.name")]
			.find(cell => cell.textContent === "level_41").getBoundingClientRect().top);

		await open("deep", { height: 500 });
		await click("td.name", "level_50");
		await click("td.name", "level_40");
		const before = await top();

		await click("td.name", "level_41");
		assert.ok(Math.abs(await top() - before) <= 1);
	},
};
