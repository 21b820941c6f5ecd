// SPDX-License-Identifier: GPL-2.0-only
/* A process's mappings, against an array with a cell for each address. */
#include "resolve/areas.h"
#include "unit.h"

#define ADDRESSES	4096

static void each_address_has_the_offset_that_was_last_mapped_there(void **state)
{
	static u64 offsets[ADDRESSES];
	struct ev5_areas areas = {}, copy = {};
	unsigned long long seed = 17;
	size_t count = 0, most_blocks = 0;

	for (u64 round = 1; round <= 20000; round++) {
		u64 start = random_below(&seed, ADDRESSES), size = 1 + random_below(&seed, round % 2000 ? 3 : ADDRESSES);
		struct ev5_area added = { start, ev5_min(start + size, ADDRESSES), round << 16 };

		ev5_areas_insert(&areas, &added);
		for (u64 at = added.start; at < added.end; at++)
			offsets[at] = added.offset + at - start;
		most_blocks = ev5_max(most_blocks, areas.blocks.count);
		for (u64 at = 0; at < ADDRESSES && round % 100 == 0; at++) {
			const struct ev5_area *area = ev5_area_at(&areas, at);

			assert_int_equal(area ? area->offset + at - area->start : 0, offsets[at]);
		}
	}
	assert_true(most_blocks > 10);
	ev5_areas_copy(&copy, &areas);
	ev5_each_overlap(area, &copy, 0, ADDRESSES) {
		assert_int_equal(area->offset, offsets[area->start]);
		count++;
	}
	assert_int_equal(count, areas.count);
	ev5_areas_free(&areas);
	ev5_areas_free(&copy);
}

RUN_TESTS(T(each_address_has_the_offset_that_was_last_mapped_there))
