/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A replica in a run: how far it has come, and what its steps and iterations have cost. */
#ifndef EXPERIMENT_PLAYER_H
#define EXPERIMENT_PLAYER_H

#include "experiment/result.h"
#include "experiment/stock.h"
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

/* Summed over the steps that have the shape. */
struct shape_cost {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	uint64_t walks;
	uint64_t bytes_sent;
	uint64_t pages; /* distinct ones in each step, if the routine counts them */
};

struct time_sum {
	uint64_t ps;
	uint32_t iterations;
};

struct player {
	const struct tenant *tenant;
	struct stock stock;
	struct shape_times *shape_times;
	uint32_t earlier_iterations; /* in the rounds before this one */

	/* In the pass at hand. */
	uint32_t iterations; /* that have ended */
	uint64_t origin_ps; /* of the one under way */
	uint64_t last_ps; /* the latest end of its steps so far */
	uint32_t open_steps;
	uint32_t *unmet; /* by step */
	bool sends;
	struct run_result traffic; /* of the real one */
	uint64_t transfer_ps;
	struct latencies latencies;

	/* Of its latest iteration in each pass. */
	struct step_span *spans[PASSES];
	uint64_t time_ps[PASSES];

	struct step_span round; /* when it ran in the latest real pass */

	/* Of the whole run. */
	struct time_sum sums[PASSES][PERIODS];
	uint64_t timed_transfer_ps; /* of its graphs, each from the end of its launch */
	struct run_result timed_traffic;
	struct latencies timed_latencies;
	struct shape_cost *shape_costs[PERIOD_TIMED]; /* first, and steady */
	struct footprint footprint;
};

/* Call player_free() also after a failure. */
int player_init(struct player *player, const struct tenant *tenant, const struct replica *replica,
		const struct placement_request *pod, struct error *error);
void player_free(struct player *player);

static inline const struct routine *player_routine(const struct player *player)
{
	return replica_routine(player->stock.replica);
}

/* The number of the one under way, in the whole run. */
static inline uint32_t player_iteration(const struct player *player)
{
	return player->earlier_iterations + player->iterations;
}

/* Counts what a real run of @built has sent. */
int player_count_job(struct player *player, const struct built *built, const struct job *job,
		     struct error *error);

/* Counts the iteration whose last step has ended. */
void player_count_iteration(struct player *player, enum pass pass, bool is_timed);

#endif /* EXPERIMENT_PLAYER_H */
