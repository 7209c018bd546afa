// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/tenants.h"

#define FIRST_ROOM 16

struct lmmu_tenants *lmmu_tenants_create(void)
{
	struct lmmu_tenants *tenants = kvzalloc(sizeof(*tenants), LMMU_GFP);

	if (tenants) {
		tenants->l1.tenants = tenants;
		tenants->l2.tenants = tenants;
	}
	return tenants;
}

void lmmu_tenants_destroy(struct lmmu_tenants *tenants)
{
	if (tenants)
		kvfree(tenants->ranges);
	kvfree(tenants);
}

/* The ranges that start below @npa. */
static u32 count_below(const struct lmmu_tenants *tenants, u64 npa)
{
	u32 low = 0, high = tenants->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (tenants->ranges[middle].npa < npa)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

enum linkmmu_reason lmmu_tenants_reserve(struct lmmu_tenants *tenants, u64 npa)
{
	u32 room = max_t(u32, 2 * tenants->room, FIRST_ROOM);
	struct lmmu_tenancy *ranges;

	if (count_below(tenants, npa) < tenants->room)
		return LINKMMU_OK;
	if (room > LINKMMU_TENANT_RANGES)
		return LINKMMU_ERR_MAX_RANGES;
	ranges = kvmalloc_array(room, sizeof(*ranges), LMMU_GFP);
	if (!ranges)
		return LINKMMU_ERR_NO_MEMORY;
	if (tenants->count)
		memcpy(ranges, tenants->ranges, tenants->count * sizeof(*ranges));
	kvfree(tenants->ranges);
	tenants->ranges = ranges;
	tenants->room = room;
	return LINKMMU_OK;
}

void lmmu_tenants_set(struct lmmu_tenants *tenants, u64 npa, u32 tenant)
{
	tenants->count = count_below(tenants, npa);
	tenants->ranges[tenants->count++] = (struct lmmu_tenancy){ npa, tenant };
}

static u32 tenant_of(const struct lmmu_tenants *tenants, u64 tag)
{
	u32 count = count_below(tenants, lmmu_tag_npa(tag) + 1);

	return count ? tenants->ranges[count - 1].tenant : 0;
}

void lmmu_blame_eviction(struct lmmu_blame *blame, u64 fill_tag, u64 victim_tag)
{
	const struct lmmu_tenants *tenants = blame->tenants;

	blame->evictions[tenant_of(tenants, fill_tag)][tenant_of(tenants, victim_tag)]++;
}
