// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/invalidation.h"
#include "core/checker.h"
#include "trace.h"

static u64 last_npa(const struct lmmu_invalidation *invalidation)
{
	return invalidation->npa + invalidation->length - 1;
}

static void plan_undisturbed(const struct lmmu *mmu, struct lmmu_invalidation *invalidation)
{
	invalidation->done_ps = max(invalidation->time_ps + mmu->config.invalidate_latency_ps,
				    lmmu_hierarchy_busy_until(mmu->hierarchy, invalidation->npa,
							      last_npa(invalidation)));
}

void lmmu_plan_invalidation(const struct lmmu *mmu, struct lmmu_invalidation *invalidation)
{
	const struct lmmu_injection *delay = &mmu->injections[LINKMMU_INJECT_DELAY_INVALIDATION];

	plan_undisturbed(mmu, invalidation);
	if (lmmu_injection_strikes(&mmu->injections[LINKMMU_INJECT_DROP_INVALIDATION]))
		invalidation->done_ps = LINKMMU_NEVER;
	else if (lmmu_injection_strikes(delay))
		invalidation->done_ps += delay->value;
}

void lmmu_owe_invalidation(struct lmmu *mmu, u64 npa, u64 length)
{
	struct lmmu_invalidations *all = &mmu->invalidations;

	all->owed_npa = all->owed_end ? min(all->owed_npa, npa) : npa;
	all->owed_end = max(all->owed_end, npa + length);
	mmu->may_be_stale = true;
}

/* While nothing can be stale, requests take the quick path and the checker reads no TLB. */
void lmmu_note_dropped(struct lmmu *mmu, u64 npa, u64 length)
{
	struct lmmu_invalidations *all = &mmu->invalidations;

	if (npa <= all->owed_npa && npa + length >= all->owed_end)
		all->owed_end = 0;
	mmu->may_be_stale = mmu->drivers_table || all->count || all->owed_end;
}

static void drop_entries(struct lmmu *mmu, const struct lmmu_invalidation *invalidation,
			 u64 time_ps)
{
	lmmu_hierarchy_invalidate(mmu->hierarchy, time_ps, invalidation->npa,
				  last_npa(invalidation));
	lmmu_note_dropped(mmu, invalidation->npa, invalidation->length);
}

/*
 * A burst that reaches past the first one's end, or a full queue, finishes it early. It then
 * acts at the clock, since other stations can still ask for what is awaited at that time.
 */
static void finish_first(struct lmmu *mmu)
{
	struct lmmu_invalidations *queue = &mmu->invalidations;
	const struct lmmu_invalidation *first = &queue->unfinished[--queue->count];

	if (first->done_ps > mmu->clock_ps)
		lmmu_check_early_invalidation(mmu, first);
	drop_entries(mmu, first, min(first->done_ps, mmu->clock_ps));
}

u64 lmmu_finish_invalidations(struct lmmu *mmu, u64 time_ps)
{
	struct lmmu_invalidations *queue = &mmu->invalidations;

	while (queue->count) {
		const struct lmmu_invalidation *next = &queue->unfinished[queue->count - 1];

		if (next->done_ps > time_ps)
			return next->done_ps;
		finish_first(mmu);
	}
	return LINKMMU_NEVER;
}

static void defer(struct lmmu *mmu, const struct lmmu_invalidation *invalidation)
{
	struct lmmu_invalidations *queue = &mmu->invalidations;
	u32 place;

	/* Hardware may always drop an entry early. */
	if (queue->count == LMMU_MAX_UNFINISHED)
		finish_first(mmu);

	place = queue->count++;
	for (; place && queue->unfinished[place - 1].done_ps <= invalidation->done_ps; place--)
		queue->unfinished[place] = queue->unfinished[place - 1];
	queue->unfinished[place] = *invalidation;
	mmu->may_be_stale = true;
}

static void account(struct lmmu *mmu, const struct lmmu_invalidation *invalidation)
{
	mmu->counters.invalidations++;
	trace_linkmmu_invalidate(mmu, invalidation);
}

void lmmu_invalidate(struct lmmu *mmu, const struct lmmu_invalidation *invalidation)
{
	struct lmmu_injection *delay = &mmu->injections[LINKMMU_INJECT_DELAY_INVALIDATION];

	if (invalidation->done_ps == LINKMMU_NEVER) {
		lmmu_owe_invalidation(mmu, invalidation->npa, invalidation->length);
	} else if (lmmu_invalidation_is_timed(mmu) || lmmu_injection_strikes(delay)) {
		defer(mmu, invalidation);
	} else {
		lmmu_check_early_invalidation(mmu, invalidation);
		drop_entries(mmu, invalidation, invalidation->time_ps);
	}
	lmmu_injection_pass(&mmu->injections[LINKMMU_INJECT_DROP_INVALIDATION], 1);
	lmmu_injection_pass(delay, 1);
	account(mmu, invalidation);
}

void lmmu_invalidate_all(struct lmmu *mmu)
{
	struct lmmu_invalidation all = { .time_ps = mmu->clock_ps, .length = LINKMMU_WHOLE_SPACE };

	plan_undisturbed(mmu, &all);
	drop_entries(mmu, &all, all.time_ps);
	account(mmu, &all);
}
