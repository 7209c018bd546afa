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

/* Each may do all that the one before may. */
enum lmmu_role {
	LMMU_PEER,
	LMMU_TESTER, /* the owner's file, while a driver holds the Link MMU */
	LMMU_OWNER,
};

struct lmmu_caller {
	enum lmmu_role role;
	u64 peer; /* numbers the peers' files from 1; else 0 */
};

struct lmmu_header {
	u32 size;
	u32 reason;
};

struct lmmu_call {
	struct lmmu_caller caller;
	void __user *user;
	u32 reply_size; /* 0 for a driver, which reads the arguments where they are */
	struct page *const *pages; /* for a driver's pin */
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
		struct linkmmu_wait wait;
		struct linkmmu_inject inject;
		struct linkmmu_violation_record violation;
		struct linkmmu_audit audit;
		struct linkmmu_export export;
		struct linkmmu_unexport unexport;
		struct linkmmu_withdraw withdraw;
		struct linkmmu_import_handle import;
		struct linkmmu_tenant tenant;
		struct linkmmu_evictions evictions;
		struct linkmmu_name name;
	} args;
};

static inline enum linkmmu_reason lmmu_reply(struct lmmu_call *call)
{
	if (call->reply_size && copy_to_user(call->user, &call->args, call->reply_size))
		return LINKMMU_ERR_POINTER;
	return LINKMMU_OK;
}

/* A driver's one request, with @data in the kernel's memory or NULL. */
enum linkmmu_reason lmmu_submit_for_driver(struct lmmu *mmu, u64 import_id,
					   struct linkmmu_burst *burst, void *data,
					   struct linkmmu_completion *done);

static inline enum linkmmu_reason lmmu_check_flags(u32 flags, u32 known, u32 reserved)
{
	if (flags & ~known)
		return LINKMMU_ERR_FLAGS;
	return reserved ? LINKMMU_ERR_RESERVED : LINKMMU_OK;
}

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
enum linkmmu_reason lmmu_ioctl_set_tenant(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_evictions(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_map(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_unmap(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_invalidate(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_get_leaf(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_pin(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_unpin(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_submit(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_wait(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_inject(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_read_violation(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_audit(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_export(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_unexport(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_withdraw(struct lmmu *mmu, struct lmmu_call *call);
enum linkmmu_reason lmmu_ioctl_import_handle(struct lmmu *mmu, struct lmmu_call *call);

#endif /* LMMU_CALL_H */
