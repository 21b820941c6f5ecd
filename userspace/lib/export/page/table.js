// SPDX-License-Identifier: LGPL-2.1-or-later
// The table of functions.
/* exported Table */
/* global ALL, byId, element, countText, setBar */

const TEXT_STYLES = ["name", "object", "state", "word"];
const LEAST_TABLE_ROWS = 100;

class Table {
	/** @param {function(Object)} change */
	constructor(change) {
		this.change = change;
		this.body = byId("rows");
		this.body.onkeydown = event => this.press(event);
		byId("more").onclick = () => {
			const shown = this.lines.length;

			change({ rows: 4 * shown });
			this.lines[shown].focus();
		};
	}

	/** Whatever has the focus keeps it. @param {{fields: Field[], rows: Object[]}} content */
	show(content, view, marks) {
		const { fields } = content, titles = fields.map(({ title }) => title);
		const index = Math.max(0, titles.indexOf(view.sort));
		const descending = TEXT_STYLES.includes(fields[index].style) === view.reversed;
		const order = `${index} ${descending}`, limit = Math.max(LEAST_TABLE_ROWS, view.rows);
		const isSorted = content === this.content && order === this.order;

		if (String(titles) !== String(this.titles))
			byId("titles").replaceChildren(...fields.map((each, i) => this.makeTitle(each, i)));
		if (!isSorted)
			this.sort(content, index, descending);
		const isFilled = isSorted && marks === this.marks && limit === this.limit;

		Object.assign(this, { content, view, marks, titles, index, order, limit });
		if (!isFilled)
			this.fill();
		this.lines.forEach(line => line.setAttribute("aria-current", line.fn === view.focus));
	}

	/** @param {Field} field @param {number} index */
	makeTitle({ title, style, help }, index) {
		const cell = element("th", style, element("button", "", title));

		cell.title = help;
		cell.firstChild.onclick = () => this.change(
			{ sort: index ? title : "", reversed: index === this.index && !this.view.reversed });
		return cell;
	}

	/** @param {Object} content @param {number} index @param {boolean} descending */
	sort({ fields, rows }, index, descending) {
		const sign = descending ? -1 : 1, titles = byId("titles").children;

		this.rows = rows.map(row => ({ key: fields[index].value(row), row }))
			.sort(({ key: a }, { key: b }) =>
				(a === null) - (b === null) || sign * ((a > b) - (a < b))).map(({ row }) => row);
		for (const title of titles)
			title.removeAttribute("aria-sort");
		titles[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
	}

	fill() {
		const rows = this.marks ? this.rows.filter(row => this.marks[row.fn]) : this.rows;
		const focused = document.activeElement.fn;

		this.lines = rows.slice(0, this.limit).map(row => this.makeRow(row));
		this.body.replaceChildren();
		this.lines.forEach(line => this.body.append(line));
		if (focused !== undefined)
			(this.lineOf(focused) || byId("graph")).focus({ preventScroll: true });
		byId("no-rows").hidden = rows.length > 0;
		byId("more").hidden = rows.length <= this.limit;
		byId("more").textContent = `Show more of these ${countText(rows.length)} functions`;
	}

	/** @param {number} fn @returns {HTMLElement|undefined} */
	lineOf(fn) {
		return this.lines.find(line => line.fn === fn);
	}

	/** @param {Object} row */
	makeRow(row) {
		const line = element("tr", row.change ? row.change.verdict : "");

		for (const { title, style, value, text, bar } of this.content.fields) {
			const own = value(row), cell = element("td", style, own === null ? "" : text(own, row));

			cell.dataset.title = title;
			if (bar)
				setBar(cell, ...bar(row));
			if (TEXT_STYLES.includes(style))
				cell.title = cell.textContent;
			line.append(cell);
		}
		line.fn = row.fn;
		line.tabIndex = 0;
		line.onclick = () => this.choose(line);
		return line;
	}

	/** The row stays where it is on the screen, whatever grows above it. @param {Element} line */
	choose(line) {
		const { top } = line.getBoundingClientRect();
		const focus = line.fn === this.view.focus ? ALL : line.fn;

		this.change({ focus, zoom: [], turned: false });
		scrollBy(0, line.getBoundingClientRect().top - top);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { lines } = this, at = lines.indexOf(event.target);
		const next = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: lines.length - 1 };
		const chooses = ["Enter", " "].includes(event.key);

		if (at < 0 || event.altKey || !chooses && !lines[next[event.key]])
			return;
		event.preventDefault();
		if (chooses)
			this.choose(lines[at]);
		else
			lines[next[event.key]].focus();
	}
}
