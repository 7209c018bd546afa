/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The receiving end of the links: forwards requests once they are translated, and responds. */
#ifndef POD_FABRIC_STATION_H
#define POD_FABRIC_STATION_H

#include "pod/fabric/state.h"

/* Serves worker->arrivals. */
int stations_receive(struct worker *worker, uint32_t gpu);

#endif /* POD_FABRIC_STATION_H */
