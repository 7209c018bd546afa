// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/placement/pieces.h"

int pieces_add(struct pieces *pieces, uint64_t end, uint8_t *part, struct error *error)
{
	struct piece piece = { pieces_end(pieces), end, part, part != NULL };

	if (piece.offset == end)
		return 0;
	if (!array_reserve(&pieces->row, pieces->row.count + 1))
		return error_no_memory(error);
	piece.memory = part ?: calloc(1, end - piece.offset);
	if (!piece.memory)
		return error_no_memory(error);
	pieces->row.items[pieces->row.count++] = piece;
	return 0;
}

int pieces_add_frames(struct pieces *pieces, const struct frames *frames, struct error *error)
{
	pieces->frames = aligned_alloc(LINKMMU_PAGE_4K, frames->count * LINKMMU_PAGE_4K);
	if (!pieces->frames || !array_reserve(&pieces->row, 2 * frames->count))
		return error_no_memory(error);
	for (size_t i = 0; i < frames->count; i++) {
		const struct frame *frame = &frames->items[i];
		struct piece gap = { .offset = pieces_end(pieces), .end = frame->offset };

		if (gap.offset < gap.end)
			pieces->row.items[pieces->row.count++] = gap;
		if (pieces_add(pieces, frame->end, pieces->frames + i * LINKMMU_PAGE_4K, error))
			return -1;
	}
	return 0;
}

void pieces_free(struct pieces *pieces)
{
	for (size_t i = 0; i < pieces->row.count; i++)
		if (!pieces->row.items[i].is_part)
			free(pieces->row.items[i].memory);
	array_free(&pieces->row);
	free(pieces->frames);
}
