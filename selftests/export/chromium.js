// SPDX-License-Identifier: GPL-2.0-only
// Drives a headless Chromium, by the DevTools protocol over a pair of pipes.

const { spawn } = require("child_process");
const { EventEmitter, once } = require("events");
const fs = require("fs");
const { tmpdir } = require("os");
const { pathToFileURL } = require("url");

const FLAGS = [
	"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
	"--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
	"--host-resolver-rules=MAP * ~NOTFOUND", ...process.getuid() === 0 ? ["--no-sandbox"] : [],
];

/** The browser acts on a key only if it has its code. */
const KEY_CODES = {
	Backspace: 8, Tab: 9, Enter: 13, Escape: 27, " ": 32, PageUp: 33, PageDown: 34, End: 35,
	Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};
const MODIFIERS = { Alt: 1, Ctrl: 2, Shift: 8 };

class Chromium extends EventEmitter {
	constructor() {
		super();
		this.folder = fs.mkdtempSync(`${tmpdir()}/ev5prof-chromium.`);
		this.child = spawn("chromium", [...FLAGS, `--user-data-dir=${this.folder}`],
			{ stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
		this.child.on("exit", () => fs.rmSync(this.folder, { recursive: true, maxRetries: 9 }));
		this.lastId = 0;
		/* What the present page has asked for, and what it has said or thrown. */
		this.requests = [];
		this.complaints = [];
		this.on("Network.requestWillBeSent", ({ request }) => this.requests.push(request.url));
		for (const event of ["Runtime.exceptionThrown", "Runtime.consoleAPICalled",
			"Log.entryAdded", "Page.javascriptDialogOpening"])
			this.on(event, details => this.complaints.push(JSON.stringify(details)));
		this.listen();
	}

	listen() {
		let rest = "";

		this.child.stdio[4].setEncoding("utf8").on("data", text => {
			const messages = (rest + text).split("\0");

			rest = messages.pop();
			for (const message of messages.map(each => JSON.parse(each)))
				this.emit(message.method || `reply ${message.id}`, message.params || message);
		});
	}

	/** @param {string} method @param {Object} params */
	async send(method, params = {}) {
		const id = ++this.lastId;

		this.child.stdio[3].write(
			`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
		const [{ result, error }] = await once(this, `reply ${id}`);

		if (error)
			throw new Error(`${method}: ${error.message}`);
		return result;
	}

	async attach() {
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });

		Object.assign(this, await this.send("Target.attachToTarget", { targetId, flatten: true }));
		for (const domain of ["Page", "Runtime", "Log", "Network"])
			await this.send(`${domain}.enable`);
	}

	/**
	 * @param {string} path
	 * @param {{width: number, height: number, scheme: string, hash: string}} screen
	 */
	async open(path, { width = 1280, height = 860, scheme = "light", hash = "" } = {}) {
		/* A change of the hash alone would load nothing. */
		if (hash)
			await this.load("Page.navigate", { url: "about:blank" });
		await this.send("Emulation.setDeviceMetricsOverride",
			{ width, height, deviceScaleFactor: 1, mobile: false });
		await this.send("Emulation.setEmulatedMedia",
			{ features: [{ name: "prefers-color-scheme", value: scheme }] });
		this.url = pathToFileURL(path).href;
		this.requests = [];
		this.complaints = [];
		await this.load("Page.navigate", { url: this.url + hash });
	}

	/** @param {string} method that loads a page @param {Object} params */
	load(method, params) {
		return Promise.all([once(this, "Page.loadEventFired"), this.send(method, params)]);
	}

	/** Calls a function in the page. @param {Function} code @param {...*} values */
	async call(code, ...values) {
		const expression = `(${code})(...${JSON.stringify(values)})`;
		const { result, exceptionDetails } = await this.send("Runtime.evaluate",
			{ expression, returnByValue: true, awaitPromise: true });

		if (exceptionDetails)
			throw new Error(result.description);
		return result.value;
	}

	/** @param {{x: number, y: number}} place */
	hover(place) {
		return this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
	}

	/** @param {string} type @param {{x: number, y: number}} place @param {number} clickCount */
	mouse(type, place, clickCount = 1) {
		return this.send("Input.dispatchMouseEvent",
			{ type, ...place, button: "left", clickCount });
	}

	/** @param {{x: number, y: number}} place @param {number} clicks */
	async click(place, clicks = 1) {
		for (let count = 1; count <= clicks; count++)
			for (const type of ["mousePressed", "mouseReleased"])
				await this.mouse(type, place, count);
	}

	/** @param {{x: number, y: number}} from @param {{x: number, y: number}} to */
	async drag(from, to) {
		await this.mouse("mousePressed", from);
		await this.mouse("mouseMoved", to);
		await this.mouse("mouseReleased", to);
	}

	/** @param {...string} chords such as "Enter" and "Shift Tab" */
	async press(...chords) {
		for (const chord of chords) {
			const [key, ...held] = chord === " " ? [chord] : chord.split(" ").reverse();
			const modifiers = held.reduce((sum, name) => sum + MODIFIERS[name], 0);
			const text = key === "Enter" ? "\r" : key.length === 1 ? key : "";

			for (const type of ["keyDown", "keyUp"])
				await this.send("Input.dispatchKeyEvent",
					{ type, key, text, modifiers, windowsVirtualKeyCode: KEY_CODES[key] });
		}
	}

	/** @param {string} path */
	async screenshot(path) {
		fs.writeFileSync(path, (await this.send("Page.captureScreenshot")).data, "base64");
	}

	async close() {
		this.child.stdio[3].end();
		await once(this.child, "exit");
	}
}

module.exports = { Chromium };
