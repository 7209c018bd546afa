/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Where the lanes of a link enter a GPU. Each has a station, which has its requests
 * translated, forwards them to memory, and answers them.
 */
#ifndef FABRIC_STATION_H
#define FABRIC_STATION_H

#include "fabric/arrival.h"

/* @packet, whose requests take @each_ps, has started to reach the end of @link. */
int station_expect(struct worker *worker, struct site *site, struct link *link,
		   struct packet *packet, uint64_t each_ps);

/* Serves the packets in worker->mailbox.due. */
int stations_serve(struct worker *worker, struct entrance *entrance);

#endif /* FABRIC_STATION_H */
