/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The parts of a fabric. A request's way through them:
 *
 *   executor > port > link > switch > link > station > Link MMU
 *
 * transmit.c moves packets along that way, and an agenda tells each executor what has ended.
 *
 * Each GPU is a site, with the links that the topology gives it, and each worker owns a
 * range of sites. All advance together in windows of modelled time. In a window they
 * serve one stage of links after the other, each with the lag at which traffic can first
 * reach it, and last the stations.
 *
 * Whatever goes back against that order, as tags, credits and news of an operation's
 * end do, takes at least a window. So nothing in a window depends on a later part of it,
 * and no result on who owns which site.
 *
 * A worker writes only to its own sites, with their links, ports and lanes, to its own tally of
 * each task, and to the state of operations that start or end there. All else goes by mail.
 *
 * A function that takes a worker describes its failure in worker->error.
 */
#ifndef FABRIC_ENGINE_H
#define FABRIC_ENGINE_H

#include <pthread.h>

#include "fabric/agenda.h"
#include "fabric/congestion.h"
#include "fabric/executor.h"
#include "fabric/fabric.h"
#include "fabric/link.h"
#include "fabric/mail.h"
#include "fabric/port.h"
#include "fabric/software.h"
#include "fabric/station.h"
#include "fabric/switch.h"

/* Those of the links, and then one for the stations of each network. */
#define MAX_STAGES (MAX_LINK_STAGES + NETWORKS)

#define CACHE_LINE 64

/* Where one network enters a GPU: its Link MMU, with the stations before it. */
struct entrance {
	const struct network_spec *network;
	struct site *site;
	struct lane *lanes; /* by station */
	struct software software;
};

struct site {
	struct packets inbox[MAX_STAGES];
	uint32_t first_link[MAX_LINK_STAGES];
	uint32_t end_link[MAX_LINK_STAGES];
	struct agenda agenda;
	struct executor executor;
	struct flows flows;
	struct joins joins;
	struct entrance entrances[NETWORKS];
	uint32_t gpu;
};

/* What a worker tells the others at the end of a window. */
struct verdict {
	uint64_t wake_ps;
	uint64_t arrived_bytes;
	bool met_contention;
	bool failed;
};

struct worker {
	struct fabric *fabric;
	uint32_t number;
	uint32_t first_site;
	uint32_t end_site;
	pthread_t thread;

	uint64_t windows;
	uint64_t window_ps; /* its start, in the first stage */
	uint64_t end_ps; /* of the window, in the stage at hand */
	bool may_merge;
	struct verdict now;
	struct verdict last; /* for the others to read */

	struct mailbox mailbox;
	struct batch batch;
	struct error error;
} __attribute__((aligned(CACHE_LINE)));

struct fabric {
	struct fabric_config config;
	const struct topology *topology;
	struct network_spec networks[NETWORKS];
	uint32_t max_batch;

	uint32_t stations_stage; /* the first */
	uint32_t stages;
	uint64_t lag_ps[MAX_STAGES];
	uint64_t window_length_ps;
	uint64_t now_ps;
	uint64_t last_end_ps; /* of any submission */
	/* The earliest start of a submission under way. No wait before it counts. */
	uint64_t count_from_ps;

	struct site *sites;
	/* By site: nothing there is due sooner. Apart from the sites, as every window reads all. */
	uint64_t wake_ps[MAX_STAGES][POD_MAX_GPUS];
	struct link *links;
	struct link_use *link_uses;
	struct port *ports; /* of the links of the first stage */
	struct tasks tasks;
	uint64_t ops_submitted;
	uint32_t running;

	struct worker *workers;
	pthread_mutex_t start_gate;
	pthread_barrier_t barrier;
	bool abandoned;
};

static inline struct task *task_of(const struct worker *worker, uint16_t task)
{
	return worker->fabric->tasks.items[task];
}

static inline struct tally *tally_of(const struct worker *worker, uint16_t task)
{
	return &task_of(worker, task)->tallies[worker->number];
}

static inline const struct op *op_of(const struct worker *worker, const struct packet *packet)
{
	return &task_of(worker, packet->task)->ops[packet->op];
}

static inline struct link *inlet_of(const struct worker *worker, const struct packet *packet)
{
	return &worker->fabric->links[packet->inlet];
}

/* There is work for @site at @time_ps, in @stage. */
static inline void site_wake(const struct worker *worker, const struct site *site, uint32_t stage,
			     uint64_t time_ps)
{
	uint64_t *wake_ps = &worker->fabric->wake_ps[stage][site->gpu];

	*wake_ps = min_u64(*wake_ps, time_ps);
}

#endif /* FABRIC_ENGINE_H */
