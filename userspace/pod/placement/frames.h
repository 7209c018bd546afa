/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Memory for a sparse buffer: only the 4 KiB frames that are stored to get any. */
#ifndef POD_PLACEMENT_FRAMES_H
#define POD_PLACEMENT_FRAMES_H

#include "pod/placement/placement.h"
#include "pod/placement/plan.h"

struct frame {
	uint64_t offset; /* in the buffer */
	uint64_t end;
	uint64_t spa;
};

ARRAY_STRUCT(frames, struct frame);

/* Those of the plan's loaded buffer, by offset. Its senders must have imported it. */
int frames_find(struct frames *frames, const struct placement *placement, const struct plan *plan,
		uint32_t gpu, struct error *error);

/* Pins a row of frames at @memory behind them. */
int frames_pin(const struct frames *frames, const struct plan *plan, struct linkmmu *mmu,
	       const uint8_t *memory, struct error *error);

#endif /* POD_PLACEMENT_FRAMES_H */
