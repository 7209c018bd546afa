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

struct trial {
	struct measure of[STATES];
	bool has_queued[NETWORKS]; /* a miss has waited for an MSHR or a walker */
};

struct trial_observer {
	struct observer fabric;
	int (*state_ended)(void *context, enum state state, struct error *error);
};

/* @settings may differ from the experiment's in the Link MMUs. @observer may be NULL. */
int trial_run(struct trial *trial, struct experiment *experiment, const struct settings *settings,
	      const struct trial_observer *observer, struct error *error);

/* Tells the size of the page at an address, in a run whose jobs may each have their own. */
struct page_finder {
	const struct placement *mixed; /* NULL if all have the same */
	enum network network;
	uint64_t page_size;
};

struct page_finder page_finder_of(const struct placement *first, enum network network);
uint64_t page_finder_size(const struct page_finder *finder, uint32_t gpu, uint64_t npa);

#endif /* EXPERIMENT_SIZING_TRIAL_H */
