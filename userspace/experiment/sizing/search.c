// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/search.h"

#include <math.h>

#include "experiment/sizing/descent.h"

#define FRONTIER_SHARE 0.3 /* of the runs, which the target must leave */
#define LEAST_SAVING 0.002 /* of the cost, in the mean, that is worth a run */
#define TOO_SMALL_ODDS 0.01
#define LEAST_GAIN 0.02 /* as a logarithm: less of one in time or p99 counts as none */

/* What the choice of the next runs goes by. */
struct aim {
	bool is_frontier;
	struct frontier frontier;
	double cost_to_beat;
};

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

/* The one that promises the most, but for the @count in @chosen. -1 if none is worth a run. */
static ssize_t most_promising(const struct search *search, const struct aim *aim,
			      const size_t *chosen, uint32_t count)
{
	double most = search->is_thorough ? -INFINITY : 0;
	const struct candidates *candidates = &search->candidates;
	ssize_t best = -1;

	for (size_t i = 0; i < candidates->list.count; i++) {
		const struct candidate *candidate = &candidates->list.items[i];
		double worth;

		if (candidate->has_run || (count && chosen[0] == i))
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

/* Adds the neighbours of one candidate in one direction, once. */
static int add_neighbours(struct candidates *candidates, const struct aim *aim, size_t index,
			  enum step step, struct error *error)
{
	struct candidate from = candidates->list.items[index];
	bool is_complete = true;

	if (from.steps_taken & BIT(step))
		return 0;
	for (enum knob knob = 0; knob < KNOBS; knob++) {
		struct design design = from.design;

		if (!space_step(candidates->space, &design, knob, step))
			continue;
		if (!aim->is_frontier &&
		    (double)evaluator_cost(candidates->evaluator, &design) >= aim->cost_to_beat)
			is_complete = false;
		else if (candidates_add(candidates, &design, from.estimate, error) < 0)
			return -1;
	}
	if (is_complete)
		candidates->list.items[index].steps_taken |= BIT(step);
	return candidates_estimate(candidates, error);
}

/* Estimates are cheap, so it first looks whether a smaller one promises more. Returns how many. */
static int choose(struct search *search, const struct aim *aim, size_t *chosen, struct error *error)
{
	struct candidates *candidates = &search->candidates;
	uint32_t count = 0;

	while (count < min_u64(RUNS_AT_ONCE, search->most_runs - search->runs)) {
		ssize_t best = most_promising(search, aim, chosen, count);
		size_t known = candidates->list.count;

		if (best < 0)
			break;
		if (candidates->estimates < candidates->most_estimates &&
		    add_neighbours(candidates, aim, best, STEP_DOWN, error))
			return -1;
		if (candidates->list.count == known)
			chosen[count++] = best;
	}
	return (int)count;
}

static int run_chosen(struct search *search, const size_t *chosen, uint32_t count,
		      struct error *error)
{
	struct history *history = search->history;
	struct candidates *candidates = &search->candidates;
	struct evaluation *tasks = candidates->evaluator->tasks;
	uint32_t nr_tasks = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct candidate *candidate = &candidates->list.items[chosen[i]];
		struct tried fresh = { candidate->design, candidate->cost, .is_allowed = true };
		const struct tried *known = history_find(history, &candidate->design);
		uint32_t missing = candidates->cases;

		if (known)
			missing &= ~known->cases;
		for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++)
			if (has_variant(missing, variant))
				tasks[nr_tasks++] = task_to_run(&candidate->design, variant);
		if (!known && !array_append(&history->tried, fresh))
			return error_no_memory(error);
	}
	if (evaluate(candidates->evaluator, nr_tasks, error))
		return -1;
	for (const struct evaluation *task = tasks; task < tasks + nr_tasks; task++)
		tried_take(history_find(history, &task->design), task);
	for (uint32_t i = 0; i < count; i++) {
		const struct tried *tried = history_find(history,
							 &candidates->list.items[chosen[i]].design);

		candidates_note(candidates, chosen[i],
				history_judge(history, tried, candidates->cases).score);
	}
	search->runs += count;
	search->has_run(search->context, count);
	return 0;
}

/* The user's own design and the unlimited one need not lie on the ladders of the others. */
static int add_neighbours_of_run(struct search *search, const struct aim *aim,
				 const struct tried *tried, struct error *error)
{
	struct candidates *candidates = &search->candidates;
	ssize_t index = candidates_add(candidates, &tried->design, (struct score){}, error);

	if (index < 0)
		return -1;
	if (tried - search->history->tried.items <= TRIED_OWN)
		return 0;
	return add_neighbours(candidates, aim, index, STEP_DOWN, error) ?:
		       add_neighbours(candidates, aim, index, STEP_UP, error);
}

static int take_aim(struct search *search, struct aim *aim, struct error *error)
{
	const struct history *history = search->history;
	struct candidates *candidates = &search->candidates;
	const struct tried *best = history_best(history, candidates->cases);

	aim->cost_to_beat = (double)best->cost;
	/* Until one meets the target, even the largest is worth a run. */
	if (!history_judge(history, best, candidates->cases).meets_target)
		aim->cost_to_beat = 4 * (double)max_u64(best->cost, history->tried.items->cost);
	if (!aim->is_frontier)
		return add_neighbours_of_run(search, aim, best, error);
	if (!history_frontier(history, candidates->cases, &aim->frontier))
		return error_no_memory(error);
	/* A guess is no reason to think that a design lies on the frontier. */
	array_for_each(point, &aim->frontier)
		if ((search->is_thorough || candidates->estimates < candidates->most_estimates) &&
		    add_neighbours_of_run(search, aim, point->tried, error))
			return -1;
	return 0;
}

static int pursue(struct search *search, struct aim *aim, uint32_t most_runs, struct error *error)
{
	while (search->runs < most_runs) {
		size_t chosen[RUNS_AT_ONCE];
		int count = take_aim(search, aim, error) ?: choose(search, aim, chosen, error);

		if (count <= 0)
			return count;
		if (run_chosen(search, chosen, count, error))
			return -1;
		/* One that has missed may lack only one thing. */
		for (int i = 0; i < count && !aim->is_frontier; i++)
			if (search->candidates.list.items[chosen[i]].is_too_small &&
			    add_neighbours(&search->candidates, aim, chosen[i], STEP_UP, error))
				return -1;
	}
	return 0;
}

/* Takes in the designs that have run already. */
static int recall(struct search *search, struct error *error)
{
	struct candidates *candidates = &search->candidates;

	array_for_each(tried, &search->history->tried) {
		ssize_t index;

		if (candidates->cases & ~tried->cases)
			continue;
		index = candidates_add(candidates, &tried->design, (struct score){}, error);
		if (index < 0 || candidates_estimate(candidates, error))
			return -1;
		candidates_note(candidates, index,
				history_judge(search->history, tried, candidates->cases).score);
	}
	return 0;
}

int search_run(struct search *search, struct error *error)
{
	uint32_t kept = search->wants_frontier ? (uint32_t)(FRONTIER_SHARE * search->most_runs) : 0;
	struct aim aim = {};
	bool failed = recall(search, error) || descend(&search->candidates, error) ||
		      pursue(search, &aim, search->most_runs - kept, error);

	aim.is_frontier = true;
	if (!failed && search->wants_frontier)
		failed = pursue(search, &aim, search->most_runs, error);
	array_free(&aim.frontier);
	array_free(&search->candidates.list);
	return failed ? -1 : 0;
}
