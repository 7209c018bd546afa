/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Moves packets over a link: from its port or its queues, to a switch or to stations. */
#ifndef FABRIC_TRANSMIT_H
#define FABRIC_TRANSMIT_H

#include "fabric/link.h"

/* Sends what can start in the window. */
int transmit_due(struct worker *worker, struct site *site, struct link *link);

#endif /* FABRIC_TRANSMIT_H */
