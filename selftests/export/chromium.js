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

	/** @param {string} path @param {{width: number, height: number, scheme: string}} screen */
	async open(path, { width = 1280, height = 860, scheme = "light" } = {}) {
		await this.send("Emulation.setDeviceMetricsOverride",
			{ width, height, deviceScaleFactor: 1, mobile: false });
		await this.send("Emulation.setEmulatedMedia",
			{ features: [{ name: "prefers-color-scheme", value: scheme }] });
		this.url = pathToFileURL(path).href;
		this.requests = [];
		this.complaints = [];
		await Promise.all([once(this, "Page.loadEventFired"),
			this.send("Page.navigate", { url: this.url })]);
	}

	/** Calls a function in the page. @param {Function} code @param {...*} values */
	async call(code, ...values) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate",
			{ expression: `(${code})(...${JSON.stringify(values)})`, returnByValue: true });

		if (exceptionDetails)
			throw new Error(result.description);
		return result.value;
	}

	/** @param {{x: number, y: number}} place */
	hover(place) {
		return this.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
	}

	/** @param {{x: number, y: number}} place */
	async click(place) {
		for (const type of ["mousePressed", "mouseReleased"])
			await this.send("Input.dispatchMouseEvent",
				{ type, ...place, button: "left", clickCount: 1 });
	}

	/** @param {string} key */
	async press(key) {
		for (const type of ["keyDown", "keyUp"])
			await this.send("Input.dispatchKeyEvent", { type, key });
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
