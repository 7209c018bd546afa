/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Graphs through a pod's Link MMUs, which start cold and keep their entries from one to the
 * next, and what translation adds to each. All GPUs begin each together, once the last has ended.
 */
#ifndef EXPERIMENT_RUN_H
#define EXPERIMENT_RUN_H

#include <stdatomic.h>

#include "experiment/result.h"

#define PROGRESS_WHOLE 1000000

struct run_options {
	enum linkmmu_backend backend;
	enum warm warm;
	uint32_t workers; /* 0 chooses by the machine and the work; no result depends on it */
	uint32_t most_workers; /* that it may choose, if not 0 */
	bool verify; /* needs graphs that keep their expectations */
	bool skips_ideal; /* leaves the ideal time and the cost of hits 0, which saves their runs */
	const struct observer *observer; /* or NULL */
	atomic_uint *progress; /* up to PROGRESS_WHOLE, for another thread to read; or NULL */
};

/* Enough for the phases of a layer, which the next layer may repeat. */
#define RUN_MEMOS 4

/* What a graph takes without the Link MMUs. A time is 0 until it is known. */
struct memo {
	uint64_t digest;
	uint64_t ideal_ps;
	uint64_t all_hits_ps;
};

/* A graph runs up to three times. */
enum pass {
	PASS_REAL,
	PASS_IDEAL,
	PASS_ALL_HITS
};

struct run {
	const struct settings *settings;
	struct run_options options;
	const struct graph *placed;
	struct topology topology;
	struct placement *placement;
	struct fabric *fabric;
	struct fabric *reference; /* once an ideal time has needed it */

	struct targets targets; /* of the last graph, unless that was the placed one */
	struct page_uses uses; /* of the last graph, if it was warmed */
	struct memo memos[RUN_MEMOS];
	struct linkmmu_counters counters; /* of the pod, after the last graph */
	__uint128_t station_ps; /* bounds the sum of the counters' latencies, to notice a wrap */
	struct link_use *link_uses; /* by all graphs so far */

	uint64_t graphs; /* to be run, for options.progress; the caller may raise it from 1 */
	uint64_t graphs_done;
	uint64_t bytes; /* of the one at hand */
	enum pass pass;
};

/* The threads of a run that has work for @useful. */
uint32_t run_workers(const struct run_options *options, uint64_t useful);

/* Places the buffers of @graph. It and @settings must outlive @run, which must not move. */
int run_open(struct run *run, const struct graph *graph, const struct settings *settings,
	     const struct run_options *options, struct error *error);

/*
 * Lets @compute_ps pass, which is not part of the result's time, and runs @graph. That is the
 * placed one, or one that placement_resolve() takes. Adds to @latencies, unless that is NULL.
 */
int run_graph(struct run *run, const struct graph *graph, uint64_t compute_ps,
	      struct latencies *latencies, struct run_result *result, struct error *error);

/* Tells the observer that the last graph has ended. */
int run_finish(struct run *run, struct error *error);
void run_close(struct run *run);

int run_read_counters(const struct placement *placement, uint32_t gpu,
		      struct linkmmu_counters *counters, struct error *error);

#endif /* EXPERIMENT_RUN_H */
