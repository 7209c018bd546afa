/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a GPU's own software asks of its Link MMU, between the bursts that arrive:
 * prefetches, and the unrelated map that flush_on_map makes costly.
 */
#ifndef POD_FABRIC_DRIVER_H
#define POD_FABRIC_DRIVER_H

#include "pod/fabric/state.h"

/* When the compute time starts. */
int driver_start(struct worker *worker, uint32_t gpu);

/* Has worker->batch translated, with the software's own requests at their places in it. */
int driver_submit(struct worker *worker, uint32_t gpu);

/* Makes the unrelated map, if that is due by @time_ps. */
int driver_catch_up(struct worker *worker, uint32_t gpu, uint64_t time_ps);

#endif /* POD_FABRIC_DRIVER_H */
