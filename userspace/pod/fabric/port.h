/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sending end of a link: serves its transfers in turn, a burst at a time. */
#ifndef POD_FABRIC_PORT_H
#define POD_FABRIC_PORT_H

#include "pod/fabric/state.h"

/* Puts the bursts that leave the ports of @gpu in this window into the worker's outboxes. */
int ports_send(struct worker *worker, uint32_t gpu);

#endif /* POD_FABRIC_PORT_H */
