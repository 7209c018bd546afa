/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The counters of all Link MMUs, as perf events. */
#ifndef LMMU_PMU_H
#define LMMU_PMU_H

#include "core/mmu.h"

int lmmu_pmu_register(void);
void lmmu_pmu_unregister(void);

/* Takes no lock. */
bool lmmu_pmu_is_counting(void);

/* Adds what @mmu has counted since @before to the events that are running. */
void lmmu_pmu_count(const struct lmmu *mmu, const struct linkmmu_counters *before);

#endif /* LMMU_PMU_H */
