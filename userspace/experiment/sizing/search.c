// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/search.h"

#include <math.h>

#include "experiment/sizing/descent.h"

#define FRONTIER_SHARE 0.3 /* of the runs, which the target must leave */
#define LEAST_SAVING 0.002 /* of the cost, in the mean, that is worth a run */
#define DOOMED_ODDS 0.01
#define LEAST_GAIN 0.02 /* as a logarithm: less of one in time or p99 counts as none */

/* What the choice of the next runs goes by. */
struct aim {
	bool is_frontier;
	struct frontier frontier;
	double cost_to_beat;
};

/* The share of the cost that it saves, times the odds that it meets the target. */
static double hoped_saving(const struct pool *pool, const struct aim *aim,
			   const struct candidate *candidate)
{
	double strain = target_strain(pool->target, pool_predict(pool, candidate));
	double odds = (candidate->is_doomed ? DOOMED_ODDS : 1) / (1 + pow(strain, 6));

	if ((double)candidate->cost >= aim->cost_to_beat)
		return -INFINITY;
	return odds * log(aim->cost_to_beat / (double)candidate->cost) - LEAST_SAVING;
}

/* By how much it beats each point of the frontier in something, at the least. */
static double hoped_gain(const struct pool *pool, const struct aim *aim,
			 const struct candidate *candidate)
{
	const struct candidate *unlimited = pool->candidates.items;
	struct score score = pool_predict(pool, candidate);
	double grain = target_grain(pool->target), least = INFINITY;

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
	const struct pool *pool = &search->pool;
	ssize_t best = -1;

	for (size_t i = 0; i < pool->candidates.count; i++) {
		const struct candidate *candidate = &pool->candidates.items[i];
		double hope;

		if (candidate->has_run || (count && chosen[0] == i))
			continue;
		hope = (aim->is_frontier ? hoped_gain : hoped_saving)(pool, aim, candidate);
		if (hope > most) {
			most = hope;
			best = (ssize_t)i;
		}
	}
	return best;
}

/* Adds the neighbours of one candidate in one direction, once. */
static int look_around(struct pool *pool, const struct aim *aim, size_t index, enum step step,
		       struct error *error)
{
	struct candidate from = pool->candidates.items[index];
	bool is_complete = true;

	if (from.steps_taken & BIT(step))
		return 0;
	for (enum knob knob = 0; knob < KNOBS; knob++) {
		struct design design = from.design;

		if (!space_step(pool->space, &design, knob, step))
			continue;
		if (!aim->is_frontier && (double)lab_cost(pool->lab, &design) >= aim->cost_to_beat)
			is_complete = false;
		else if (pool_add(pool, &design, from.estimate, error) < 0)
			return -1;
	}
	if (is_complete)
		pool->candidates.items[index].steps_taken |= BIT(step);
	return pool_estimate(pool, error);
}

/* Estimates are cheap, so it first looks whether a smaller one promises more. Returns how many. */
static int choose(struct search *search, const struct aim *aim, size_t *chosen, struct error *error)
{
	struct pool *pool = &search->pool;
	uint32_t count = 0;

	while (count < min_u64(LAB_DESKS, search->most_runs - search->runs)) {
		ssize_t best = most_promising(search, aim, chosen, count);
		size_t known = pool->candidates.count;

		if (best < 0)
			break;
		if (pool->estimates < pool->most_estimates &&
		    look_around(pool, aim, best, STEP_DOWN, error))
			return -1;
		if (pool->candidates.count == known)
			chosen[count++] = best;
	}
	return (int)count;
}

static int run_chosen(struct search *search, const size_t *chosen, uint32_t count,
		      struct error *error)
{
	struct ledger *ledger = search->ledger;
	struct pool *pool = &search->pool;
	struct lab_task *tasks = pool->lab->tasks;
	uint32_t nr_tasks = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct candidate *candidate = &pool->candidates.items[chosen[i]];
		struct tried fresh = { candidate->design, candidate->cost, .is_allowed = true };
		const struct tried *known = ledger_find(ledger, &candidate->design);
		uint32_t missing = pool->cases;

