// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/index.h"

void ev5_index_rebuild(struct ev5_index *index, struct ev5_indexed rows)
{
	free(index->slots);
	index->slots = NULL;
	index->capacity = ev5_max(index->capacity, 64);
	while (2 * rows.count >= index->capacity)
		index->capacity *= 2;
	index->slots = ev5_alloc_resident(index->capacity, sizeof(*index->slots));
	for (size_t row = 0; row < rows.count; row++) {
		size_t i = ev5_index_home(index, (const char *)rows.at + row * rows.bytes,
					  rows.key_words);

		while (index->slots[i])
			i = (i + 1) & (index->capacity - 1);
		index->slots[i] = row + 1;
	}
}
