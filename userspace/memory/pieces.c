// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/pieces.h"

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

int pieces_add_gap(struct pieces *pieces, uint64_t end, struct error *error)
{
	struct piece gap = { .offset = pieces_end(pieces), .end = end };

	return gap.offset == end || array_append(&pieces->row, gap) ? 0 : error_no_memory(error);
}

void pieces_free(struct pieces *pieces)
{
	for (size_t i = 0; i < pieces->row.count; i++)
		if (!pieces->row.items[i].is_part)
			free(pieces->row.items[i].memory);
	array_free(&pieces->row);
	free(pieces->frames);
	*pieces = (struct pieces){};
}
