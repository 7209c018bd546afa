/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a placement holds, for the files that make it up. */
#ifndef POD_PLACEMENT_STATE_H
#define POD_PLACEMENT_STATE_H

#include "pod/placement/index.h"
#include "pod/placement/pieces.h"
#include "pod/placement/placement.h"
#include "pod/placement/plan.h"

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

#endif /* POD_PLACEMENT_STATE_H */
