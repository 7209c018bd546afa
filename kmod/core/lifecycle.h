/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What concerns all parts of a Link MMU at once: creating it, starting it anew, and its end. */
#ifndef LMMU_LIFECYCLE_H
#define LMMU_LIFECYCLE_H

#include "core/mmu.h"

/* NULL without memory. */
struct lmmu *lmmu_create(void);
void lmmu_destroy(struct lmmu *mmu);

/* Replaces the hierarchy by one that was created for @config, and destroys the old one. */
void lmmu_reconfigure(struct lmmu *mmu, const struct linkmmu_config *config,
		      struct lmmu_hierarchy *hierarchy);
void lmmu_reset(struct lmmu *mmu);

/* Removes all mappings, memory and exports, and what is cached of them. Checks nothing. */
void lmmu_empty(struct lmmu *mmu);

#endif /* LMMU_LIFECYCLE_H */
