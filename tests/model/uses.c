// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/uses.h"

void uses_note(struct uses *uses, struct range page, uint64_t done)
{
	struct use first = { .page = page, .last_done = done };

	for (size_t i = 0; i < uses->list.count; i++) {
		struct use *use = &uses->list.items[i];

		if (!use->departed && range_equal(use->page, page)) {
			use->last_done = max_u64(use->last_done, done);
			return;
		}
	}
	list_add(&uses->list, first);
}

void uses_note_departure(struct uses *uses, struct range range)
{
	for (size_t i = 0; i < uses->list.count; i++)
		if (range_covers(range, uses->list.items[i].page))
			uses->list.items[i].departed = true;
}

struct time_bounds uses_bounds(const struct uses *uses, struct range range, uint64_t ready)
{
	struct time_bounds bounds = { ready, ready };

	for (size_t i = 0; i < uses->list.count; i++) {
		const struct use *use = &uses->list.items[i];

		if (range_overlaps(use->page, range))
			bounds.earliest = max_u64(bounds.earliest, use->last_done);
		if (range_overlaps(use->page, range) || use->departed)
			bounds.latest = max_u64(bounds.latest, use->last_done);
	}
	return bounds;
}
