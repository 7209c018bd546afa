/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Counts what prefetches are worth. A prefetch marks the entries that it brings,
 * and the first request that uses one of them takes the marks off. Nothing here
 * changes an outcome or a time.
 */
#ifndef LMMU_PAYOFF_H
#define LMMU_PAYOFF_H

#include "core/mmu.h"

/* For a prefetch that brings @entry. If that is NULL, it brings nothing. */
void lmmu_count_prefetch(struct lmmu *mmu, struct lmmu_entry *entry);

/* For a LINKMMU_OP_PREFETCH that has missed its L1, and brings these. Either may be NULL. */
void lmmu_count_prefetch_burst(struct lmmu *mmu, const struct linkmmu_burst *burst,
			       struct lmmu_entry *in_l1, struct lmmu_entry *in_l2);

void lmmu_count_first_use(struct lmmu *mmu, struct lmmu_entry *entry, enum linkmmu_outcome outcome);

/* @burst has found @entry, held or awaited as @outcome says. */
static inline void lmmu_note_found(struct lmmu *mmu, const struct linkmmu_burst *burst,
				   struct lmmu_entry *entry, enum linkmmu_outcome outcome)
{
	if (entry->marks & LMMU_MARK_UNUSED && burst->op != LINKMMU_OP_PREFETCH)
		lmmu_count_first_use(mmu, entry, outcome);
}

/* @tlb neither holds nor awaits the first address of @burst. */
static inline void lmmu_note_missed(struct lmmu *mmu, const struct linkmmu_burst *burst,
				    struct lmmu_tlb *tlb)
{
	if (tlb->displaced && burst->op != LINKMMU_OP_PREFETCH)
		mmu->counters.prefetch_victims += lmmu_displaced_take(tlb->displaced, burst->npa,
								      tlb->page_sizes);
}

#endif /* LMMU_PAYOFF_H */
