// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/miss.h"
#include "core/payoff.h"
#include "core/walk.h"
#include "trace.h"

/* A miss at one level, from when it is ready to go on to the next. */
struct level_miss {
	struct lmmu_level *level;
	u64 ready_ps;
	struct lmmu_offer mshr;
	struct lmmu_entry *fill; /* once it has ended, if it brings anything */
};

/* Holds the MSHR until @done_ps, when @leaf arrives, unless it is empty. */
static void end_miss(struct lmmu *mmu, struct level_miss *miss, u64 npa, struct lmmu_leaf leaf,
		     u64 done_ps)
{
	struct lmmu_level *level = miss->level;
	u64 *waited_ps = level == &mmu->hierarchy->l2 ? &mmu->counters.l2_mshr_wait_ps :
							&mmu->counters.l1_mshr_wait_ps;

	mmu->last_fill_ps = max(mmu->last_fill_ps, done_ps);
	if (!lmmu_tlb_is_on(&level->tlb))
		return;
	*waited_ps += miss->mshr.start_ps - miss->ready_ps;
	lmmu_pool_take(&level->mshrs, miss->mshr, done_ps, mmu->clock_ps);
	if (leaf.pte)
		miss->fill = lmmu_tlb_await(&level->tlb, npa, leaf, done_ps);
}

/* Makes @walk, and ends @miss with @leaf. */
static void end_with_walk(struct lmmu *mmu, struct level_miss *miss, struct lmmu_walk *walk,
			  struct lmmu_leaf leaf)
{
	lmmu_walk_make(mmu, walk);
	miss->mshr = walk->mshr;
	end_miss(mmu, miss, walk->npa, leaf, walk->done_ps);
	if (miss->fill)
		miss->fill->reads = walk->reads;
}

/*
 * Plans @walk if the request needs it, given the L2's @entry or NULL. The walk that
 * brings an entry may have been booked for much later, behind a queue at another station.
 */
static bool must_walk(struct lmmu *mmu, const struct level_miss *miss, u64 npa,
		      const struct lmmu_entry *entry, struct lmmu_walk *walk)
{
	u64 length_ps = entry ? lmmu_walk_length(mmu->hierarchy, entry->reads) : 0;

	if (entry && entry->due_ps <= miss->ready_ps + length_ps)
		return false;
	lmmu_walk_plan(mmu, &miss->level->mshrs, npa, miss->ready_ps, walk);
	return !entry ||
	       (walk->walker.start_ps + length_ps < entry->due_ps && walk->done_ps < entry->due_ps);
}

/* Returns the leaf. *to_cache is the same, but empty if the request walks and faults. */
static struct lmmu_leaf ask_l2(struct lmmu *mmu, const struct linkmmu_burst *burst, u64 time_ps,
			       struct level_miss *miss, struct linkmmu_completion *done,
			       struct lmmu_leaf *to_cache)
{
	struct lmmu_tlb *tlb = &miss->level->tlb;
	struct lmmu_entry *entry = lmmu_tlb_look_up(tlb, burst->npa, time_ps);
	struct lmmu_walk walk;

	if (!must_walk(mmu, miss, burst->npa, entry, &walk)) {
		done->outcome = entry->due_ps <= time_ps ? LINKMMU_L2_HIT : LINKMMU_L2_PENDING;
		done->done_ps = max(miss->ready_ps, entry->due_ps);
		if (done->outcome == LINKMMU_L2_HIT)
			lmmu_tlb_hit(tlb, entry);
		lmmu_tlb_note_use(tlb, entry, done->done_ps);
		lmmu_note_found(mmu, burst, entry, done->outcome);
		*to_cache = lmmu_entry_leaf(entry);
		return *to_cache;
	}

	lmmu_note_missed(mmu, burst, tlb);
	*to_cache = lmmu_permission(walk.leaf.pte, burst) ? (struct lmmu_leaf){} : walk.leaf;
	end_with_walk(mmu, miss, &walk, *to_cache);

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
	struct level_miss miss = { .level = level, .ready_ps = ready_ps };
	struct lmmu_walk walk;

	if (npa >= LINKMMU_WHOLE_SPACE || lmmu_tlb_find(&level->tlb, npa, ready_ps))
		return;

	/* It must not take the room that the rest of the burst has reserved. */
	if (lmmu_fills_reserve(&level->tlb.fills, lmmu_most_fills(mmu, trigger) + 1,
			       &mmu->hierarchy->fill_budget))
		return;

	lmmu_walk_plan(mmu, &level->mshrs, npa, ready_ps, &walk);
	end_with_walk(mmu, &miss, &walk,
		      walk.leaf.pte & LMMU_PTE_RETRY ? (struct lmmu_leaf){} : walk.leaf);

	/* No completion has used it yet, so an invalidation has nothing to wait for. */
	if (miss.fill)
		miss.fill->busy_until_ps = 0;
	lmmu_count_prefetch(mmu, miss.fill);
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
	struct level_miss in_l1 = { .level = l1, .ready_ps = burst->time_ps + l1->latency_ps };
	struct level_miss in_l2 = { .level = &hierarchy->l2 };
	struct lmmu_leaf leaf, to_cache;
	u64 l2_ps = burst->time_ps;

	if (uses_l1) {
		in_l1.mshr = lmmu_pool_offer(&l1->mshrs, in_l1.ready_ps, 0, 0);
		l2_ps = in_l1.mshr.start_ps;
	}
	lmmu_note_missed(mmu, burst, &l1->tlb);
	in_l2.ready_ps = l2_ps + hierarchy->l2.latency_ps;
	leaf = ask_l2(mmu, burst, l2_ps, &in_l2, done, &to_cache);

	if (uses_l1)
		end_miss(mmu, &in_l1, burst->npa, to_cache, done->done_ps);
	else if (to_cache.pte && !lmmu_tlb_is_on(&hierarchy->l2.tlb))
		lmmu_hierarchy_note_uncached(hierarchy, done->done_ps);

	if (burst->op == LINKMMU_OP_PREFETCH) {
		lmmu_count_prefetch_burst(mmu, burst, in_l1.fill, in_l2.fill);
	} else if (hierarchy->prefetcher->predict && !lmmu_permission(leaf.pte, burst)) {
		struct lmmu_miss miss = {
			.npa = burst->npa,
			.page_size = lmmu_leaf_size(leaf),
			.station = burst->station,
			.source = burst->source,
			.outcome = done->outcome,
		};

		run_prefetcher(mmu, burst, &miss, in_l2.ready_ps);
	}
	return leaf;
}
