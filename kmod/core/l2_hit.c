// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The second fast path. Where the pages in use do not fit the L1s, nearly every
 * burst misses there and hits the L2, and its other requests wait for that entry.
 */
#include "core/burst.h"
#include "core/completion.h"
#include "core/plain.h"

static bool is_acceptable(const struct lmmu *mmu, const struct lmmu_station *station,
			  const struct linkmmu_burst *burst, struct lmmu_leaf leaf)
{
	return burst->count - 1 < LMMU_MAX_BURST_REQUESTS &&
	       burst->time_ps >= max(mmu->clock_ps, station->last_arrival_ps) &&
	       lmmu_fits_page(burst, (u64)burst->count * burst->bytes, lmmu_leaf_size(leaf)) &&
	       lmmu_is_permitted(leaf.pte, burst);
}

/* Whatever arrives in @l1 first, the request misses, and goes on at @l2_ps without a wait. */
static bool plainly_misses(const struct lmmu_level *l1, u64 tag, u64 l2_ps)
{
	return !lmmu_sets_find(&l1->tlb.sets, tag) && !lmmu_fills_find(&l1->tlb.fills, tag) &&
	       lmmu_fills_room(&l1->tlb.fills) && lmmu_pool_first_free_ps(&l1->mshrs) <= l2_ps &&
	       !l1->tlb.displaced;
}

/* The entry of the smallest size in use, if @l2 has no fill to let in and no prefetch to count. */
static struct lmmu_entry *plain_hit(const struct lmmu_tlb *l2, u64 npa, u64 l2_ps)
{
	struct lmmu_entry *entry;

	if (!l2->page_sizes || l2->fills.next_due_ps <= max(l2_ps, l2->clock_ps))
		return NULL;
	entry = lmmu_sets_find(&l2->sets, lmmu_tag(npa, __ffs64(l2->page_sizes)));
	return lmmu_entry_is_due(entry, l2_ps) && !(entry->marks & LMMU_MARK_UNUSED) ? entry : NULL;
}

/* No room is reserved for a second miss, so no later fill may replace the entry under @burst. */
static bool misses_once(const struct lmmu_level *l1, const struct linkmmu_burst *burst, u64 due_ps)
{
	return l1->tlb.fills.last_due_ps <= due_ps ||
	       burst->time_ps + (burst->count - 1) * burst->interval_ps < due_ps;
}

static __always_inline void finish_step(struct lmmu *mmu, struct linkmmu_burst *burst,
					struct lmmu_leaf leaf, struct linkmmu_completion *done)
{
	done->spa = lmmu_entry_translate(leaf, burst->npa);
	lmmu_count_requests(mmu, burst, done);
	lmmu_take_off_burst(burst, done->count);
}

/* For the first request and those that wait for its @fill. Returns the number of completions. */
static u32 first_steps(struct lmmu *mmu, struct lmmu_level *l1, struct linkmmu_burst *burst,
		       struct lmmu_entry *fill, struct linkmmu_completion *done)
{
	struct lmmu_leaf leaf = lmmu_entry_leaf(fill);
	struct linkmmu_burst rest = *burst;
	u64 due_ps = fill->due_ps;
	u32 steps = 1;

	lmmu_completion_init(done, &rest);
	done->outcome = LINKMMU_L2_HIT;
	done->done_ps = due_ps;
	done->count = 1;
	finish_step(mmu, &rest, leaf, done);

	if (rest.count && rest.time_ps < due_ps) {
		done = &done[steps++];
		lmmu_completion_init(done, &rest);
		lmmu_complete_pending(l1, &rest, due_ps, done);
		finish_step(mmu, &rest, leaf, done);
		fill->busy_until_ps = lmmu_last_done_ps(done);
		lmmu_tlb_advance(&l1->tlb, lmmu_last_arrival_ps(&rest, done));
	}
	*burst = rest;
	return steps;
}

u32 lmmu_serve_l2_hit(struct lmmu *mmu, struct linkmmu_burst *burst,
		      struct linkmmu_completion done[LMMU_L2_HIT_STEPS])
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	struct lmmu_level *l1, *l2 = &hierarchy->l2;
	struct lmmu_station *station;
	struct lmmu_entry *entry, *fill;
	struct lmmu_leaf leaf;
	u64 l2_ps, due_ps;

	if (!lmmu_allows_fast_paths(mmu) || hierarchy->prefetcher->predict ||
	    !lmmu_is_plain(burst) || burst->station >= hierarchy->nr_stations)
		return 0;
	burst->station = array_index_nospec(burst->station, hierarchy->nr_stations);
	station = &hierarchy->stations[burst->station];
	l1 = &station->l1;
	l2_ps = burst->time_ps + l1->latency_ps;
	due_ps = l2_ps + l2->latency_ps;

	entry = plain_hit(&l2->tlb, burst->npa, l2_ps);
	if (!entry)
		return 0;
	leaf = lmmu_entry_leaf(entry);
	if (!is_acceptable(mmu, station, burst, leaf) || !plainly_misses(l1, entry->tag, l2_ps) ||
	    !misses_once(l1, burst, due_ps))
		return 0;

	lmmu_burst_accept(mmu, burst);
	lmmu_tlb_advance(&l1->tlb, burst->time_ps);
	lmmu_pool_take(&l1->mshrs, (struct lmmu_offer){ .start_ps = l2_ps }, due_ps, mmu->clock_ps);
	lmmu_tlb_advance(&l2->tlb, l2_ps);
	lmmu_tlb_hit(&l2->tlb, entry);
	lmmu_tlb_note_use(&l2->tlb, entry, due_ps);
	mmu->last_fill_ps = max(mmu->last_fill_ps, due_ps);
	fill = lmmu_tlb_await(&l1->tlb, burst->npa, leaf, due_ps);
	return first_steps(mmu, l1, burst, fill, done);
}
