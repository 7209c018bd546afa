/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Hands packets to a Link MMU, as a burst for each station that they reach. */
#ifndef FABRIC_TRANSLATE_H
#define FABRIC_TRANSLATE_H

#include <sys/types.h>

#include "fabric/batch.h"

/* Whether @packet goes to the Link MMU. Untranslated data does too, to reach the memory behind it. */
static inline bool translate_takes(const struct fabric_config *config, const struct packet *packet)
{
	if (!config->placement || packet->flags & PACKET_OWN || packet->kind == PACKET_RESPONSE)
		return false;
	return packet->flags & PACKET_TRANSLATED || config->moves_data;
}

/*
 * Takes one or more of @packets, and returns how many, or -1. The completions for those that
 * translate_takes() are then in worker->batch, in the order of their stripes.
 */
ssize_t translate_packets(struct worker *worker, struct entrance *entrance,
			  struct packet *const *packets, size_t count);

#endif /* FABRIC_TRANSLATE_H */
