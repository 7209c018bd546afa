// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/payoff.h"

static bool is_from_l1(enum linkmmu_outcome outcome)
{
	return outcome == LINKMMU_L1_HIT || outcome == LINKMMU_L1_PENDING;
}

void lmmu_count_prefetch(struct lmmu *mmu, struct lmmu_entry *entry)
{
	mmu->counters.prefetches++;
	if (entry)
		entry->marks = LMMU_MARK_PREFETCHED | LMMU_MARK_UNUSED;
	else
		mmu->counters.prefetch_redundant++;
}

static void mark_twin(struct lmmu_entry *entry, u16 station)
{
	entry->marks = LMMU_MARK_PREFETCHED | LMMU_MARK_UNUSED | LMMU_MARK_TWIN;
	entry->twin_station = station;
}

void lmmu_count_prefetch_burst(struct lmmu *mmu, const struct linkmmu_burst *burst,
			       struct lmmu_entry *in_l1, struct lmmu_entry *in_l2)
{
	lmmu_count_prefetch(mmu, in_l1 ?: in_l2);
	if (in_l1 && in_l2) {
		mark_twin(in_l1, burst->station);
		mark_twin(in_l2, burst->station);
	}
}

static struct lmmu_entry *find_twin(const struct lmmu *mmu, const struct lmmu_entry *entry,
				    bool is_in_l1)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	struct lmmu_level *other = is_in_l1 ? &hierarchy->l2 :
					      &hierarchy->stations[entry->twin_station].l1;

	if (!(entry->marks & LMMU_MARK_TWIN))
		return NULL;
	return lmmu_tlb_find_twin(&other->tlb, entry, mmu->clock_ps);
}

void lmmu_count_first_use(struct lmmu *mmu, struct lmmu_entry *entry, enum linkmmu_outcome outcome)
{
	struct lmmu_entry *twin = find_twin(mmu, entry, is_from_l1(outcome));

	if (outcome == LINKMMU_L1_HIT || outcome == LINKMMU_L2_HIT)
		mmu->counters.prefetch_useful++;
	else
		mmu->counters.prefetch_late++;

	entry->marks &= ~LMMU_MARK_UNUSED;
	if (twin)
		twin->marks &= ~LMMU_MARK_UNUSED;
}
