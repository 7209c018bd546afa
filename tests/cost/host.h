/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The library's host.h, wired to the meter. */
#ifndef TESTS_COST_HOST_H
#define TESTS_COST_HOST_H

#include "meter.h"
#include "shim/host.h"

#define LMMU_GFP true
#define GFP_KERNEL false

#undef cond_resched
#define cond_resched() meter_yield()
#undef fatal_signal_pending
#define fatal_signal_pending(task) (meter.killed)
#undef get_random_u32
#define get_random_u32() (meter.random)

#define metered_calloc(count, size, flags)                    \
	(meter_allocation((uint64_t)(count) * (size), flags), \
	 meter.no_memory ? NULL : calloc(count, size))

#undef kmalloc
#define kmalloc(size, flags) metered_calloc(1, size, flags)
#undef kzalloc
#define kzalloc kmalloc
#undef kvmalloc
#define kvmalloc kmalloc
#undef kvzalloc
#define kvzalloc kmalloc
#undef kvmalloc_array
#define kvmalloc_array metered_calloc
#undef kvcalloc
#define kvcalloc metered_calloc

#endif /* TESTS_COST_HOST_H */
