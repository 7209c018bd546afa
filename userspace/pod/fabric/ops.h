/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Starts each operation of the schedule when all that it waits for has ended. */
#ifndef POD_FABRIC_OPS_H
#define POD_FABRIC_OPS_H

#include "pod/fabric/state.h"

/* Queues the operations of the worker's GPUs that wait for nothing. */
int ops_seed(struct worker *worker);

/* Takes in what other GPUs told the worker's in the window before. */
int ops_collect_posted(struct worker *worker);

int ops_start_ready(struct worker *worker, uint32_t gpu);

/* For a burst that is TRAIN_AWAITED. The last of its transfer ends that. */
int ops_note_stored(struct worker *worker, const struct train *train, uint64_t time_ps);

#endif /* POD_FABRIC_OPS_H */
