/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A buffer's memory is a row of pieces: its parts, and plain memory between them. */
#ifndef POD_PLACEMENT_PIECES_H
#define POD_PLACEMENT_PIECES_H

#include "pod/placement/frames.h"

struct piece {
	uint64_t offset;
	uint64_t end;
	uint8_t *memory;
	bool is_part;
};

/* All zeros is an empty one. */
struct pieces {
	uint8_t *frames; /* of a sparse buffer, whose other pieces have no memory */
	ARRAY(struct piece) row;
};

static inline uint64_t pieces_end(const struct pieces *pieces)
{
	return pieces->row.count ? pieces->row.items[pieces->row.count - 1].end : 0;
}

/* Extends a buffer to @end with a part's memory, or with plain memory if @part is NULL. */
int pieces_add(struct pieces *pieces, uint64_t end, uint8_t *part, struct error *error);

/* Makes an empty buffer a sparse one, with memory behind @frames alone. */
int pieces_add_frames(struct pieces *pieces, const struct frames *frames, struct error *error);

void pieces_free(struct pieces *pieces);

#endif /* POD_PLACEMENT_PIECES_H */
