/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Field names and meanings are ABI; Documentation/tracing.rst describes them.
 * Times are modelled, except host_ns. No field holds an address of the host.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM linkmmu

#if !defined(LMMU_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define LMMU_TRACE_H

#include <linux/tracepoint.h>

#include "core/names.h"
#include "core/walk.h"

/* clang-format off */
#define LMMU_DEFINE_ENUM(value, word) TRACE_DEFINE_ENUM(value);
LMMU_OUTCOME_NAMES(LMMU_DEFINE_ENUM)
LMMU_OP_NAMES(LMMU_DEFINE_ENUM)
LMMU_STATUS_NAMES(LMMU_DEFINE_ENUM)
LMMU_CAUSE_NAMES(LMMU_DEFINE_ENUM)

#define LMMU_SYMBOL(value, word) { value, word },
#define lmmu_show(value, NAMES) __print_symbolic(value, NAMES(LMMU_SYMBOL) { 256, "unknown" })
#define lmmu_ns(ps) div_u64(ps, 1000)

/* Every event starts with these. It has nic too, after any fields that were released earlier. */
#define LMMU_FIELDS							\
	__field(u64, id)						\
	__field(u64, time_ns)						\
	__field(u64, npa)						\
	__field(u32, gpu)

#define lmmu_assign(when_ps, address) do {				\
	__entry->id = mmu->id;						\
	__entry->time_ns = lmmu_ns(when_ps);				\
	__entry->npa = (address);					\
	__entry->gpu = mmu->config.gpu;					\
	__entry->nic = lmmu_is_nic(&mmu->config);			\
} while (0)

#define LMMU_FORMAT "id=%llu gpu=%u nic=%u time_ns=%llu npa=0x%llx"
#define LMMU_VALUES __entry->id, __entry->gpu, __entry->nic, __entry->time_ns, __entry->npa

/* And those about requests with these. */
#define LMMU_REQUEST_FIELDS						\
	LMMU_FIELDS							\
	__field(u16, station)						\
	__field(u16, source)

#define lmmu_assign_request(address) do {				\
	lmmu_assign(burst->time_ps, address);				\
	__entry->station = burst->station;				\
	__entry->source = burst->source;				\
} while (0)

#define LMMU_REQUEST_FORMAT LMMU_FORMAT " station=%u source=%u"
#define LMMU_REQUEST_VALUES LMMU_VALUES, __entry->station, __entry->source

DECLARE_EVENT_CLASS(linkmmu_walk_class,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct lmmu_walk *walk),
	TP_ARGS(mmu, burst, walk),
	TP_STRUCT__entry(
		LMMU_REQUEST_FIELDS
		__field(u64, latency_ns)
		__field(u64, walker_wait_ns)
		__field(u64, host_ns)
		__field(u32, page_size)
		__field(u32, reads)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign_request(walk->npa);
		__entry->latency_ns = lmmu_ns(walk->done_ps - burst->time_ps);
		__entry->walker_wait_ns = lmmu_ns(walk->walker_wait_ps);
		__entry->host_ns = walk->host_ns;
		__entry->page_size = walk->leaf.pte ? lmmu_leaf_size(walk->leaf) : 0;
		__entry->reads = walk->reads;
	),
	TP_printk(LMMU_REQUEST_FORMAT
		  " page_size=%u reads=%u latency_ns=%llu walker_wait_ns=%llu host_ns=%llu",
		  LMMU_REQUEST_VALUES, __entry->page_size, __entry->reads, __entry->latency_ns,
		  __entry->walker_wait_ns, __entry->host_ns)
);

DEFINE_EVENT(linkmmu_walk_class, linkmmu_walk,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct lmmu_walk *walk),
	TP_ARGS(mmu, burst, walk)
);

DEFINE_EVENT(linkmmu_walk_class, linkmmu_prefetch,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct lmmu_walk *walk),
	TP_ARGS(mmu, burst, walk)
);

