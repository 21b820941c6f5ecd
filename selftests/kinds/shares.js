// SPDX-License-Identifier: GPL-2.0-only
"use strict";

function sixty(x) { for (let i = 0; i < 60000; i++) x = (x * 31 + i) | 0; return x; }
function thirty(x) { for (let i = 0; i < 30000; i++) x = (x * 31 + i) | 0; return x; }
function ten(x) { for (let i = 0; i < 10000; i++) x = (x * 31 + i) | 0; return x; }

function driver() {
	let x = 1;

	for (let round = 0; round < 1500; round++)
		x = ten(thirty(sixty(x)));
	return x;
}

driver();
