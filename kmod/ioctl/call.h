/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What an ioctl handler is given. A handler that changes something works in this
 * order: check, prepare, lmmu_reply(), commit. Nothing fails after the reply, so a
 * call that fails has changed nothing. The dispatcher replies to refusals.
 */
#ifndef LMMU_CALL_H
#define LMMU_CALL_H

#include "core/mmu.h"
#include "ioctl/growth.h"

struct lmmu_header {
	u32 size;
	u32 reason;
};

struct lmmu_call {
	void __user *user;
	u32 reply_size;
	union {
		struct lmmu_header header;
		struct linkmmu_limits limits;
		struct linkmmu_plugin plugin;
		struct linkmmu_config config;
		struct linkmmu_counters counters;
		struct linkmmu_reset reset;
		struct linkmmu_map map;
		struct linkmmu_unmap unmap;
		struct linkmmu_invalidate invalidate;
		struct linkmmu_leaf leaf;
		struct linkmmu_pin pin;
		struct linkmmu_unpin unpin;
		struct linkmmu_submit submit;
	} args;
};

enum linkmmu_reason lmmu_reply(struct lmmu_call *call);

/* @beyond is the reason for a range that leaves the address space. */
static inline enum linkmmu_reason lmmu_check_range(u64 address, u64 length, u64 alignment,
						   enum linkmmu_reason beyond)
{
	if (!length)
		return LINKMMU_ERR_EMPTY;
	if (!IS_ALIGNED(address | length, alignment))
		return LINKMMU_ERR_UNALIGNED;
	return lmmu_range_fits(address, length) ? LINKMMU_OK : beyond;
}

enum linkmmu_reason lmmu_ioctl_get_limits(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_plugin(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_config(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_set_config(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_counters(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_reset(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_map(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_unmap(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_invalidate(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_leaf(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_pin(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_unpin(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_submit(struct lmmu *mmu, struct lmmu_call *call);

#endif /* LMMU_CALL_H */
