// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/history.h"

#include <math.h>

#define USUAL_GRAIN 0.0025
#define LEAST_GRAIN 0.00001

double target_grain(const struct target_bounds *target)
{
	return target->within < 0 ? USUAL_GRAIN : fmax(target->within / 4, LEAST_GRAIN);
}

double target_ratio(const struct target_bounds *target, struct score score)
{
	double grain = target_grain(target);

	return fmax(target->within < 0 ? 0 : (score.excess + grain) / (target->within + grain),
		    target->p99_ps ? score.p99_ps / (double)target->p99_ps : 0);
}

void tried_take(struct tried *tried, const struct evaluation *run)
{
	tried->trials[run->variant] = run->trial;
	tried->cases |= CASE_BIT(run->variant, STATE_FIRST) | CASE_BIT(run->variant, STATE_STEADY);
}

struct work tried_work(const struct tried *tried)
{
	struct work sum = {};

	for (uint32_t i = 0; i < MAX_VARIANTS; i++) {
		sum.done += tried->trials[i].work.done;
		sum.unmerged += tried->trials[i].work.unmerged;
	}
	return sum;
}

struct tried *history_find(const struct history *history, const struct design *design)
{
	array_for_each(tried, &history->tried)
		if (designs_equal(&tried->design, design))
			return tried;
	return NULL;
}

static const struct job_measure *measure_of(const struct tried *tried, uint32_t number,
					    uint32_t job)
{
	return &tried->trials[number / STATES].of[number % STATES].jobs[job];
}

/* Merging moves a time a little, so like is held against like. */
static const struct tried *baseline_of(const struct history *history, const struct trial *trial)
{
	return work_has_merged(trial->work) ? &history->tried.items[TRIED_UNLIMITED] :
					      &history->unmerged;
}

/* A delay can happen to ease a later queue, which is no merit of the design. */
struct score history_score(const struct history *history, const struct tried *tried,
			   uint32_t number, uint32_t job)
{
	const struct job_measure *own = measure_of(tried, number, job);
	const struct tried *baseline = baseline_of(history, &tried->trials[number / STATES]);
	uint64_t least_ps = measure_of(baseline, number, job)->transfer_ps;

	return (struct score){ slowdown_of(max_u64(own->transfer_ps, least_ps), least_ps) - 1,
			       (double)own->p99_ps };
}

struct verdict history_judge(const struct history *history, const struct tried *tried,
			     uint32_t cases)
{
	struct verdict verdict = { .ratio = -1 };

	for (; cases; cases &= cases - 1) {
		for (uint32_t job = 0; job < history->jobs; job++) {
			struct score score = history_score(history, tried, __builtin_ctz(cases),
							   job);
			double ratio = target_ratio(&history->target, score);

			verdict.score.excess = fmax(verdict.score.excess, score.excess);
			verdict.score.p99_ps = fmax(verdict.score.p99_ps, score.p99_ps);
			if (ratio <= verdict.ratio)
				continue;
			verdict.ratio = ratio;
			verdict.worst_case = __builtin_ctz(cases);
			verdict.worst_job = job;
		}
	}
	verdict.meets_target = verdict.ratio <= 1;
	return verdict;
}

static bool counts(const struct tried *tried, uint32_t cases)
{
	return tried->is_allowed && !(cases & ~tried->cases);
}

const struct tried *history_best(const struct history *history, uint32_t cases)
{
	const struct tried *best = &history->tried.items[TRIED_OWN];
	double least = INFINITY;

	array_for_each(tried, &history->tried) {
		double ratio;

		if (!counts(tried, cases))
			continue;
		ratio = fmax(1, history_judge(history, tried, cases).ratio);
		if (ratio < least || (ratio == least && tried->cost < best->cost)) {
			least = ratio;
			best = tried;
		}
	}
	return best;
}

struct verdict history_binding(const struct history *history, const struct tried *best,
			       uint32_t cases)
{
	struct verdict verdict = history_judge(history, best, cases), binding = verdict;
	double least = INFINITY;

	array_for_each(tried, &history->tried) {
		struct verdict other;

		if (!verdict.meets_target || !counts(tried, cases) || tried->cost >= best->cost)
			continue;
		other = history_judge(history, tried, cases);
		if (other.ratio < least) {
			least = other.ratio;
			binding = other;
		}
	}
	return binding;
}

static int compare_points(const void *left, const void *right)
{
	const struct frontier_point *a = left, *b = right;
	struct score x = a->verdict.score, y = b->verdict.score;

	return compare_u64(a->tried->cost, b->tried->cost)	     ?:
		       (x.excess > y.excess) - (x.excess < y.excess) ?:
		       (x.p99_ps > y.p99_ps) - (x.p99_ps < y.p99_ps) ?:
		       (a->tried > b->tried) - (a->tried < b->tried);
}

static bool is_beaten(const struct frontier_point *cheaper, size_t count, struct score score)
{
	for (size_t i = 0; i < count; i++)
		if (cheaper[i].verdict.score.excess <= score.excess &&
		    cheaper[i].verdict.score.p99_ps <= score.p99_ps)
			return true;
	return false;
}

bool history_frontier(const struct history *history, uint32_t cases, struct frontier *frontier)
{
	size_t kept = 0;

	frontier->count = 0;
	if (!array_reserve(frontier, history->tried.count))
		return false;
	array_for_each(tried, &history->tried)
		if (counts(tried, cases))
			frontier->items[frontier->count++] = (struct frontier_point){
				tried, history_judge(history, tried, cases)
			};
	array_sort(frontier, compare_points);
	array_for_each(point, frontier)
		if (!is_beaten(frontier->items, kept, point->verdict.score))
			frontier->items[kept++] = *point;
	frontier->count = kept;
	return true;
}
