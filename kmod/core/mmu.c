// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/mmu.h"

void lmmu_get_counters(const struct lmmu *mmu, struct linkmmu_counters *counters)
{
	*counters = mmu->counters;
	counters->id = mmu->id;
	counters->clock_ps = mmu->clock_ps;
	counters->table_pages = mmu->table.pages + mmu->table.folded_pages;
	counters->mapped_bytes = mmu->table.mapped_bytes;
	counters->pinned_bytes = mmu->memory.regions.mapped_bytes;
	counters->outside_changes = mmu->outside_changes;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		counters->requests += counters->outcomes[outcome];
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_get_counters);

u64 lmmu_host_time_ps(const struct lmmu *mmu)
{
	return min(ktime_get_ns() - mmu->host_origin_ns, LINKMMU_TIME_MAX / PSEC_PER_NSEC) *
	       PSEC_PER_NSEC;
}
