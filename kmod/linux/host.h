/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * All that the code outside this directory may use of the kernel. The library
 * compiles that code against a host.h and a trace.h of its own.
 */
#ifndef LMMU_HOST_H
#define LMMU_HOST_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/gfp.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/nospec.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <linux/wait.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)
#include <kunit/visibility.h>
#else
#define EXPORT_SYMBOL_IF_KUNIT(symbol)
#endif

#include <linux/linkmmu.h>

/*
 * For all memory whose amount a user decides. What does not fit is refused, and calls
 * no OOM killer: least of all should an administrator's resize kill the owner.
 */
#define LMMU_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

extern unsigned int lmmu_max_user_instances;

struct lmmu;

/* Tells netlink's listeners, also of faults that the owner's queue has no room for. */
void lmmu_notify_fault(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		       const struct linkmmu_completion *done);

void lmmu_warn_of_violation(const struct lmmu *mmu,
			    const struct linkmmu_violation_record *violation);

/* Whether perf has an event for a station or a source. If so, it must be told of each burst. */
bool lmmu_pmu_counts_bursts(void);
void lmmu_pmu_count_burst(const struct lmmu *mmu, const struct linkmmu_burst *burst,
			  const struct linkmmu_counters *before);

#endif /* LMMU_HOST_H */
