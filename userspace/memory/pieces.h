/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A buffer's memory is a row of pieces: its parts, and plain memory between them. */
#ifndef MEMORY_PIECES_H
#define MEMORY_PIECES_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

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

/* The same with none. */
int pieces_add_gap(struct pieces *pieces, uint64_t end, struct error *error);

/* Leaves an empty one. */
void pieces_free(struct pieces *pieces);

#endif /* MEMORY_PIECES_H */
