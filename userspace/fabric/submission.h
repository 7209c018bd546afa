/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a fabric is given: its configuration once, and then each graph to run. */
#ifndef FABRIC_SUBMISSION_H
#define FABRIC_SUBMISSION_H

#include "fabric/observer.h"
#include "fabric/stats.h"
#include "fabric/uses.h"

struct fabric_config {
	const struct topology *topology;
	const struct settings *settings; /* that it was built from */
	const struct placement *placement; /* NULL for a fabric that asks no Link MMU */
	const struct observer *observer; /* or NULL */
	uint32_t workers; /* at least 1; no result depends on it */
	bool moves_data;

	/* Called now and then with the bytes that have arrived since a submission last came. May be NULL. */
	void (*progress)(void *context, uint64_t bytes);
	void *context;
};

struct submission {
	const struct graph *graph;
	const struct target *targets; /* by operation */
	const struct ranges *ranges; /* instead of those, for a graph of strands */
	const struct placement *placement; /* has its page sizes and any data; may be NULL */
	const struct page_uses *uses; /* to translate ahead, or NULL */
	uint64_t prepare_ps; /* when the compute before it starts, and with it any warming */
	uint64_t start_ps; /* when that ends */
	uint64_t translation_ps[NETWORKS]; /* of every request, in a fabric that asks no Link MMU */
	uint64_t seed; /* of the link errors from here on */
	bool runs_alone; /* no other is submitted until it ends, which lets its turns merge */
	uint8_t tenant; /* for the observer */
	struct latencies *latencies; /* to add to, or NULL */

	/* Once it has ended. */
	uint64_t end_ps;
	struct trip_sums trips[TRIP_KINDS];
	uint64_t outcomes[LINKMMU_OUTCOMES]; /* of its translated requests */
	/* If translation took no time. 0 if that could have moved a packet, and so takes a run. */
	uint64_t ideal_end_ps;
};

/* When its first operations may start. */
static inline uint64_t submission_launched_ps(const struct submission *submission,
					      const struct settings *settings)
{
	const struct sender *sender = &submission->graph->sender;

	return submission->start_ps +
	       (sender->has_own_launch ? sender->launch_ps : settings->fabric.launch_ps);
}

#endif /* FABRIC_SUBMISSION_H */
