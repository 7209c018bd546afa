/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One run of a design, from cold and on into the steady state, and how each job fared in it. */
#ifndef EXPERIMENT_SIZING_TRIAL_H
#define EXPERIMENT_SIZING_TRIAL_H

#include "experiment/experiment.h"

#define P99 0.99

enum state {
	STATE_FIRST,
	STATE_STEADY,
	STATES,
};

struct job_measure {
	uint64_t transfer_ps; /* of an iteration's graphs, without launch and compute */
	uint64_t p99_ps; /* of translation */
};

/* A workload that is no scenario is one job. */
struct measure {
	uint64_t time_ps; /* as a run shows it */
	struct job_measure jobs[MAX_TENANTS];
};

/* A count that grows as the time of a run does, by one for some 60 ns. */
struct work {
	uint64_t done;
	uint64_t unmerged; /* if no turns had been merged */
};

#define WORK_PER_STATION 200 /* to set one up */

static inline bool work_has_merged(struct work work)
{
	return work.unmerged > work.done;
}

struct trial {
	bool has_gangs; /* which are right only while the L2 holds all pages */
	struct measure of[STATES];
	bool has_queued[NETWORKS]; /* a miss has waited for an MSHR or a walker */
	struct work work; /* also if it has failed */
};

/* The first two are as in struct observer, and see the NICs too. */
struct trial_observer {
	int (*begin)(void *context, const struct placement *first, struct error *error);
	int (*translated)(void *context, const struct observed_batch *batch, struct error *error);
	int (*state_ended)(void *context, enum state state, struct error *error);
	void *context;
};

struct trial_options {
	const struct trial_observer *observer; /* or NULL */
	bool keeps_turns; /* apart, which a plain run may merge */
	uint64_t most_work; /* beyond which it fails; or 0 */
	const atomic_bool *stop; /* makes it fail */
	uint32_t cpus;
};

int trial_run(struct trial *trial, const struct experiment *experiment,
	      const struct trial_options *options, struct error *error);

#endif /* EXPERIMENT_SIZING_TRIAL_H */
