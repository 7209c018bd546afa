// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each step is the one that loses the least for each bit that it saves. What a step lost when it
 * was last tried stands in until it looks the best, which spares most estimates.
 */
#include "experiment/sizing/descent.h"

#include <math.h>

#define MOVES (2 * KNOBS) /* each knob a step down, or to its least */
#define LEAST_LOSS 1e-7 /* so that the largest saving decides among steps that lose nothing */
#define WORST_EXCESS 2 /* that is of any interest */
#define MINOR_WEIGHT 0.001 /* of p99, if the target is only a time */

struct move {
	struct design to;
	double loss;
	double rate; /* infinite if it cannot be made */
	ssize_t candidate; /* once it has been tried from where the descent is, or else -1 */
};

static double loss_of(const struct pool *pool, size_t index)
{
	struct score score = pool->candidates.items[index].estimate;
	double least_ps = fmax(pool->candidates.items[0].estimate.p99_ps, PS_PER_NS);

	return score.excess + (pool->target->p99_ps ? 1 : MINOR_WEIGHT) * score.p99_ps / least_ps;
}

static void rate_moves(const struct pool *pool, const struct candidate *from, struct move *moves)
{
	for (unsigned int i = 0; i < MOVES; i++) {
		struct move *move = &moves[i];
		uint64_t cost;

		move->to = from->design;
		move->rate = INFINITY;
		if (!space_step(pool->space, &move->to, i / 2, i % 2 ? STEP_TO_LEAST : STEP_DOWN))
			continue;
		cost = lab_cost(pool->lab, &move->to);
		if (cost < from->cost)
			move->rate = (fmax(move->loss, 0) + LEAST_LOSS) /
				     (double)(from->cost - cost);
	}
}

static struct move *best_move(struct move *moves, bool untried)
{
	struct move *best = NULL;

	for (struct move *move = moves; move < moves + MOVES; move++)
		if (!(untried && move->candidate >= 0) &&
		    move->rate < (best ? best->rate : INFINITY))
			best = move;
	return best;
}

static int try_moves(struct pool *pool, size_t at, struct move *moves, struct error *error)
{
	for (unsigned int i = 0; i < LAB_DESKS; i++) {
		struct move *move = best_move(moves, true);

		if (!move)
			break;
		move->candidate = pool_add(pool, &move->to, pool->candidates.items[at].estimate,
					   error);
		if (move->candidate < 0)
			return -1;
	}
	if (pool_estimate(pool, error))
		return -1;
	for (struct move *move = moves; move < moves + MOVES; move++)
		if (move->candidate >= 0)
			move->loss = loss_of(pool, move->candidate) - loss_of(pool, at);
	return 0;
}

static int descend_from(struct pool *pool, const struct design *start, uint32_t most_estimates,
			struct error *error)
{
	ssize_t at = pool_add(pool, start, (struct score){}, error);
	struct move moves[MOVES] = {};

	if (at < 0 || pool_estimate(pool, error))
		return -1;
	while (pool->candidates.items[at].estimate.excess < WORST_EXCESS) {
		struct move *best;

		for (unsigned int i = 0; i < MOVES; i++)
			moves[i].candidate = -1;
		for (;;) {
			rate_moves(pool, &pool->candidates.items[at], moves);
			best = best_move(moves, false);
			if (!best || pool->estimates >= most_estimates)
				return 0;
			if (best->candidate >= 0)
				break;
			if (try_moves(pool, at, moves, error))
				return -1;
		}
		at = best->candidate;
	}
	return 0;
}

/* Large L1s make the L2 look useless, and a large L2 the walkers, so each gets its turn. */
int descend(struct pool *pool, struct error *error)
{
	static const enum knob shrunk[] = { KNOB_L1_ENTRIES, KNOB_L2_ENTRIES };
	uint32_t share = pool->most_estimates / 4;
	struct design start = pool->space->ample;

	if (descend_from(pool, &start, 2 * share, error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(shrunk); i++)
		if (space_step(pool->space, &start, shrunk[i], STEP_TO_LEAST) &&
		    descend_from(pool, &start, min_u64(pool->estimates + share, 3ULL * share),
				 error))
			return -1;
	for (enum knob knob = 0; knob < KNOBS; knob++)
		space_step(pool->space, &start, knob, STEP_TO_LEAST);
	return pool_add(pool, &start, (struct score){}, error) < 0 ? -1 :
								     pool_estimate(pool, error);
}
