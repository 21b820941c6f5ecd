// SPDX-License-Identifier: LGPL-2.1-or-later
// Which functions a query marks.
/* exported Search */

/** An expression that backtracks may need years. */
const PATIENCE_MS = 1500;
const ESCAPES = /\\(?:x[\da-f]{2}|u[\da-f]{4}|c[a-z]|.)/gi;
/** How [kernel], [cut] and [trace]+0x10 begin. Nobody searches for any one of those letters. */
const BRACKETED_NAME = /^\[[\w .-]*(\](\+0x[\da-f]*)?)?$/i;

/** This runs in a worker, which unlike the page's own thread can be stopped. */
function matchInWorker() {
	onmessage = ({ data: { pattern, names } }) => {
		postMessage(null);
		postMessage(names.map(name => pattern.test(name)));
	};
}

/** Only capitals make case matter. @param {string} text */
function ignoresCase(text) {
	return text === text.toLowerCase();
}

/**
 * A result has `marks`, one for each function, unless it has a `problem` or the query is empty.
 * @typedef {{marks: ?boolean[], problem: ?string}} Found
 */
class Search {
	/** @param {Profile} profile */
	constructor({ functions }) {
		this.functions = functions;
		this.worker = null;
	}

	/**
	 * Names are full of signs, so a query that some name has is plain text. An answer may come
	 * later, but never after that to the next query.
	 * @param {string} typed @param {function(Found)} answer
	 */
	start(typed, answer) {
		const query = typed.trim(), marks = query ? this.markText(query) : null;

		this.stop();
		if (!marks || marks.includes(true) || !/[\\^$.*+?()[{|]/.test(query) ||
			BRACKETED_NAME.test(query) && !/\w-\w/.test(query))
			return answer({ marks });
		let pattern;

		try {
			pattern = new RegExp(query, ignoresCase(query.replace(ESCAPES, "")) ? "i" : "");
		} catch ({ message }) {
			const cause = message.replace(/.*: /, "").toLowerCase();

			return answer({ problem: `No name has this text, and it is no expression: ${cause}` });
		}
		this.markExpression(pattern, answer);
	}

	/** The program's own name would match nearly all of it. @param {string} query */
	markText(query) {
		const fold = ignoresCase(query) ? text => text.toLowerCase() : text => text;

		return this.functions.map(({ name, object, kind }) => kind !== "process" &&
			(fold(name).includes(query) || kind !== "program" && fold(object) === query));
	}

	/** @param {RegExp} pattern @param {function(Found)} answer */
	markExpression(pattern, answer) {
		const finish = found => {
			this.stop();
			answer(found);
		};
		const tooSlow = { problem: "This expression takes too long: repeat no group that repeats" };

		this.script = this.script || URL.createObjectURL(new Blob([`(${matchInWorker})()`]));
		this.worker = new Worker(this.script);
		this.worker.onerror = () => finish({ problem: "This expression could not be tried" });
		this.worker.onmessage = ({ data }) => {
			if (data)
				finish({ marks: data.map(
					(is, fn) => is && this.functions[fn].kind !== "process") });
			else
				this.timer = setTimeout(finish, PATIENCE_MS, tooSlow);
		};
		this.worker.postMessage({ pattern, names: this.functions.map(({ name }) => name) });
	}

	stop() {
		clearTimeout(this.timer);
		if (this.worker) {
			this.worker.onmessage = this.worker.onerror = null;
			this.worker.terminate();
		}
		this.worker = null;
	}
}
