// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that put memory behind SPAs, and take it away. */
#include "ioctl/call.h"

static enum linkmmu_reason check_spas(u32 flags, u32 reserved, u64 spa, u64 length)
{
	if (flags)
		return LINKMMU_ERR_FLAGS;
	if (reserved)
		return LINKMMU_ERR_RESERVED;
	return lmmu_check_range(spa, length, LINKMMU_PAGE_4K, LINKMMU_ERR_SPA_RANGE);
}

enum linkmmu_reason lmmu_ioctl_pin(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_pin *pin = &call->args.pin;
	enum linkmmu_reason reason = check_spas(pin->flags, pin->reserved, pin->spa, pin->length);
	struct lmmu_region *region;
	unsigned long end;

	if (reason)
		return reason;
	if (!IS_ALIGNED(pin->address, LINKMMU_PAGE_4K))
		return LINKMMU_ERR_UNALIGNED;
	end = pin->address + pin->length;
	if (end <= pin->address)
		return LINKMMU_ERR_UNPINNABLE;
	reason = lmmu_memory_prepare(&mmu->memory, pin->spa, pin->length, pin->address, &region);
	if (reason)
		return reason;

	reason = lmmu_reply(call);
	if (reason)
		lmmu_memory_cancel(&mmu->memory, region);
	else
		lmmu_memory_commit(&mmu->memory, region);
	return reason;
}

enum linkmmu_reason lmmu_ioctl_unpin(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_unpin *unpin = &call->args.unpin;
	enum linkmmu_reason reason;

	reason = check_spas(unpin->flags, unpin->reserved, unpin->spa, unpin->length);
	if (!reason)
		reason = lmmu_memory_measure(&mmu->memory, unpin->spa, unpin->length,
					     &unpin->unpinned_bytes);
	if (!reason)
		reason = lmmu_reply(call);
	if (!reason)
		lmmu_memory_unpin(&mmu->memory, unpin->spa, unpin->length);
	return reason;
}
