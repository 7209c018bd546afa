/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The way of a request that its L1 neither holds nor awaits. */
#ifndef LMMU_MISS_H
#define LMMU_MISS_H

#include "core/mmu.h"

/*
 * For the first request of @burst: fills in the outcome, the time and the reads
 * of @done, and returns the leaf that the request uses.
 */
struct lmmu_leaf lmmu_miss(struct lmmu *mmu, const struct linkmmu_burst *burst,
			   struct linkmmu_completion *done);

/* The most fills that the rest of @burst can add to one TLB's queue. */
static inline u32 lmmu_most_fills(const struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	/* A page is awaited once, but stale 4 KiB entries may lie under a larger live page. */
	if (likely(!mmu->may_be_stale))
		return 1;
	return ((u64)burst->count * burst->bytes >> LMMU_PAGE_SHIFT) + 2;
}

static inline enum linkmmu_cause lmmu_permission(u64 pte, const struct linkmmu_burst *burst)
{
	if (unlikely(!pte))
		return LINKMMU_CAUSE_UNMAPPED;
	if (unlikely(pte & LMMU_PTE_RETRY))
		return LINKMMU_CAUSE_RETRY;
	if (unlikely(burst->op == LINKMMU_OP_PREFETCH))
		return LINKMMU_CAUSE_NONE;
	if (unlikely(!lmmu_pte_admits(pte, burst->source)))
		return LINKMMU_CAUSE_SOURCE;
	if (unlikely(!lmmu_pte_allows(pte, burst->op)))
		return LINKMMU_CAUSE_RIGHTS;
	return LINKMMU_CAUSE_NONE;
}

#endif /* LMMU_MISS_H */
