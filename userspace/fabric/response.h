/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The way back to a sender: the data of reads and atomics, and the news of a packet's end. */
#ifndef FABRIC_RESPONSE_H
#define FABRIC_RESPONSE_H

#include "fabric/arrival.h"

/* The data for @arrival leaves memory at @time_ps, and goes back by the links that it came by. */
int response_send(struct worker *worker, struct site *site, const struct arrival *arrival,
		  uint64_t time_ps);

/* @packet has come to its end at @time_ps, and its sender knows at @known_ps. */
int response_finish(struct worker *worker, const struct packet *packet, uint64_t time_ps,
		    uint64_t known_ps);

/* Responses pass the requests that a station holds up. */
int response_receive(struct worker *worker, struct arrival *arrival);

#endif /* FABRIC_RESPONSE_H */
