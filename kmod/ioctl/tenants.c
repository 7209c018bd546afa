// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that tell whose fills evict whose entries. */
#include "ioctl/call.h"

enum linkmmu_reason lmmu_ioctl_set_tenant(struct lmmu *mmu, struct lmmu_call *call)
{
	const struct linkmmu_tenant *args = &call->args.tenant;
	struct lmmu_tenants *tenants;
	enum linkmmu_reason reason;

	if (args->flags)
		return LINKMMU_ERR_FLAGS;
	if (args->tenant >= LINKMMU_TENANTS)
		return LINKMMU_ERR_TENANT;
	if (args->npa >= LINKMMU_WHOLE_SPACE)
		return LINKMMU_ERR_NPA_RANGE;
	tenants = mmu->tenants ?: lmmu_tenants_create();
	if (!tenants)
		return LINKMMU_ERR_NO_MEMORY;

	reason = lmmu_tenants_reserve(tenants, args->npa) ?: lmmu_reply(call);
	if (reason) {
		if (!mmu->tenants)
			lmmu_tenants_destroy(tenants);
		return reason;
	}
	lmmu_tenants_set(tenants, args->npa, array_index_nospec(args->tenant, LINKMMU_TENANTS));
	mmu->tenants = tenants;
	lmmu_hierarchy_blame(mmu->hierarchy, tenants);
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_get_evictions(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_evictions *args = &call->args.evictions;
	u32 by, of;

	if (args->by >= LINKMMU_TENANTS || args->of >= LINKMMU_TENANTS)
		return LINKMMU_ERR_TENANT;
	by = array_index_nospec(args->by, LINKMMU_TENANTS);
	of = array_index_nospec(args->of, LINKMMU_TENANTS);
	args->l1 = mmu->tenants ? mmu->tenants->l1.evictions[by][of] : 0;
	args->l2 = mmu->tenants ? mmu->tenants->l2.evictions[by][of] : 0;
	return lmmu_reply(call);
}
