/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Whose each NPA is, and so whose fills have evicted whose entries. */
#ifndef LMMU_TENANTS_H
#define LMMU_TENANTS_H

#include "core/entry.h"

struct lmmu_tenants;

/* Of the L2, or of all L1s. */
struct lmmu_blame {
	const struct lmmu_tenants *tenants;
	u64 evictions[LINKMMU_TENANTS][LINKMMU_TENANTS]; /* by the fill's, then the victim's */
};

struct lmmu_tenancy {
	u64 npa;
	u32 tenant;
};

struct lmmu_tenants {
	struct lmmu_tenancy *ranges; /* by address; each lasts until the next */
	u32 count;
	u32 room;
	struct lmmu_blame l1;
	struct lmmu_blame l2;
};

/* NULL without memory. All NPAs start as tenant 0's. */
struct lmmu_tenants *lmmu_tenants_create(void);
void lmmu_tenants_destroy(struct lmmu_tenants *tenants);

/* Makes room for the next, which gives @tenant every NPA from @npa up. */
enum linkmmu_reason lmmu_tenants_reserve(struct lmmu_tenants *tenants, u64 npa);
void lmmu_tenants_set(struct lmmu_tenants *tenants, u64 npa, u32 tenant);

void lmmu_blame_eviction(struct lmmu_blame *blame, u64 fill_tag, u64 victim_tag);

#endif /* LMMU_TENANTS_H */
