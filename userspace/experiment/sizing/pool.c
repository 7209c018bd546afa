// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/pool.h"

#include <math.h>

/* Keeps the logarithm of a p99 of nothing finite. */
#define P99_GRAIN_PS 1000

ssize_t pool_add(struct pool *pool, const struct design *design, struct score guess,
		 struct error *error)
{
	struct candidate added = { .design = *design, .estimate = guess };

	for (size_t i = 0; i < pool->candidates.count; i++)
		if (designs_equal(&pool->candidates.items[i].design, design))
			return (ssize_t)i;
	added.cost = lab_cost(pool->lab, design);
	if (!array_append(&pool->candidates, added))
		return error_no_memory(error);
	return (ssize_t)pool->candidates.count - 1;
}

static void learn(const struct pool *pool, struct candidate *candidate, const struct candidate *run)
{
	double grain = target_grain(pool->target);
	/* Designs whose estimates are alike tend to be held back by the same thing. */
	double unlike =
		fabs(log2((candidate->estimate.excess + grain) / (run->estimate.excess + grain)));
	double distance = 1 + design_distance(&candidate->design, &run->design) + 2 * unlike;
	double weight = 1 / (distance * distance * distance * distance);

	candidate->weights += weight;
	candidate->errors.excess +=
		weight * log((run->real.excess + grain) / (run->estimate.excess + grain));
	candidate->errors.p99_ps += weight * log((run->real.p99_ps + P99_GRAIN_PS) /
						 (run->estimate.p99_ps + P99_GRAIN_PS));
	candidate->is_doomed |= target_strain(pool->target, run->real) > 1 &&
				design_fits_in(&candidate->design, &run->design);
}

static void take_estimates(struct pool *pool, size_t index, const struct lab_task *task)
{
	struct score *score = &pool->candidates.items[index].estimate;

	for (uint32_t tape = 0; tape < pool->lab->variants[task->variant].tapes.count; tape++) {
		for (enum state state = 0; state < STATES; state++) {
			struct estimate *least = &pool->unlimited[task->variant][tape][state];
			const struct estimate *own = &task->estimates[tape][state];

			if (!index)
				*least = *own;
			if (!(pool->cases & CASE_BIT(task->variant, state)) || !least->time_ps)
				continue;
			score->excess = fmax(score->excess, own->time_ps / least->time_ps - 1);
			score->p99_ps = fmax(score->p99_ps, (double)own->p99_ps);
		}
	}
}

static int estimate_some(struct pool *pool, size_t first, uint32_t count, struct error *error)
{
	struct lab_task *tasks = pool->lab->tasks;

	for (uint32_t i = 0; i < count; i++)
		pool->candidates.items[first + i].estimate = (struct score){};
	for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++) {
		if (!has_variant(pool->cases, variant))
			continue;
		for (uint32_t i = 0; i < count; i++) {
			tasks[i].kind = TASK_ESTIMATE;
			tasks[i].variant = variant;
			tasks[i].design = pool->candidates.items[first + i].design;
		}
		if (lab_work(pool->lab, count, error))
			return -1;
		for (uint32_t i = 0; i < count; i++)
			take_estimates(pool, first + i, &tasks[i]);
	}
	pool->estimates += count;
	return 0;
}

int pool_estimate(struct pool *pool, struct error *error)
{
	size_t next = pool->nr_estimated, end = pool->candidates.count;

	while (next < end && pool->estimates < pool->most_estimates) {
		uint32_t count = min_u64(end - next, (uint64_t)LAB_TASKS);

		if (estimate_some(pool, next, count, error))
			return -1;
		next += count;
	}
	for (; pool->nr_estimated < end; pool->nr_estimated++)
		array_for_each(run, &pool->candidates)
			if (run->has_run)
				learn(pool, &pool->candidates.items[pool->nr_estimated], run);
	return 0;
}

void pool_note(struct pool *pool, size_t index, struct score real)
{
	struct candidate *run = &pool->candidates.items[index];

	run->has_run = true;
	run->real = real;
	for (size_t i = 0; i < pool->nr_estimated; i++)
		learn(pool, &pool->candidates.items[i], run);
}

struct score pool_predict(const struct pool *pool, const struct candidate *candidate)
{
	double grain = target_grain(pool->target), weights = candidate->weights ?: 1;
	struct score score = candidate->estimate;

	score.excess =
		fmax(0, (score.excess + grain) * exp(candidate->errors.excess / weights) - grain);
	score.p99_ps *= exp(candidate->errors.p99_ps / weights);
	return score;
}
