/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a GPU's software does about translation beside a submission's own traffic: probes of its peers'
 * pages, prefetches of its own, and the unrelated maps that flush_on_map makes costly.
 */
#ifndef FABRIC_SOFTWARE_H
#define FABRIC_SOFTWARE_H

#include "fabric/batch.h"
#include "fabric/task.h"

#define PROBE_BYTES 4 /* UALink's smallest request */

/* At equal times, in this order. */
enum chore_kind {
	CHORE_MAP,
	CHORE_FIRST_PREFETCHES,
	CHORE_PREFETCH, /* one of those, which has had to wait for its station */
};

struct chore {
	uint64_t time_ps;
	enum chore_kind kind;
	uint16_t task;
	uint32_t use; /* of a CHORE_PREFETCH */
};

struct software {
	ARRAY(struct chore) chores; /* a heap */
	uint64_t map_period_ps; /* of the maps at map.rate, or 0 */
	uint64_t next_map_ps;
	bool prefetches; /* for some submission, so far */
};

static inline bool software_is_active(const struct software *software)
{
	return software->chores.count || software->prefetches || software->map_period_ps;
}

/* 0 unless maps come at a rate, and matter. */
static inline uint64_t software_map_period_ps(const struct fabric_config *config,
					      enum network network)
{
	const struct settings *settings = &config->topology->settings[network];

	if (!config->placement || !(settings->mmu.flags & LINKMMU_CONFIG_FLUSH_ON_MAP))
		return 0;
	return settings->warm.map_rate ? PS_PER_SECOND / settings->warm.map_rate : 0;
}

void software_init(struct entrance *entrance, const struct fabric_config *config);

/* Plans what the GPUs of @task do at their own Link MMUs. */
int software_launch(struct worker *worker, const struct task *task);

int software_send_probes(struct worker *worker, struct site *site, const struct task *task);

/* Does the chores that are due by @time_ps. */
int software_catch_up(struct worker *worker, struct entrance *entrance, uint64_t time_ps);

/* Does what must reach the Link MMU before @packet does. */
int software_precede(struct worker *worker, struct entrance *entrance, const struct packet *packet,
		     const struct stripes *stripes);

#endif /* FABRIC_SOFTWARE_H */
