// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/search.h"

#include <math.h>

#include "experiment/sizing/descent.h"

#define FRONTIER_SHARE 0.3 /* of the budget, which the target must leave */
#define LEAST_SAVING 0.002 /* of the cost, in the mean, that is worth a run */
#define TOO_SMALL_ODDS 0.01
#define LEAST_GAIN 0.02 /* as a logarithm: less of one in time or p99 counts as none */

/* While none of its designs has met the target, a search makes so many runs, whatever they take. */
#define LEAST_RUNS 8

/* Of the budget's work, which runs that do not merge may go up to, since they can save the most. */
#define UNMERGED_SHARE 1.6

/* What the choice of the next runs goes by: first the target, and then the frontier. */
struct aim {
	bool is_frontier;
	uint32_t end_runs; /* of the search */
	double end_work;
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

/* With more than the usual runs, it also tries designs that promise nothing. */
static bool is_thorough(const struct search *search)
{
	return search->candidates.budget->runs > USUAL_RUNS;
}

static bool is_too_slow(const struct search *search, const struct aim *aim,
			const struct candidate *candidate)
{
	const struct budget *budget = search->candidates.budget;

	return candidates_is_slow(&search->candidates, candidate) &&
	       (double)(search->work + budget->unmerged_run_work) >
		       (aim->is_frontier ? aim->end_work : UNMERGED_SHARE * (double)budget->work);
}

/* -1 if none is worth a run. */
static ssize_t most_promising(const struct search *search, const struct aim *aim)
{
	double most = is_thorough(search) ? -INFINITY : 0;
	const struct candidates *candidates = &search->candidates;
	ssize_t best = -1;

	for (size_t i = 0; i < candidates->list.count; i++) {
		const struct candidate *candidate = &candidates->list.items[i];
		double worth;

		if (candidate->is_chosen || is_too_slow(search, aim, candidate))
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

	while (count < min_u64(RUNS_AT_ONCE, candidates->budget->runs - search->runs)) {
		ssize_t best = most_promising(search, aim);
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

/* Adds to the @count in the batch the runs that @candidate has yet to make. Returns the new count. */
static uint32_t add_runs(const struct search *search, const struct candidate *candidate,
			 uint32_t count)
{
	const struct candidates *candidates = &search->candidates;
	const struct tried *known = history_find(search->history, &candidate->design);
	uint32_t missing = candidates->cases & ~(known ? known->cases : 0);

	for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++)
		if (has_variant(missing, variant))
			candidates->evaluator->batch[count++] = (struct evaluation){
				.variant = variant,
				.design = candidate->design,
				.options.most_work = candidate->ends_merging ?
							     0 :
							     candidates->budget->merged_run_work,
			};
	return count;
}

static bool was_given_up(const struct evaluation *run)
{
	return run->options.most_work && run->trial.work.done > run->options.most_work;
}

/* Takes in the runs of one candidate. One that has failed costs only that candidate. */
static int take_runs(struct search *search, size_t index, const struct evaluation *runs,
		     const struct evaluation *end, struct error *error)
{
	struct candidates *candidates = &search->candidates;
	const struct candidate *candidate = &candidates->list.items[index];
	struct tried fresh = { candidate->design, candidate->cost, .is_allowed = true };
	struct tried *tried = history_find(search->history, &candidate->design);

	for (const struct evaluation *run = runs; run < end; run++) {
		if (was_given_up(run))
			candidates_note_unmerged(candidates, index);
		else if (run->error.status && !search->omissions->failed_runs++)
			search->omissions->first_failure = run->error;
		if (run->error.status)
			return 0;
		tried_take(tried ?: &fresh, run);
	}
	if (!tried && !array_append(&search->history->tried, fresh))
		return error_no_memory(error);
	candidates_note(candidates, index,
			history_judge(search->history, tried ?: &fresh, candidates->cases).score);
	return 0;
}

/* As if each of RUNS_AT_ONCE had a processor. Where a run is given up depends on its workers. */
static uint64_t work_of_batch(const struct evaluation *runs, uint32_t count)
{
	uint64_t sum = 0, most = 0;

	for (const struct evaluation *run = runs; run < runs + count; run++) {
		uint64_t work = was_given_up(run) ? run->options.most_work : run->trial.work.done;

		sum += work;
		most = max_u64(most, work);
	}
	return max_u64(most, sum / RUNS_AT_ONCE);
}

/* For the progress: how many more there is room for, if they are like those so far. */
static uint32_t runs_left(const struct search *search)
{
	const struct budget *budget = search->candidates.budget;
	double runs = (double)budget->work / (double)(search->work + 1) * search->runs;

	return (uint32_t)fmin(budget->runs, fmax(runs, search->runs + RUNS_AT_ONCE)) - search->runs;
}

static int run_chosen(struct search *search, const size_t *chosen, uint32_t count,
		      struct error *error)
{
	struct candidates *candidates = &search->candidates;
	const struct evaluation *batch = candidates->evaluator->batch;
	uint32_t starts[RUNS_AT_ONCE + 1] = {};

	for (uint32_t i = 0; i < count; i++)
		starts[i + 1] = add_runs(search, &candidates->list.items[chosen[i]], starts[i]);
	if (evaluate(candidates->evaluator, starts[count], error))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		if (take_runs(search, chosen[i], &batch[starts[i]], &batch[starts[i + 1]], error))
			return -1;
	search->runs += count;
	search->work += work_of_batch(batch, starts[count]);
	search->has_run(search->context, count, runs_left(search));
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
	if (history_is_baseline(search->history, tried))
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
		if ((is_thorough(search) || candidates_may_estimate(candidates)) &&
		    add_neighbours_of_run(search, aim, point->tried, error))
			return -1;
	return 0;
}

static bool has_answer(const struct search *search)
{
	const struct history *history = search->history;
	const struct tried *best = history_best(history, search->candidates.cases);

	return !history_is_baseline(history, best) &&
	       history_judge(history, best, search->candidates.cases).meets_target;
}

static bool may_go_on(const struct search *search, const struct aim *aim)
{
	if (search->runs >= aim->end_runs)
		return false;
	return (double)search->work < aim->end_work ||
	       (search->runs < LEAST_RUNS && !has_answer(search));
}

static int pursue(struct search *search, struct aim *aim, struct error *error)
{
	while (may_go_on(search, aim)) {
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

static uint64_t cheapest_slow(const struct candidates *candidates)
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

int search_run(struct search *search, struct error *error)
{
	const struct budget *budget = search->candidates.budget;
	double kept = search->wants_frontier ? FRONTIER_SHARE : 0, work = (double)budget->work;
	struct aim aim = { .end_runs = budget->runs - (uint32_t)(kept * budget->runs),
			   .end_work = (1 - kept) * work };
	bool failed = recall(search, error) || descend(&search->candidates, error) ||
		      pursue(search, &aim, error);

	if (!failed && search->wants_frontier) {
		aim.is_frontier = true;
		aim.end_runs = budget->runs;
		aim.end_work = fmax(work, (double)search->work + kept / 2 * work);
		failed = pursue(search, &aim, error);
		search->omissions->slow_cost = cheapest_slow(&search->candidates);
	}
	array_free(&aim.frontier);
	array_free(&search->candidates.list);
	return failed ? -1 : 0;
}