TRACE_EVENT(linkmmu_lookup,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct linkmmu_completion *done, u64 total_latency_ps),
	TP_ARGS(mmu, burst, done, total_latency_ps),
	TP_STRUCT__entry(
		LMMU_REQUEST_FIELDS
		__field(u64, latency_ns)
		__field(u64, total_latency_ps)
		__field(u32, count)
		__field(u16, bytes)
		__field(u8, op)
		__field(u8, outcome)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign_request(burst->npa);
		__entry->latency_ns = lmmu_ns(done->done_ps - done->arrival_ps);
		__entry->total_latency_ps = total_latency_ps;
		__entry->count = done->count;
		__entry->bytes = burst->bytes;
		__entry->op = burst->op;
		__entry->outcome = done->outcome;
	),
	TP_printk(LMMU_REQUEST_FORMAT
		  " op=%s bytes=%u count=%u outcome=%s latency_ns=%llu total_latency_ps=%llu",
		  LMMU_REQUEST_VALUES, lmmu_show(__entry->op, LMMU_OP_NAMES), __entry->bytes,
		  __entry->count, lmmu_show(__entry->outcome, LMMU_OUTCOME_NAMES),
		  __entry->latency_ns, __entry->total_latency_ps)
);

TRACE_EVENT(linkmmu_fault,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct linkmmu_completion *done),
	TP_ARGS(mmu, burst, done),
	TP_STRUCT__entry(
		LMMU_REQUEST_FIELDS
		__field(u32, count)
		__field(u8, op)
		__field(u8, status)
		__field(u8, cause)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign_request(burst->npa);
		__entry->count = done->count;
		__entry->op = burst->op;
		__entry->status = done->status;
		__entry->cause = done->cause;
	),
	TP_printk(LMMU_REQUEST_FORMAT " op=%s count=%u status=%s cause=%s",
		  LMMU_REQUEST_VALUES, lmmu_show(__entry->op, LMMU_OP_NAMES), __entry->count,
		  lmmu_show(__entry->status, LMMU_STATUS_NAMES),
		  lmmu_show(__entry->cause, LMMU_CAUSE_NAMES))
);

TRACE_EVENT(linkmmu_stale,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		 const struct linkmmu_completion *done, const struct lmmu_leaf *used,
		 const struct lmmu_leaf *live),
	TP_ARGS(mmu, burst, done, used, live),
	TP_STRUCT__entry(
		LMMU_REQUEST_FIELDS
		__field(u64, spa)
		__field(u64, live_spa)
		__field(u32, count)
		__field(u8, op)
		__field(u8, outcome)
		__field(u8, mapped)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign_request(burst->npa);
		__entry->spa = lmmu_leaf_translate(*used, burst->npa);
		__entry->live_spa = live->pte ? lmmu_leaf_translate(*live, burst->npa) : 0;
		__entry->count = done->count;
		__entry->op = burst->op;
		__entry->outcome = done->outcome;
		__entry->mapped = !!live->pte;
	),
	TP_printk(LMMU_REQUEST_FORMAT
		  " op=%s count=%u outcome=%s spa=0x%llx mapped=%u live_spa=0x%llx",
		  LMMU_REQUEST_VALUES, lmmu_show(__entry->op, LMMU_OP_NAMES), __entry->count,
		  lmmu_show(__entry->outcome, LMMU_OUTCOME_NAMES), __entry->spa, __entry->mapped,
		  __entry->live_spa)
);

TRACE_EVENT(linkmmu_map,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_map *map, u64 time_ps, u64 page_size),
	TP_ARGS(mmu, map, time_ps, page_size),
	TP_STRUCT__entry(
		LMMU_FIELDS
		__field(u32, page_size)
		__field(u64, length)
		__field(u64, spa)
		__field(u32, flags)
		__field(u16, rights)
		__field(u16, source)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign(time_ps, map->npa);
		__entry->page_size = page_size;
		__entry->length = map->length;
		__entry->spa = map->spa;
		__entry->flags = map->flags;
		__entry->rights = map->rights;
		__entry->source = map->source;
	),
	TP_printk(LMMU_FORMAT " length=%llu spa=0x%llx page_size=%u rights=0x%x source=%u flags=0x%x",
		  LMMU_VALUES, __entry->length, __entry->spa, __entry->page_size, __entry->rights,
		  __entry->source, __entry->flags)
);

