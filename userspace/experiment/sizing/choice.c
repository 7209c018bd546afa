// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/choice.h"

#include <math.h>

#define LEAST_SAVING 0.002 /* of the cost, in the mean, that is worth a run */
#define TOO_SMALL_ODDS 0.01
#define LEAST_GAIN 0.02 /* as a logarithm: less of one in time or p99 counts as none */

/* The share of the cost that it saves, times the odds that it meets the target. */
static double expected_saving(const struct candidates *candidates, const struct aim *aim,
			      const struct candidate *candidate)
{
	double ratio = target_ratio(candidates->target, candidates_predict(candidates, candidate));
	double odds = (candidate->is_too_small ? TOO_SMALL_ODDS : 1) / (1 + pow(ratio, 6));

	if ((double)candidate->cost >= aim->cost_to_beat)
		return -INFINITY;
	return odds * log(aim->cost_to_beat / (double)candidate->cost) - LEAST_SAVING;
}

/* By how much it beats each point of the frontier in something, at the least. */
static double expected_gain(const struct candidates *candidates, const struct aim *aim,
			    const struct candidate *candidate)
{
	const struct candidate *unlimited = candidates->list.items;
	struct score score = candidates_predict(candidates, candidate);
	double grain = target_grain(candidates->target), least = INFINITY;

	array_for_each(point, &aim->frontier) {
		struct score other = point->verdict.score;
		double cheaper = (double)point->tried->cost / (double)candidate->cost;
		double quicker = fmax((other.excess + grain) / (score.excess + grain),
				      (other.p99_ps + 1) / (score.p99_ps + 1));

		/* Nothing is to be gained beyond a design that is as good as an unlimited one. */
		if (cheaper <= 1 && !other.excess && other.p99_ps <= unlimited->real.p99_ps)
			return -INFINITY;
		/* Times spread far more widely than costs. */
		least = fmin(least, fmax(cheaper, sqrt(quicker) - LEAST_GAIN));
	}
	return log(least) - LEAST_SAVING;
}

/* With more than the usual runs, it also tries designs that promise nothing. */
static bool is_thorough(const struct candidates *candidates)
{
	return candidates->budget->runs > USUAL_RUNS;
}

/* -1 if none is worth a run. */
static ssize_t most_promising(const struct candidates *candidates, const struct aim *aim)
{
	double most = is_thorough(candidates) ? -INFINITY : 0;
	ssize_t best = -1;

	for (size_t i = 0; i < candidates->list.count; i++) {
		const struct candidate *candidate = &candidates->list.items[i];
		double worth;

		if (candidate->is_chosen ||
		    (!aim->allows_slow && candidates_is_slow(candidates, candidate)))
			continue;
		worth = (aim->is_frontier ? expected_gain : expected_saving)(candidates, aim,
									     candidate);
		if (worth > most) {
			most = worth;
			best = (ssize_t)i;
		}
	}
	return best;
}

int add_neighbours(struct candidates *candidates, const struct aim *aim, size_t index,
		   enum step step, struct error *error)
{
	struct candidate from = candidates->list.items[index];
	bool is_complete = true;

	if (from.steps_taken & BIT(step))
		return 0;
	for (enum knob knob = 0; knob < KNOBS; knob++) {
		struct design design = from.design;
		ssize_t added;

		if (!space_step(candidates->space, &design, knob, step))
			continue;
		if (!aim->is_frontier &&
		    (double)evaluator_cost(candidates->evaluator, &design) >= aim->cost_to_beat) {
			is_complete = false;
			continue;
		}
		added = candidates_add(candidates, &design, from.estimate, error);
		if (added < 0)
			return -1;
		candidates->list.items[added].ends_merging |= from.ends_merging && step != STEP_UP;
	}
	if (is_complete)
		candidates->list.items[index].steps_taken |= BIT(step);
	return candidates_estimate(candidates, error);
}

/* The user's own design and the unlimited one need not lie on the ladders of the others. */
static int add_neighbours_of_run(struct candidates *candidates, const struct aim *aim,
				 const struct tried *tried, struct error *error)
{
	ssize_t index = candidates_add(candidates, &tried->design, (struct score){}, error);

	if (index < 0)
		return -1;
	if (history_is_baseline(aim->history, tried))
		return 0;
	return add_neighbours(candidates, aim, index, STEP_DOWN, error) ?:
		       add_neighbours(candidates, aim, index, STEP_UP, error);
}

static int update_aim(struct candidates *candidates, struct aim *aim, struct error *error)
{
	const struct history *history = aim->history;
	const struct tried *best = history_best(history, candidates->cases);

	aim->cost_to_beat = (double)best->cost;
	/* Until one meets the target, even the largest is worth a run. */
	if (!history_judge(history, best, candidates->cases).meets_target)
		aim->cost_to_beat = 4 * (double)max_u64(best->cost, history->tried.items->cost);
	if (!aim->is_frontier)
		return add_neighbours_of_run(candidates, aim, best, error);
	if (!history_frontier(history, candidates->cases, &aim->frontier))
		return error_no_memory(error);
	/* A guess is no reason to think that a design lies on the frontier. */
	array_for_each(point, &aim->frontier)
		if ((is_thorough(candidates) || candidates_may_estimate(candidates)) &&
		    add_neighbours_of_run(candidates, aim, point->tried, error))
			return -1;
	return 0;
}

/* Estimates are cheap, so it first looks whether a smaller one promises more. */
int choose_runs(struct candidates *candidates, struct aim *aim, size_t *chosen, uint32_t most,
		struct error *error)
{
	uint32_t count = 0;

	if (update_aim(candidates, aim, error))
		return -1;
	while (count < most) {
		ssize_t best = most_promising(candidates, aim);
		size_t known = candidates->list.count;

		if (best < 0)
			break;
		if (candidates_may_estimate(candidates) &&
		    add_neighbours(candidates, aim, best, STEP_DOWN, error))
			return -1;
		if (candidates->list.count > known)
			continue;
		candidates->list.items[best].is_chosen = true;
		chosen[count++] = best;
	}
	return (int)count;
}

uint64_t cheapest_slow_cost(const struct candidates *candidates)
{
	uint64_t cost = UINT64_MAX;

	array_for_each(candidate, &candidates->list)
		if (candidates_is_slow(candidates, candidate) && !candidate->has_run &&
		    !candidate->is_too_small &&
		    target_ratio(candidates->target, candidates_predict(candidates, candidate)) <=
			    1)
			cost = min_u64(cost, candidate->cost);
	return cost;
}
