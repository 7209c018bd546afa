/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A replica in a run: how far it has come, and what its phases and iterations have cost. */
#ifndef EXPERIMENT_RUNNER_H
#define EXPERIMENT_RUNNER_H

#include "experiment/result.h"
#include "experiment/graph_cache.h"
#include "memory/footprint.h"

/* Everything runs up to three times, the last two without the Link MMUs. */
enum pass {
	PASS_REAL,
	PASS_IDEAL,
	PASS_ALL_HITS,
	PASSES,
};

/* Of iterations. The first and the steady ones are all; either kind may be timed. */
enum period {
	PERIOD_FIRST,
	PERIOD_STEADY,
	PERIOD_TIMED,
	PERIODS,
};

/* What a graph takes in each pass but the real one, with nothing beside it. 0 until it is known. */
struct solo_times {
	uint64_t ps[PASSES];
};

struct shape_times {
	struct solo_times measured;
	struct solo_times latest; /* as they follow from its latest real run */
};

/* Summed over the phases that have the shape. */
struct shape_cost {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	uint64_t walks;
	uint64_t bytes_sent;
	uint64_t pages; /* distinct ones in each phase, if the routine counts them */
};

struct time_sum {
	uint64_t ps;
	uint32_t iterations;
};

struct runner {
	const struct tenant *tenant;
	struct graph_cache cache;
	struct shape_times *shape_times;
	uint32_t earlier_iterations; /* in the rounds before this one */

	/* In the pass at hand. */
	uint32_t iterations; /* that have ended */
	uint64_t origin_ps; /* of the one under way */
	uint64_t last_ps; /* the latest end of its phases so far */
	uint32_t open_phases;
	uint32_t *unmet; /* by phase */
	bool sends;
	struct run_result traffic; /* of the real one */
	uint64_t transfer_ps;
	struct latencies latencies;

	/* Of its latest iteration in each pass. */
	struct phase_span *spans[PASSES];
	uint64_t time_ps[PASSES];

	struct phase_span round; /* when it ran in the latest real pass */

	/* Of the whole run. */
	struct time_sum sums[PASSES][PERIODS];
	uint64_t timed_transfer_ps; /* of its graphs, each from the end of its launch */
	struct run_result timed_traffic;
	struct latencies timed_latencies;
	struct shape_cost *shape_costs[PERIOD_TIMED]; /* first, and steady */
	struct footprint footprint;
};

/* Call runner_free() also after a failure. */
int runner_init(struct runner *runner, const struct tenant *tenant, const struct replica *replica,
		const struct placement_request *request, struct error *error);
void runner_free(struct runner *runner);

static inline const struct routine *runner_routine(const struct runner *runner)
{
	return replica_routine(runner->cache.replica);
}

/* The number of the one under way, in the whole run. */
static inline uint32_t runner_iteration(const struct runner *runner)
{
	return runner->earlier_iterations + runner->iterations;
}

/* Counts what a real run of @cached has sent. */
int runner_count_graph(struct runner *runner, const struct cached_graph *cached,
		       const struct submission *submission, struct error *error);

/* Counts the iteration whose last phase has ended. */
void runner_count_iteration(struct runner *runner, enum pass pass, bool is_timed);

#endif /* EXPERIMENT_RUNNER_H */