TRACE_EVENT(linkmmu_unmap,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_unmap *unmap, u64 time_ps),
	TP_ARGS(mmu, unmap, time_ps),
	TP_STRUCT__entry(
		LMMU_FIELDS
		__field(u32, flags)
		__field(u64, length)
		__field(u64, unmapped_bytes)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign(time_ps, unmap->npa);
		__entry->flags = unmap->flags;
		__entry->length = unmap->length;
		__entry->unmapped_bytes = unmap->unmapped_bytes;
	),
	TP_printk(LMMU_FORMAT " length=%llu unmapped_bytes=%llu flags=0x%x",
		  LMMU_VALUES, __entry->length, __entry->unmapped_bytes, __entry->flags)
);

TRACE_EVENT(linkmmu_invalidate,
	TP_PROTO(const struct lmmu *mmu, const struct lmmu_invalidation *invalidation),
	TP_ARGS(mmu, invalidation),
	TP_STRUCT__entry(
		LMMU_FIELDS
		__field(u64, length)
		__field(u64, latency_ns)
		__field(u8, nic)
	),
	TP_fast_assign(
		lmmu_assign(invalidation->time_ps, invalidation->npa);
		__entry->length = invalidation->length;
		__entry->latency_ns = lmmu_ns(invalidation->done_ps - invalidation->time_ps);
	),
	TP_printk(LMMU_FORMAT " length=%llu latency_ns=%llu",
		  LMMU_VALUES, __entry->length, __entry->latency_ns)
);

DECLARE_EVENT_CLASS(linkmmu_pin_class,
	TP_PROTO(const struct lmmu *mmu, u64 spa, u64 length, u64 bytes),
	TP_ARGS(mmu, spa, length, bytes),
	TP_STRUCT__entry(
		LMMU_FIELDS
		__field(u8, nic)
		__field(u64, spa)
		__field(u64, length)
		__field(u64, bytes)
	),
	TP_fast_assign(
		lmmu_assign(mmu->clock_ps, 0);
		__entry->spa = spa;
		__entry->length = length;
		__entry->bytes = bytes;
	),
	TP_printk(LMMU_FORMAT " spa=0x%llx length=%llu bytes=%llu",
		  LMMU_VALUES, __entry->spa, __entry->length, __entry->bytes)
);

DEFINE_EVENT(linkmmu_pin_class, linkmmu_pin,
	TP_PROTO(const struct lmmu *mmu, u64 spa, u64 length, u64 bytes),
	TP_ARGS(mmu, spa, length, bytes)
);

DEFINE_EVENT(linkmmu_pin_class, linkmmu_unpin,
	TP_PROTO(const struct lmmu *mmu, u64 spa, u64 length, u64 bytes),
	TP_ARGS(mmu, spa, length, bytes)
);

/*
 * It has the name itself, which bpftrace could not work out from the kind. No field may be called
 * "buffer", which bpftrace 0.23 takes for a type.
 */
TRACE_EVENT(linkmmu_violation,
	TP_PROTO(const struct lmmu *mmu, const struct linkmmu_violation_record *violation),
	TP_ARGS(mmu, violation),
	TP_STRUCT__entry(
		LMMU_FIELDS
		__field(u16, source)
		__field(u8, nic)
		__field(u8, kind)
		__field(u64, spa)
		__field(u64, buffer_id)
		__array(char, name, 24)
	),
	TP_fast_assign(
		lmmu_assign(violation->time_ps, violation->npa);
		__entry->source = violation->source;
		__entry->kind = violation->kind;
		__entry->spa = violation->spa;
		__entry->buffer_id = violation->buffer;
		strscpy_pad(__entry->name, lmmu_violation_name(violation->kind),
			    sizeof(__entry->name));
	),
	TP_printk(LMMU_FORMAT " name=%s kind=%u spa=0x%llx buffer_id=%llu source=%u",
		  LMMU_VALUES, __entry->name, __entry->kind, __entry->spa, __entry->buffer_id,
		  __entry->source)
);
/* clang-format on */

/* The host's clock, or 0 while nobody traces walks: reading it costs as much as a walk. */
#define lmmu_trace_clock() \
	(trace_linkmmu_walk_enabled() || trace_linkmmu_prefetch_enabled() ? ktime_get_ns() : 0)

#endif /* LMMU_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
