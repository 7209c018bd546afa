/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Only a kernel has tracepoints. See kmod/linux/trace.h. */
#ifndef LMMU_TRACE_H
#define LMMU_TRACE_H

/* A function, so that the arguments count as used. */
static inline void trace_nothing(const void *mmu, ...)
{
}

#define trace_linkmmu_lookup trace_nothing
#define trace_linkmmu_walk trace_nothing
#define trace_linkmmu_prefetch trace_nothing
#define trace_linkmmu_fault trace_nothing
#define trace_linkmmu_stale trace_nothing
#define trace_linkmmu_map trace_nothing
#define trace_linkmmu_unmap trace_nothing
#define trace_linkmmu_invalidate trace_nothing
#define trace_linkmmu_pin trace_nothing
#define trace_linkmmu_unpin trace_nothing
#define trace_linkmmu_violation trace_nothing

#define trace_linkmmu_lookup_enabled() false
#define lmmu_trace_clock() 0

#endif /* LMMU_TRACE_H */
