// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Loading, unloading and parameters. */
#include <linux/module.h>
#include <linux/ratelimit.h>

#include "core/config.h"
#include "debugfs.h"
#include "file.h"
#include "genl.h"
#include "pmu.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Keeps the products of these in 32 bits. */
#define LARGEST_QUOTA BIT(26)

static int set_quota(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, LARGEST_QUOTA);
}

static const struct kernel_param_ops quota_ops = {
	.set = set_quota,
	.get = param_get_uint,
};

/* A file keeps the limits that were in force when it was opened. */
module_param_cb(max_entries, &quota_ops, &lmmu_quotas.entries, 0644);
MODULE_PARM_DESC(max_entries, "Cache entries, MSHRs and walkers of one Link MMU, together");
module_param_cb(max_table_pages, &quota_ops, &lmmu_quotas.table_pages, 0644);
MODULE_PARM_DESC(max_table_pages, "4 KiB pages in the page table of one Link MMU");
module_param_cb(max_fills, &quota_ops, &lmmu_quotas.fills, 0644);
MODULE_PARM_DESC(max_fills, "Room for TLB fills that are not yet due, in one Link MMU");
module_param_cb(max_batch, &quota_ops, &lmmu_quotas.batch, 0644);
MODULE_PARM_DESC(max_batch, "Bursts in one ioctl");
module_param_cb(max_exports, &quota_ops, &lmmu_quotas.exports, 0644);
MODULE_PARM_DESC(max_exports, "Exports and imports of one Link MMU, together");
module_param_named(max_pinned_bytes, lmmu_quotas.pinned_bytes, ullong, 0644);
MODULE_PARM_DESC(max_pinned_bytes, "Memory that one Link MMU may pin");

/* Lowering this one closes nothing. */
module_param_cb(max_user_instances, &quota_ops, &lmmu_max_user_instances, 0644);
MODULE_PARM_DESC(max_user_instances, "Link MMUs that one user may have open");

static bool warn_on_violation;
module_param(warn_on_violation, bool, 0644);
MODULE_PARM_DESC(warn_on_violation, "Give a WARN with the caller's stack for a violation");

void lmmu_warn_of_violation(const struct lmmu *mmu,
			    const struct linkmmu_violation_record *violation)
{
	/* One mistake can be followed by a violation for every request. */
	static DEFINE_RATELIMIT_STATE(limit, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);

	WARN(READ_ONCE(warn_on_violation) && __ratelimit(&limit),
	     "linkmmu: %s: id=%llu gpu=%u npa=%#llx spa=%#llx buffer=%llu\n",
	     lmmu_violation_name(violation->kind), mmu->id, mmu->config.gpu, violation->npa,
	     violation->spa, violation->buffer);
}

static int __init linkmmu_init(void)
{
	int error = lmmu_pmu_register();

	if (error)
		return error;
	error = lmmu_genl_register();
	if (error)
		goto unregister_pmu;
	lmmu_debugfs_register();

	/* Last, since an open file uses all of the above. */
	error = misc_register(&lmmu_device);
	if (!error)
		return 0;

	lmmu_debugfs_unregister();
	lmmu_genl_unregister();
unregister_pmu:
	lmmu_pmu_unregister();
	return error;
}
module_init(linkmmu_init);

static void __exit linkmmu_exit(void)
{
	misc_deregister(&lmmu_device);
	lmmu_debugfs_unregister();
	lmmu_genl_unregister();
	lmmu_pmu_unregister();
}
module_exit(linkmmu_exit);

MODULE_DESCRIPTION("Emulated Link MMU of a UALink or NVLink GPU pod");
MODULE_VERSION("1.0.0");
MODULE_LICENSE("Dual MIT/GPL");
