// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each step is the one that loses the least for each bit that it saves. What a step lost when it
 * was last tried stands in until it looks the best, which spares most estimates.
 */
#include "experiment/sizing/descent.h"

#include <math.h>

#define STEPS_DOWN STEP_UP
#define MOVES (STEPS_DOWN * KNOBS)
#define LEAST_LOSS 1e-7 /* so that the largest saving decides among steps that lose nothing */
#define WORST_EXCESS 2 /* that is of any interest */
#define MINOR_WEIGHT 0.001 /* of p99, if the target is only a time */

struct move {
	struct design to;
	double loss;
	double rate; /* infinite if it cannot be made */
	ssize_t candidate; /* once it has been tried from where the descent is, or else -1 */
};

static double loss_of(const struct candidates *candidates, size_t index)
{
	const struct candidate *candidate = &candidates->list.items[index];
	struct score score = candidate->estimate;
	double least_ps = fmax(candidates->list.items[0].estimate.p99_ps, PS_PER_NS);

	/* So that it passes the cheapest design that is quick to run. */
	if (candidates_is_slow(candidates, candidate))
		score.excess += WORST_EXCESS;
	return score.excess +
	       (candidates->target->p99_ps ? 1 : MINOR_WEIGHT) * score.p99_ps / least_ps;
}

static void rate_moves(const struct candidates *candidates, const struct candidate *from,
		       struct move *moves)
{
	for (unsigned int i = 0; i < MOVES; i++) {
		struct move *move = &moves[i];
		uint64_t cost;

		move->to = from->design;
		move->rate = INFINITY;
		if (!space_step(candidates->space, &move->to, i / STEPS_DOWN, i % STEPS_DOWN))
			continue;
		cost = evaluator_cost(candidates->evaluator, &move->to);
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

static int try_moves(struct candidates *candidates, size_t at, struct move *moves,
		     struct error *error)
{
	for (unsigned int i = 0; i < RUNS_AT_ONCE; i++) {
		struct move *move = best_move(moves, true);

		if (!move)
			break;
		move->candidate = candidates_add(candidates, &move->to,
						 candidates->list.items[at].estimate, error);
		if (move->candidate < 0)
			return -1;
	}
	if (candidates_estimate(candidates, error))
		return -1;
	for (struct move *move = moves; move < moves + MOVES; move++)
		if (move->candidate >= 0)
			move->loss = loss_of(candidates, move->candidate) - loss_of(candidates, at);
	return 0;
}

static int descend_from(struct candidates *candidates, const struct design *start,
			uint32_t most_estimates, struct error *error)
{
	ssize_t at = candidates_add(candidates, start, (struct score){}, error);
	struct move moves[MOVES] = {};

	if (at < 0 || candidates_estimate(candidates, error))
		return -1;
	while (candidates->list.items[at].estimate.excess < WORST_EXCESS) {
		struct move *best;

		for (unsigned int i = 0; i < MOVES; i++)
			moves[i].candidate = -1;
		for (;;) {
			rate_moves(candidates, &candidates->list.items[at], moves);
			best = best_move(moves, false);
			if (!best || candidates->estimates >= most_estimates)
				return 0;
			if (best->candidate >= 0)
				break;
			if (try_moves(candidates, at, moves, error))
				return -1;
		}
		at = best->candidate;
	}
	return 0;
}

/* Large L1s make the L2 look useless, and a large L2 the walkers, so each gets its turn. */
int descend(struct candidates *candidates, struct error *error)
{
	static const enum knob shrunk[] = { KNOB_L1_ENTRIES, KNOB_L2_ENTRIES };
	uint32_t share = candidates->budget->estimates / 4;
	struct design start = candidates->space->ample;

	if (descend_from(candidates, &start, 2 * share, error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(shrunk); i++)
		if (space_step(candidates->space, &start, shrunk[i], STEP_TO_LEAST) &&
		    descend_from(candidates, &start,
				 min_u64(candidates->estimates + share, 3ULL * share), error))
			return -1;
	for (enum knob knob = 0; knob < KNOBS; knob++)
		space_step(candidates->space, &start, knob, STEP_TO_LEAST);
	return candidates_add(candidates, &start, (struct score){}, error) < 0 ?
		       -1 :
		       candidates_estimate(candidates, error);
}
