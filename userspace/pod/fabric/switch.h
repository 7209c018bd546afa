/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The switch planes, seen from one destination: an output queue for each station.
 * A burst is cut through, and holds its output for as long as it held its port.
 * Times here leave out the network's latency, which is the same for all.
 */
#ifndef POD_FABRIC_SWITCH_H
#define POD_FABRIC_SWITCH_H

#include "pod/fabric/state.h"

/* Leaves what reaches the stations of @gpu in this window in worker->arrivals, in order. */
int switch_forward(struct worker *worker, uint32_t gpu);

#endif /* POD_FABRIC_SWITCH_H */
