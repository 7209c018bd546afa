/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a placement holds, for the files that make it up. */
#ifndef POD_PLACEMENT_STATE_H
#define POD_PLACEMENT_STATE_H

#include "pod/placement/index.h"
#include "pod/placement/placement.h"
#include "pod/placement/plan.h"

/* A buffer's memory is a row of pieces: its parts, and plain memory between them. */
struct piece {
	uint64_t offset;
	uint64_t end;
	uint8_t *memory;
	bool is_part;
};

struct pieces {
	uint8_t *frames; /* of a sparse buffer, whose other pieces have no memory */
	ARRAY(struct piece) row;
};

struct placement {
	const struct schedule *schedule;
	struct linkmmu_pod *pod;
	uint64_t *addresses; /* for each transfer, its sender's VA of the destination */
	struct pieces *buffers; /* at buffer_index(), or NULL without data */

	const struct schedule *selected;
	/* Both stay empty until another schedule than the placed one is selected. */
	struct transfer_index index;
	ARRAY(uint64_t) selected_addresses;
};

static inline uint64_t end_of(const struct pieces *pieces)
{
	return pieces->row.count ? pieces->row.items[pieces->row.count - 1].end : 0;
}

#endif /* POD_PLACEMENT_STATE_H */
