/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The state of a run. Each worker owns a range of GPUs, and all advance together in
 * windows of modelled time, each in two phases with a barrier after each:
 *
 *   send:     start the operations that are ready (ops.c), and put the bursts that
 *             leave a port in the window into an outbox for their destination (port.c).
 *   receive:  queue them in the switch (switch.c), translate what arrives
 *             (batch.c), and tell the ports when they have their responses (station.c).
 *
 * A window is no longer than it takes a burst to have an effect on any sender, so
 * nothing that is sent in one can change what else is sent in it. That is why no
 * result depends on the length of a window, or on who owns what.
 *
 * Back-pressure is in credits.h, and what the switch does for groups of GPUs in group.h.
 *
 * A function that takes a worker and returns an int describes its failure in worker->error.
 */
#ifndef POD_FABRIC_STATE_H
#define POD_FABRIC_STATE_H

#include <pthread.h>

#include "pod/fabric/events.h"
#include "pod/fabric/fabric.h"
#include "pod/fabric/graph.h"
#include "pod/fabric/sort.h"
#include "pod/fabric/tags.h"
#include "pod/fabric/uses.h"
#include "util/macros.h"

#define NO_FLOW UINT32_MAX
#define CACHE_LINE 64

/* What one port has still to send of one transfer. */
struct flow {
	uint64_t address;
	uint64_t end;
	uint64_t ready_ps;
	uint32_t full_bursts; /* that are known to come next */
	uint32_t transfer;
	uint32_t next;
	uint16_t destination;
	uint8_t train_flags;
};

/* Both queues are rings of flows, named by the last, whose next is the first. */
struct port {
	uint64_t free_at_ps;
	uint32_t last_serving; /* these take turns */
	uint32_t last_waiting; /* these have not reached the port yet */
	uint32_t nr_serving;
	struct tags tags;
};

/* The receiving end of a link, with the switch's output queue before it. */
struct station {
	uint64_t link_free_at_ps; /* on the senders' side of the network's latency */
	uint64_t forwarded_ps; /* the latest time at which a request has left it */
};

/* Bursts for one station that are past the switch, but do not arrive in this window. */
struct backlog {
	struct train_array trains;
	size_t first;
};

/* A train at its destination. Its address moves on as its bursts are served. */
struct inbound {
	struct train train;
	uint64_t request_ps;
	uint64_t burst_ps;
	/* The bursts that were forwarded a period apart, and when the next would be. */
	uint64_t next_forward_ps;
	uint64_t forwarded;
};

struct gpu {
	struct event_array events; /* a heap */
	ARRAY(struct flow) flows;
	uint32_t first_free_flow;
	uint32_t live_flows;
	size_t held_bursts;
	bool has_mapped; /* see driver.c */
	uint64_t engine_free_at_ps[2]; /* for copies to its host, and from it */
};

/* A batch for one Link MMU. */
struct batch {
	ARRAY(struct linkmmu_burst) bursts;
	ARRAY(struct linkmmu_completion) completions;
	ARRAY(char) data;
	size_t submitted; /* of the bursts */
};

struct worker {
	struct fabric_totals totals;
	struct fabric *fabric;
	pthread_t thread;
	uint32_t first_gpu;
	uint32_t end_gpu;
	uint64_t window_ps; /* its start */
	uint64_t window_end_ps;
	uint64_t windows;
	uint64_t wake_ps; /* the start of the first later window that has work, as seen from here */

	/* Other workers read these, each in the phase in which this one does not write it. */
	struct train_array *outboxes; /* by destination */
	struct reply_array *replies; /* by source */
	struct reply_array *refunds; /* of credits, by source */
	struct repayment_array *repayments; /* by source */
	struct event_array posted[2]; /* for other GPUs, in even and in odd windows */
	uint64_t published_wake_ps;
	bool published_failure;

	/* These are for the GPU at hand. */
	ARRAY(struct inbound) inbound;
	struct key_array arrivals;
	struct sorter sorter;
	struct releases releases;
	struct releases credit_releases;
	struct batch batch;

	struct error error;
} __attribute__((aligned(CACHE_LINE)));

struct fabric {
	struct fabric_job job;
	uint32_t nr_gpus;
	uint32_t nr_stations; /* of each */
	uint32_t burst_requests; /* in a full burst */
	uint32_t max_batch;
	uint64_t request_bytes; /* of a full request */
	uint64_t request_ps;
	uint64_t load_ps; /* of a request without data */
	uint64_t chip_ps;
	uint64_t network_ps;
	uint64_t store_ps;
	uint64_t response_ps;
	/* From a station until the port has the tags; a burst takes them before the on-chip fabric. */
	uint64_t tags_back_ps;
	uint64_t window_length_ps;

	bool driver_maps;
	bool plain; /* see TRAIN_PLAIN_FLAGS */

	struct graph graph;
	struct page_uses *uses; /* empty unless the run warms its TLBs */
	struct gpu *gpus;
	struct port *ports; /* at link_index(), as are the next four */
	struct station *stations;
	struct backlog *backlogs;
	struct link_credits *credits; /* NULL if they are unlimited */
	struct debts *debts; /* NULL, as is the next, for a schedule without groups */
	struct group **groups; /* by their first operation */
	struct worker *workers;
	pthread_mutex_t start_gate;
	pthread_barrier_t barrier;
	bool abandoned;
};

static inline size_t link_index(const struct fabric *fabric, uint32_t gpu, uint32_t station)
{
	return (size_t)gpu * fabric->nr_stations + station;
}

static inline size_t count_links(const struct fabric *fabric)
{
	return (size_t)fabric->nr_gpus * fabric->nr_stations;
}

static inline uint64_t serialisation_ps(const struct fabric_settings *settings, uint64_t bytes)
{
	return div_round_up((bytes + settings->overhead) * PS_PER_SECOND, settings->bandwidth);
}

/* The time that a request takes on a link. */
static inline uint64_t request_ps(const struct fabric *fabric, uint64_t bytes)
{
	if (likely(bytes == fabric->request_bytes))
		return fabric->request_ps;
	return serialisation_ps(&fabric->job.settings->fabric, bytes);
}

static inline uint64_t train_request_ps(const struct fabric *fabric, const struct train *train)
{
	return unlikely(train->flags & TRAIN_LOAD) ? fabric->load_ps :
						     request_ps(fabric, train->bytes);
}

static inline const struct op *fabric_op(const struct fabric *fabric, uint32_t number)
{
	return &fabric->job.schedule->ops.items[number];
}

static inline void wake_at(struct worker *worker, uint64_t time_ps)
{
	worker->wake_ps = min_u64(worker->wake_ps, time_ps);
}

#endif /* POD_FABRIC_STATE_H */
