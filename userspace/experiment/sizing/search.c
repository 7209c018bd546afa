// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/search.h"

#include <math.h>

#include "experiment/sizing/choice.h"
#include "experiment/sizing/descent.h"

#define FRONTIER_SHARE 0.3 /* of the budget, which the target must leave */

/* While none of its designs has met the target, a search makes so many runs, whatever they take. */
#define LEAST_RUNS 8

/* Where a part of the search ends, counted from the start of all. */
struct limits {
	uint32_t runs;
	double work;
	double slow_work; /* that a slow run must not go beyond */
};

/* Adds to the @count in the batch the runs that @candidate has yet to make. Returns the sum. */
static uint32_t add_runs(const struct search *search, const struct candidate *candidate,
			 uint32_t count)
{
	const struct candidates *candidates = &search->candidates;
	const struct tried *known = history_find(search->history, &candidate->design);
	uint32_t missing = candidates->cases;
	uint64_t most_work = candidate->ends_merging ? 0 : candidates->budget->merged_run_work;

	if (known)
		missing &= ~known->cases;
	for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++)
		if (has_variant(missing, variant))
			candidates->evaluator->batch[count++] = (struct evaluation){
				.variant = variant,
				.design = candidate->design,
				.options.most_work = most_work,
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
			candidates_note_given_up(candidates, index);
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

static bool has_answer(const struct search *search)
{
	const struct history *history = search->history;
	const struct tried *best = history_best(history, search->candidates.cases);

	return !history_is_baseline(history, best) &&
	       history_judge(history, best, search->candidates.cases).meets_target;
}

static bool may_go_on(const struct search *search, struct limits limits)
{
	if (search->runs >= limits.runs)
		return false;
	return (double)search->work < limits.work ||
	       (search->runs < LEAST_RUNS && !has_answer(search));
}

static int pursue(struct search *search, struct aim *aim, struct limits limits, struct error *error)
{
	const struct budget *budget = search->candidates.budget;

	while (may_go_on(search, limits)) {
		size_t chosen[RUNS_AT_ONCE];
		int count;

		aim->allows_slow = (double)(search->work + budget->unmerged_run_work) <=
				   limits.slow_work;
		count = choose_runs(&search->candidates, aim, chosen,
				    min_u64(RUNS_AT_ONCE, budget->runs - search->runs), error);
		if (count <= 0)
			return count;
		if (run_chosen(search, chosen, count, error))
			return -1;
		/* One that has missed, or was given up, may lack only one thing. */
		for (int i = 0; i < count && !aim->is_frontier; i++) {
			const struct candidate *run = &search->candidates.list.items[chosen[i]];

			if ((run->is_too_small || run->was_given_up) &&
			    add_neighbours(&search->candidates, aim, chosen[i], STEP_UP, error))
				return -1;
		}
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
	const struct budget *budget = search->candidates.budget;
	double kept = search->wants_frontier ? FRONTIER_SHARE : 0, work = (double)budget->work;
	struct limits limits = { budget->runs - (uint32_t)(kept * budget->runs), (1 - kept) * work,
				 work };
	struct aim aim = { .history = search->history };
	bool failed = recall(search, error) || descend(&search->candidates, error) ||
		      pursue(search, &aim, limits, error);

	if (!failed && search->wants_frontier) {
		/* It gets half its share even if the target has taken all. */
		work = fmax(work, (double)search->work + kept / 2 * work);
		aim.is_frontier = true;
		failed = pursue(search, &aim, (struct limits){ budget->runs, work, work }, error);
		search->omissions->slow_cost = cheapest_slow_cost(&search->candidates);
	}
	array_free(&aim.frontier);
	array_free(&search->candidates.list);
	return failed ? -1 : 0;
}
