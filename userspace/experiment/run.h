/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A pod with its tenants in place. Its Link MMUs start cold, and keep their entries from one
 * round to the next.
 */
#ifndef EXPERIMENT_RUN_H
#define EXPERIMENT_RUN_H

#include "experiment/runner.h"

/* Enough for the phases of a layer, which the next layer may repeat. */
#define RUN_MEMOS 4

/* Of a graph that varies, and yet may come again. */
struct memo {
	uint64_t digest;
	struct solo_times times;
};

/* In graphs, for options.progress. */
struct run_work {
	uint64_t all;
	uint64_t done;
};

struct run {
	struct pod pod;
	const struct settings *settings;
	struct run_options options;
	struct topology topology;
	struct placement *placement; /* the first, which has the pod */
	struct fabric *fabric;
	struct fabric *reference; /* once an ideal time has needed it */
	ARRAY(struct runner) runners; /* by tenant and replica */

	struct memo memos[RUN_MEMOS];
	struct linkmmu_counters counters[NETWORKS]; /* of the pod, after the last round */
	__uint128_t station_ps; /* bounds the sum of the counters' latencies, to notice a wrap */
	struct link_use *link_uses; /* by all rounds so far */
	uint64_t seeds[PASSES]; /* a graph takes the next one, for its link errors */
	uint64_t clock_ps[2]; /* the end of the latest pass with the Link MMUs, and without */

	struct run_work work; /* the caller may set it */
	enum pass pass; /* of the latest graph */
	uint64_t bytes;
};

/* The threads of a run that has work for @useful. */
uint32_t run_workers(const struct run_options *options, uint64_t useful);

/* Places all buffers. The tenants and @settings must outlive @run, which must not move. */
int run_open(struct run *run, const struct pod *pod, const struct settings *settings,
	     const struct run_options *options, struct error *error);

/* Tells the observer that the last round has ended. */
int run_finish(struct run *run, struct error *error);
void run_close(struct run *run);

int run_read_counters(struct linkmmu *mmu, uint32_t gpu, struct linkmmu_counters *counters,
		      struct error *error);

/* The fabric of @pass, or NULL after a failure. */
struct fabric *run_fabric(struct run *run, enum pass pass, struct error *error);
void run_abandon_fabrics(struct run *run);

/* Moves to @result what the links have counted. */
void run_take_link_uses(struct run *run, struct run_result *result);

/* Moves to @result what the Link MMUs have counted in its round. */
int run_take_counters(struct run *run, struct run_result *result, struct error *error);
void run_count_work(struct run *run);

/* Sets what each translation takes in a pass without the Link MMUs. Returns whether any does. */
static inline bool run_time_translation(const struct run *run, enum pass pass,
					struct submission *submission)
{
	bool takes_time = false;

	for (enum network network = 0; network < run->topology.networks; network++) {
		const struct linkmmu_tlb_config *l1 = &mmu_of_network(run->settings, network)->l1;

		submission->translation_ps[network] = pass == PASS_ALL_HITS && l1->entries ?
							      l1->latency_ps :
							      0;
		takes_time |= submission->translation_ps[network];
	}
	return takes_time;
}

#endif /* EXPERIMENT_RUN_H */