		if (known)
			missing &= ~known->cases;
		for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++)
			if (has_variant(missing, variant))
				tasks[nr_tasks++] = task_to_run(&candidate->design, variant);
		if (!known && !array_append(&ledger->tried, fresh))
			return error_no_memory(error);
	}
	if (lab_work(pool->lab, nr_tasks, error))
		return -1;
	for (const struct lab_task *task = tasks; task < tasks + nr_tasks; task++)
		tried_take(ledger_find(ledger, &task->design), task);
	for (uint32_t i = 0; i < count; i++) {
		const struct tried *tried = ledger_find(ledger,
							&pool->candidates.items[chosen[i]].design);

		pool_note(pool, chosen[i], ledger_judge(ledger, tried, pool->cases).score);
	}
	search->runs += count;
	search->has_run(search->context, count);
	return 0;
}

/* The user's own design and the unlimited one need not lie on the ladders of the others. */
static int look_around_run(struct search *search, const struct aim *aim, const struct tried *tried,
			   struct error *error)
{
	struct pool *pool = &search->pool;
	ssize_t index = pool_add(pool, &tried->design, (struct score){}, error);

	if (index < 0)
		return -1;
	if (tried - search->ledger->tried.items <= TRIED_OWN)
		return 0;
	return look_around(pool, aim, index, STEP_DOWN, error) ?:
		       look_around(pool, aim, index, STEP_UP, error);
}

static int take_aim(struct search *search, struct aim *aim, struct error *error)
{
	const struct ledger *ledger = search->ledger;
	struct pool *pool = &search->pool;
	const struct tried *best = ledger_best(ledger, pool->cases);

	aim->cost_to_beat = (double)best->cost;
	/* Until one meets the target, even the largest is worth a run. */
	if (!ledger_judge(ledger, best, pool->cases).meets_target)
		aim->cost_to_beat = 4 * (double)max_u64(best->cost, ledger->tried.items->cost);
	if (!aim->is_frontier)
		return look_around_run(search, aim, best, error);
	if (!ledger_frontier(ledger, pool->cases, &aim->frontier))
		return error_no_memory(error);
	/* A guess is no reason to think that a design lies on the frontier. */
	array_for_each(point, &aim->frontier)
		if ((search->is_thorough || pool->estimates < pool->most_estimates) &&
		    look_around_run(search, aim, point->tried, error))
			return -1;
	return 0;
}

static int pursue(struct search *search, struct aim *aim, uint32_t most_runs, struct error *error)
{
	while (search->runs < most_runs) {
		size_t chosen[LAB_DESKS];
		int count = take_aim(search, aim, error) ?: choose(search, aim, chosen, error);

		if (count <= 0)
			return count;
		if (run_chosen(search, chosen, count, error))
			return -1;
		/* One that has missed may lack only one thing. */
		for (int i = 0; i < count && !aim->is_frontier; i++)
			if (search->pool.candidates.items[chosen[i]].is_doomed &&
			    look_around(&search->pool, aim, chosen[i], STEP_UP, error))
				return -1;
	}
	return 0;
}

/* Takes in the designs that have run already. */
static int recall(struct search *search, struct error *error)
{
	struct pool *pool = &search->pool;

	array_for_each(tried, &search->ledger->tried) {
		ssize_t index;

		if (pool->cases & ~tried->cases)
			continue;
		index = pool_add(pool, &tried->design, (struct score){}, error);
		if (index < 0 || pool_estimate(pool, error))
			return -1;
		pool_note(pool, index, ledger_judge(search->ledger, tried, pool->cases).score);
	}
	return 0;
}

int search_run(struct search *search, struct error *error)
{
	uint32_t kept = search->wants_frontier ? (uint32_t)(FRONTIER_SHARE * search->most_runs) : 0;
	struct aim aim = {};
	bool failed = recall(search, error) || descend(&search->pool, error) ||
		      pursue(search, &aim, search->most_runs - kept, error);

	aim.is_frontier = true;
	if (!failed && search->wants_frontier)
		failed = pursue(search, &aim, search->most_runs, error);
	array_free(&aim.frontier);
	array_free(&search->pool.candidates);
	return failed ? -1 : 0;
}
