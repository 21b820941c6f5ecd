#!/usr/bin/env node
// SPDX-License-Identifier: GPL-2.0-only
// The pages of 'export -f html' and 'diff', used in Chromium with a mouse and keys. The tests are
// in page/; ONLY_TESTS=PATTERN chooses among them.

const assert = require("assert").strict;
const { browser } = require("./page/user");

const PARTS = [
	"figures", "graph", "address", "keyboard", "search", "diff", "looks", "timeline", "waits",
	"lines",
];
const PATIENCE_MS = 300000;

const tests = PARTS.flatMap(part => Object.entries(require(`./page/${part}`)).map(
	([name, test]) => ({ name: `${part}: ${name}`, test })))
	.filter(({ name }) => name.match(process.env.ONLY_TESTS || ""));

/** Every test also finds the console silent, and nothing asked for that is not in the page. */
async function main() {
	console.log(`TAP version 13\n1..${tests.length}`);
	await browser.attach();
	for (const [i, { name, test }] of tests.entries()) {
		try {
			await test();
			assert.deepEqual(browser.complaints, []);
			assert.deepEqual(browser.requests.filter(url => !/^(data|blob):/.test(url)),
				[browser.url]);
			console.log(`ok ${i + 1} ${name}`);
		} catch (error) {
			console.log(`${error.stack.replace(/^/gm, "# ")}\nnot ok ${i + 1} ${name}`);
			process.exitCode = 1;
		}
	}
	await browser.close();
}

setTimeout(() => assert.fail("Chromium does not answer"), PATIENCE_MS).unref();
main();
