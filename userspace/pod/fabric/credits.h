/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Credits, hop by hop: a port has them for its input of the switch, and the switch's
 * output for the station's buffer. They are kept as tags are. None comes back sooner
 * than the network's latency after it was taken, and so no window is longer than that.
 * With credits, every train is a single burst.
 */
#ifndef POD_FABRIC_CREDITS_H
#define POD_FABRIC_CREDITS_H

#include "pod/fabric/state.h"

struct credits {
	struct tags pool;
	uint64_t short_since_ps; /* while a burst waits for them, else NEVER */
	uint64_t waited_ps;
};

/* Both directions of the link between a GPU's station and its switch. */
struct link_credits {
	struct credits hops[CREDIT_HOPS];
	struct backlog queue; /* at the switch's output, with the times of departure */
};

static inline struct link_credits *link_credits(const struct fabric *fabric, uint32_t gpu,
						uint32_t station)
{
	return &fabric->credits[link_index(fabric, gpu, station)];
}

static inline uint32_t burst_credits(const struct train *burst)
{
	return burst->flags & TRAIN_LOAD ? 0 : burst->requests * credits_for(burst->bytes);
}

/* Shortens a full burst of @requests, so that whole bursts can use nearly all credits. */
uint32_t credits_fit_burst(const struct fabric_settings *settings, uint32_t requests);

int credits_create(struct fabric *fabric, struct error *error);
void credits_destroy(struct fabric *fabric);
void credits_find_waits(const struct fabric *fabric, struct fabric_totals *totals);

/*
 * Takes the credits for @burst, and moves its time on to when they are there. If that
 * is not in this window, it takes none, and the time is that at which to try again.
 * The pool's window must have begun with worker->credit_releases. False without memory.
 */
bool credits_take(struct worker *worker, struct credits *credits, const struct train *burst,
		  uint64_t *time_ps);

/* These give back the credits of a burst whose first request has moved on at @time_ps. */
bool credits_leave_switch(struct worker *worker, const struct train *burst, uint64_t time_ps);
bool credits_leave_station(struct worker *worker, uint32_t gpu, const struct train *burst,
			   uint64_t time_ps);

/* Takes in what has come back for the ports of @gpu. */
int credits_collect(struct worker *worker, uint32_t gpu);

#endif /* POD_FABRIC_CREDITS_H */
