// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/candidates.h"

#include <math.h>

/* Keeps the logarithm of a p99 of nothing finite. */
#define P99_GRAIN_PS 1000

ssize_t candidates_add(struct candidates *candidates, const struct design *design,
		       struct score guess, struct error *error)
{
	struct candidate added = { .design = *design, .estimate = guess };

	for (size_t i = 0; i < candidates->list.count; i++)
		if (designs_equal(&candidates->list.items[i].design, design))
			return (ssize_t)i;
	added.cost = evaluator_cost(candidates->evaluator, design);
	if (!array_append(&candidates->list, added))
		return error_no_memory(error);
	return (ssize_t)candidates->list.count - 1;
}

/* It is nowhere larger, or its estimate shows it held back by just the same. */
static bool is_no_better(const struct candidate *candidate, const struct candidate *run)
{
	return design_fits_in(&candidate->design, &run->design) ||
	       (run->estimate.excess && candidate->estimate.excess == run->estimate.excess &&
		candidate->estimate.p99_ps == run->estimate.p99_ps);
}

static void learn_from_score(const struct candidates *candidates, struct candidate *candidate,
			     const struct candidate *run)
{
	double grain = target_grain(candidates->target);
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
	candidate->is_too_small |= target_ratio(candidates->target, run->real) > 1 &&
				   is_no_better(candidate, run);
}

static void learn(const struct candidates *candidates, struct candidate *candidate,
		  const struct candidate *run)
{
	if (run->has_run)
		learn_from_score(candidates, candidate, run);
	if (!run->was_given_up)
		return;
	/* One that is estimated to be no quicker holds up its senders as much. */
	if (design_fits_in(&candidate->design, &run->design) ||
	    (run->estimate.excess && candidate->estimate.excess >= run->estimate.excess))
		candidate->ends_merging = true;
}

static void take_estimate(struct candidates *candidates, size_t index,
			  const struct evaluation *evaluation)
{
	struct candidate *candidate = &candidates->list.items[index];
	struct score *score = &candidate->estimate;
	uint32_t variant = evaluation->variant;

	for (uint32_t i = 0; i < candidates->evaluator->variants[variant].recordings.count; i++) {
		for (enum state state = 0; state < STATES; state++) {
			struct estimate *least = &candidates->unlimited[variant][i][state];
			const struct estimate *own = &evaluation->estimates[i][state];

			if (!index)
				*least = *own;
			candidate->ends_merging |= own->ends_merging && !least->ends_merging;
			if (!(candidates->cases & CASE_BIT(variant, state)) || !least->time_ps)
				continue;
			score->excess = fmax(score->excess, own->time_ps / least->time_ps - 1);
			score->p99_ps = fmax(score->p99_ps, (double)own->p99_ps);
		}
	}
}

static int estimate_some(struct candidates *candidates, size_t first, uint32_t count,
			 struct error *error)
{
	struct evaluator *evaluator = candidates->evaluator;
	struct candidate *some = &candidates->list.items[first];

	for (uint32_t i = 0; i < count; i++)
		some[i].estimate = (struct score){};
	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++) {
		if (!has_variant(candidates->cases, variant))
			continue;
		for (uint32_t i = 0; i < count; i++)
			evaluator->batch[i] = (struct evaluation){ .is_estimate = true,
								   .variant = variant,
								   .design = some[i].design };
		if (evaluate_all(evaluator, count, error))
			return -1;
		for (uint32_t i = 0; i < count; i++)
			take_estimate(candidates, first + i, &evaluator->batch[i]);
	}
	candidates->estimates += count;
	return 0;
}

int candidates_estimate(struct candidates *candidates, struct error *error)
{
	size_t next = candidates->nr_estimated, end = candidates->list.count;

	while (next < end && candidates_may_estimate(candidates)) {
		uint32_t count = min_u64(end - next, (uint64_t)MAX_EVALUATIONS);

		if (estimate_some(candidates, next, count, error))
			return -1;
		next += count;
	}
	for (; candidates->nr_estimated < end; candidates->nr_estimated++)
		array_for_each(run, &candidates->list)
			learn(candidates, &candidates->list.items[candidates->nr_estimated], run);
	return 0;
}

static void teach_all(struct candidates *candidates, const struct candidate *run)
{
	for (size_t i = 0; i < candidates->nr_estimated; i++)
		learn(candidates, &candidates->list.items[i], run);
}

void candidates_note(struct candidates *candidates, size_t index, struct score real)
{
	struct candidate *run = &candidates->list.items[index];

	run->is_chosen = run->has_run = true;
	run->real = real;
	teach_all(candidates, run);
}

void candidates_note_given_up(struct candidates *candidates, size_t index)
{
	candidates->list.items[index].was_given_up = true;
	teach_all(candidates, &candidates->list.items[index]);
}

struct score candidates_predict(const struct candidates *candidates,
				const struct candidate *candidate)
{
	double grain = target_grain(candidates->target), weights = candidate->weights ?: 1;
	struct score score = candidate->estimate;

	score.excess =
		fmax(0, (score.excess + grain) * exp(candidate->errors.excess / weights) - grain);
	score.p99_ps *= exp(candidate->errors.p99_ps / weights);
	return score;
}
