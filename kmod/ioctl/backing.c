// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that put memory behind SPAs, and take it away. */
#include "core/checker.h"
#include "ioctl/call.h"
#include "trace.h"

#define UNPIN_FLAGS (LINKMMU_UNPIN_UNBACKED | LINKMMU_UNPIN_KEEP)

static enum linkmmu_reason check_spas(u64 spa, u64 length)
{
	return lmmu_check_range(spa, length, LINKMMU_PAGE_4K, LINKMMU_ERR_SPA_RANGE);
}

enum linkmmu_reason lmmu_ioctl_pin(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_pin *pin = &call->args.pin;
	struct lmmu_pin_source source = { call->pages, pin->address };
	struct lmmu_region *region;
	enum linkmmu_reason reason;
	unsigned long end;

	reason = lmmu_check_flags(pin->flags, 0, pin->reserved) ?:
								  check_spas(pin->spa, pin->length);
	if (reason)
		return reason;
	if (!IS_ALIGNED(pin->address, LINKMMU_PAGE_4K))
		return LINKMMU_ERR_UNALIGNED;
	end = pin->address + pin->length;
	if (end <= pin->address)
		return LINKMMU_ERR_UNPINNABLE;
	reason = lmmu_memory_prepare(&mmu->memory, pin->spa, pin->length, source, &region);
	if (reason)
		return reason;

	reason = lmmu_reply(call);
	if (reason) {
		lmmu_memory_cancel(&mmu->memory, region);
		return reason;
	}
	lmmu_memory_commit(&mmu->memory, region);
	trace_linkmmu_pin(mmu, pin->spa, pin->length, pin->length);
	lmmu_check_spa_reuse(mmu, pin->spa, pin->length);
	return LINKMMU_OK;
}

static enum linkmmu_reason check_unpin(const struct linkmmu_unpin *unpin)
{
	enum linkmmu_reason reason = lmmu_check_flags(unpin->flags, UNPIN_FLAGS, unpin->reserved);

	if (reason)
		return reason;
	if (unpin->flags & LINKMMU_UNPIN_KEEP &&
	    (unpin->flags & LINKMMU_UNPIN_UNBACKED || unpin->buffer))
		return LINKMMU_ERR_FLAG_CONFLICT;
	return check_spas(unpin->spa, unpin->length);
}

enum linkmmu_reason lmmu_ioctl_unpin(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_unpin *unpin = &call->args.unpin;
	enum linkmmu_reason reason = check_unpin(unpin);
	bool frees = !(unpin->flags & LINKMMU_UNPIN_KEEP);

	if (!reason)
		reason = lmmu_memory_measure(&mmu->memory, unpin->spa, unpin->length,
					     &unpin->unpinned_bytes);
	if (reason == LINKMMU_ERR_NOT_PINNED && unpin->flags & LINKMMU_UNPIN_UNBACKED)
		reason = LINKMMU_OK;
	if (reason == LINKMMU_ERR_NOT_PINNED && frees)
		lmmu_check_empty_unpin(mmu, unpin);
	if (!reason)
		reason = lmmu_reply(call);
	if (reason)
		return reason;

	trace_linkmmu_unpin(mmu, unpin->spa, unpin->length, unpin->unpinned_bytes);
	if (frees)
		lmmu_check_unpin(mmu, unpin);
	lmmu_memory_unpin(&mmu->memory, unpin->spa, unpin->length);
	return LINKMMU_OK;
}
