// SPDX-License-Identifier: LGPL-2.1-or-later
// The tooltip.
/* exported showTip, hideTip */
/* global byId, element */

const TIP_GAP = 14;

function hideTip() {
	byId("tip").hidden = true;
}

/** @param {string[]} lines a title, a subtitle and figures @param {MouseEvent} event */
function showTip([title, subtitle, ...figures], event) {
	const tip = byId("tip");

	tip.hidden = false;
	tip.replaceChildren(element("b", "", title), element("div", "muted", subtitle),
		...figures.map(line => element("div", "", line)));
	const spare = document.documentElement.clientWidth - tip.offsetWidth - TIP_GAP;
	const below = event.clientY + TIP_GAP, above = event.clientY - TIP_GAP - tip.offsetHeight;

	tip.style.left = `${Math.max(0, Math.min(event.clientX + TIP_GAP, spare))}px`;
	tip.style.top = `${below + tip.offsetHeight > innerHeight ? Math.max(0, above) : below}px`;
}

/* After each of these, something else may be under the pointer. */
for (const type of ["scroll", "keydown", "resize", "popstate"])
	window.addEventListener(type, hideTip, { capture: true, passive: true });
