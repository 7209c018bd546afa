// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/miss.h"
#include "core/payoff.h"
#include "core/walk.h"
#include "trace.h"

/* When a miss at @level that is ready at @ready_ps goes on to the next. */
static u64 wait_for_mshr(struct lmmu *mmu, const struct lmmu_level *level, u64 ready_ps)
{
	bool is_l2 = level == &mmu->hierarchy->l2;

	if (!lmmu_tlb_is_on(&level->tlb))
		return ready_ps;
	return lmmu_pool_wait(&level->mshrs, ready_ps,
			      is_l2 ? &mmu->counters.l2_mshr_wait_ps :
				      &mmu->counters.l1_mshr_wait_ps);
}

/* Holds that MSHR until @done_ps, when @leaf arrives, unless it is empty. */
static void end_miss(struct lmmu *mmu, struct lmmu_level *level, u64 npa, struct lmmu_leaf leaf,
		     u64 done_ps)
{
	mmu->last_fill_ps = max(mmu->last_fill_ps, done_ps);
	if (!lmmu_tlb_is_on(&level->tlb))
		return;
	lmmu_pool_hold(&level->mshrs, mmu->clock_ps, done_ps);
	if (leaf.pte)
		lmmu_tlb_await(&level->tlb, npa, leaf, done_ps);
}

static struct lmmu_entry *look_in_l2(struct lmmu *mmu, u64 npa, u64 time_ps,
				     struct linkmmu_completion *done)
{
	struct lmmu_level *l2 = &mmu->hierarchy->l2;
	struct lmmu_entry *entry;

	done->done_ps = time_ps + l2->latency_ps;
	lmmu_tlb_advance(&l2->tlb, time_ps);
	entry = lmmu_tlb_hit(&l2->tlb, npa);
	if (entry) {
		done->outcome = LINKMMU_L2_HIT;
		mmu->counters.l2_early_hits += entry->due_ps > time_ps;
	} else {
		entry = lmmu_tlb_awaited(&l2->tlb, npa);
		if (!entry)
			return NULL;
		done->outcome = LINKMMU_L2_PENDING;
		done->done_ps = max(done->done_ps, entry->due_ps);
	}
	entry->busy_until_ps = max(entry->busy_until_ps, done->done_ps);
	return entry;
}

/* Returns the leaf. *to_cache is the same, but empty if the request faults. */
static struct lmmu_leaf walk_for_request(struct lmmu *mmu, const struct linkmmu_burst *burst,
					 u64 ready_ps, struct linkmmu_completion *done,
					 struct lmmu_leaf *to_cache)
{
	struct lmmu_level *l2 = &mmu->hierarchy->l2;
	struct lmmu_walk walk;

	lmmu_walk(mmu, burst->npa, wait_for_mshr(mmu, l2, ready_ps), &walk);
	*to_cache = lmmu_permission(walk.leaf.pte, burst) ? (struct lmmu_leaf){} : walk.leaf;
	end_miss(mmu, l2, burst->npa, *to_cache, walk.done_ps);

	done->outcome = LINKMMU_WALK;
	done->done_ps = walk.done_ps;
	done->reads = walk.reads;
	if (burst->op == LINKMMU_OP_PREFETCH) {
		mmu->counters.prefetch_walks++;
		trace_linkmmu_prefetch(mmu, burst, &walk);
	} else {
		trace_linkmmu_walk(mmu, burst, &walk);
	}
	return walk.leaf;
}

static void prefetch_page(struct lmmu *mmu, const struct linkmmu_burst *trigger,
			  struct lmmu_level *level, u64 npa, u64 ready_ps)
{
	struct lmmu_entry *entry;
	struct lmmu_walk walk;

	if (npa >= LINKMMU_WHOLE_SPACE || lmmu_tlb_covers(&level->tlb, npa))
		return;

	/* It must not take the room that the rest of the burst has reserved. */
	if (lmmu_fills_reserve(&level->tlb.fills, lmmu_most_fills(mmu, trigger) + 1,
			       &mmu->hierarchy->fill_budget))
		return;

	lmmu_walk(mmu, npa, wait_for_mshr(mmu, level, ready_ps), &walk);
	end_miss(mmu, level, npa, walk.leaf, walk.done_ps);

	/* No completion has used it yet, so an invalidation has nothing to wait for. */
	entry = lmmu_tlb_awaited(&level->tlb, npa);
	if (entry)
		entry->busy_until_ps = 0;
	lmmu_count_prefetch(mmu, entry);
	mmu->counters.prefetch_walks++;
	trace_linkmmu_prefetch(mmu, trigger, &walk);
}

static void run_prefetcher(struct lmmu *mmu, const struct linkmmu_burst *burst,
			   const struct lmmu_miss *miss, u64 ready_ps)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	struct lmmu_level *level = lmmu_prefetcher_level(hierarchy, burst->station);
	u64 npas[LMMU_MAX_PREDICTIONS];
	unsigned int count;

	if (!lmmu_tlb_is_on(&level->tlb))
		return;
	count = hierarchy->prefetcher->predict(hierarchy->prefetcher_state, miss, npas);
	for (unsigned int i = 0; i < count; i++)
		prefetch_page(mmu, burst, level, npas[i], ready_ps);
}

struct lmmu_leaf lmmu_miss(struct lmmu *mmu, const struct linkmmu_burst *burst,
			   struct linkmmu_completion *done)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	struct lmmu_level *l1 = &hierarchy->stations[burst->station].l1;
	bool uses_l1 = lmmu_tlb_is_on(&l1->tlb) && !(burst->flags & LINKMMU_BURST_SKIP_L1);
	u64 l2_ps = uses_l1 ? wait_for_mshr(mmu, l1, burst->time_ps + l1->latency_ps) :
			      burst->time_ps;
	u64 past_l2_ps = l2_ps + hierarchy->l2.latency_ps;
	struct lmmu_entry *entry = look_in_l2(mmu, burst->npa, l2_ps, done);
	struct lmmu_leaf leaf, to_cache;

	lmmu_note_missed(mmu, burst, &l1->tlb);
	if (entry) {
		lmmu_note_found(mmu, burst, entry, done->outcome);
		leaf = lmmu_entry_leaf(entry);
		to_cache = leaf;
	} else {
		lmmu_note_missed(mmu, burst, &hierarchy->l2.tlb);
		leaf = walk_for_request(mmu, burst, past_l2_ps, done, &to_cache);
	}

	if (uses_l1)
		end_miss(mmu, l1, burst->npa, to_cache, done->done_ps);
	else if (to_cache.pte && !lmmu_tlb_is_on(&hierarchy->l2.tlb))
		lmmu_hierarchy_note_uncached(hierarchy, done->done_ps);

	if (hierarchy->prefetcher->predict && burst->op != LINKMMU_OP_PREFETCH &&
	    !lmmu_permission(leaf.pte, burst)) {
		struct lmmu_miss miss = {
			.npa = burst->npa,
			.page_size = lmmu_level_size(leaf.level),
			.station = burst->station,
			.source = burst->source,
			.outcome = done->outcome,
		};

		run_prefetcher(mmu, burst, &miss, past_l2_ps);
	}
	return leaf;
}
