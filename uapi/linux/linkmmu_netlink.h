/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
#ifndef _UAPI_LINUX_LINKMMU_NETLINK_H
#define _UAPI_LINUX_LINKMMU_NETLINK_H

#include <linux/linkmmu.h>

/**
 * DOC: Generic netlink
 *
 * The family watches and changes the Link MMUs of all users, so every command
 * and its multicast group need CAP_NET_ADMIN. It exists in the initial network
 * namespace only. Its spec, for ynl, is linkmmu.yaml.
 *
 * The family is ``LINKMMU_FAMILY_NAME``, and the notifications go to its group
 * ``LINKMMU_MCGRP_EVENTS``. Attributes of 64 bits are aligned to 32, without padding.
 *
 * Messages gain attributes, and the group gains notifications, so skip those that you
 * do not know. The module refuses a request with an attribute that it does not know.
 */

#define LINKMMU_FAMILY_NAME "linkmmu"
#define LINKMMU_FAMILY_VERSION 1
#define LINKMMU_MCGRP_EVENTS "events"

/**
 * enum linkmmu_command - requests and notifications
 * @LINKMMU_CMD_GET: one Link MMU, or a dump of all by rising id, each as its owner's last
 *                   ioctl left it. One that is open throughout a dump is in it exactly once.
 * @LINKMMU_CMD_SET: changes the settings that are given, all or none, and replies as a get
 * @LINKMMU_CMD_FLUSH: invalidates everything at the Link MMU's clock, and replies as a get
 * @LINKMMU_CMD_OPEN_NTF: a Link MMU was opened
 * @LINKMMU_CMD_CLOSE_NTF: one was closed; has all that a get has
 * @LINKMMU_CMD_FAULT_NTF: consecutive requests of a burst have faulted alike
 *
 * A set or a flush fails with EBUSY if the owner stays in one call for a second.
 */
enum linkmmu_command {
	LINKMMU_CMD_GET = 1,
	LINKMMU_CMD_SET = 2,
	LINKMMU_CMD_FLUSH = 3,
	LINKMMU_CMD_OPEN_NTF = 4,
	LINKMMU_CMD_CLOSE_NTF = 5,
	LINKMMU_CMD_FAULT_NTF = 6,
};

/**
 * enum linkmmu_attr - the attributes of a message
 * @LINKMMU_A_ID: u64, &linkmmu_counters.id
 * @LINKMMU_A_GPU: u32, &linkmmu_config.gpu
 * @LINKMMU_A_PID: u32, the process that opened it, in the initial PID namespace
 * @LINKMMU_A_UID: u32, its effective user, in the initial user namespace
 * @LINKMMU_A_COMM: string, its name, with bytes other than printable ASCII escaped in hex
 * @LINKMMU_A_RESETS: u64, times that the owner has cleared the counters
 * @LINKMMU_A_CONFIG: nest, see LINKMMU_CONFIG_ATTRS()
 * @LINKMMU_A_COUNTERS: nest, see LINKMMU_COUNTER_ATTRS()
 * @LINKMMU_A_SEQUENCE: u64, numbers the notifications; a gap means that some were lost
 * @LINKMMU_A_TIME_PS: u64, arrival of the first request that faulted
 * @LINKMMU_A_NPA: u64, its address
 * @LINKMMU_A_COUNT: u32, number of requests
 * @LINKMMU_A_STATION: u32, their station
 * @LINKMMU_A_SOURCE: u32, their source
 * @LINKMMU_A_OP: u32, &enum linkmmu_op
 * @LINKMMU_A_STATUS: u32, &enum linkmmu_status
 * @LINKMMU_A_CAUSE: u32, &enum linkmmu_cause
 * @LINKMMU_A_NIC: u32, 1 under %LINKMMU_CONFIG_NIC, else 0
 */
enum linkmmu_attr {
	LINKMMU_A_ID = 1,
	LINKMMU_A_GPU = 2,
	LINKMMU_A_PID = 3,
	LINKMMU_A_UID = 4,
	LINKMMU_A_COMM = 5,
	LINKMMU_A_RESETS = 6,
	LINKMMU_A_CONFIG = 7,
	LINKMMU_A_COUNTERS = 8,
	LINKMMU_A_SEQUENCE = 9,
	LINKMMU_A_TIME_PS = 10,
	LINKMMU_A_NPA = 11,
	LINKMMU_A_COUNT = 12,
	LINKMMU_A_STATION = 13,
	LINKMMU_A_SOURCE = 14,
	LINKMMU_A_OP = 15,
	LINKMMU_A_STATUS = 16,
	LINKMMU_A_CAUSE = 17,
	LINKMMU_A_NIC = 18,
};

/* clang-format off */

/**
 * LINKMMU_CONFIG_ATTRS() - list the attributes in %LINKMMU_A_CONFIG
 * @ATTR: gets the end of the name LINKMMU_A_CONFIG_*, the type, and the field of
 *        &struct linkmmu_config that the attribute carries
 *
 * They are numbered from 1, so the list grows only at its end. A set may repeat
 * the stations, the page size and the flags, but change only %LINKMMU_CONFIG_FLUSH_ON_MAP.
 */
#define LINKMMU_CONFIG_ATTRS(ATTR)					\
	ATTR(STATIONS, U32, stations)					\
	ATTR(PAGE_SIZE, U64, page_size)					\
	ATTR(FLAGS, U32, flags)						\
	ATTR(SEED, U64, seed)						\
	ATTR(L1_ENTRIES, U32, l1.entries)				\
	ATTR(L1_WAYS, U32, l1.ways)					\
	ATTR(L1_LATENCY_PS, U64, l1.latency_ps)				\
	ATTR(L1_MSHRS, U32, l1.mshrs)					\
	ATTR(L1_POLICY, STRING, l1.policy)				\
	ATTR(L1_INDEX, U32, l1.index)					\
	ATTR(L2_ENTRIES, U32, l2.entries)				\
	ATTR(L2_WAYS, U32, l2.ways)					\
	ATTR(L2_LATENCY_PS, U64, l2.latency_ps)				\
	ATTR(L2_MSHRS, U32, l2.mshrs)					\
	ATTR(L2_POLICY, STRING, l2.policy)				\
	ATTR(L2_INDEX, U32, l2.index)					\
	ATTR(PWC0_ENTRIES, U32, pwc_entries[0])				\
	ATTR(PWC1_ENTRIES, U32, pwc_entries[1])				\
	ATTR(PWC2_ENTRIES, U32, pwc_entries[2])				\
	ATTR(PWC3_ENTRIES, U32, pwc_entries[3])				\
	ATTR(PWC_WAYS, U32, pwc_ways)					\
	ATTR(PWC_LATENCY_PS, U64, pwc_latency_ps)			\
	ATTR(WALKERS, U32, walkers)					\
	ATTR(READ_LATENCY_PS, U64, read_latency_ps)			\
	ATTR(INVALIDATE_LATENCY_PS, U64, invalidate_latency_ps)		\
	ATTR(PREFETCHER, STRING, prefetcher)

/**
 * LINKMMU_COUNTER_ATTRS() - list the attributes in %LINKMMU_A_COUNTERS, each a u64
 * @ATTR: gets the end of the name LINKMMU_A_COUNTERS_*, the counter's name, and
 *        the field of &struct linkmmu_counters that the attribute carries
 *
 * They are numbered from 1, so the list grows only at its end. Those before
 * %LINKMMU_FIRST_EVENT are levels, which can fall. The rest count events, and perf
 * has them too, with the same names and numbers. A new level would therefore be an
 * attribute of the message itself. A reset clears every event but ``outside_changes``.
 */
#define LINKMMU_COUNTER_ATTRS(ATTR)							\
	ATTR(CLOCK_PS, clock_ps, clock_ps)						\
	ATTR(TABLE_PAGES, table_pages, table_pages)					\
	ATTR(MAPPED_BYTES, mapped_bytes, mapped_bytes)					\
	ATTR(PINNED_BYTES, pinned_bytes, pinned_bytes)					\
	ATTR(OUTSIDE_CHANGES, outside_changes, outside_changes)				\
	ATTR(REQUESTS, requests, requests)						\
	ATTR(BYTES, bytes, bytes)							\
	ATTR(L1_HIT, l1_hit, outcomes[LINKMMU_L1_HIT])					\
	ATTR(L1_PENDING, l1_pending, outcomes[LINKMMU_L1_PENDING])			\
	ATTR(L2_HIT, l2_hit, outcomes[LINKMMU_L2_HIT])					\
	ATTR(L2_PENDING, l2_pending, outcomes[LINKMMU_L2_PENDING])			\
	ATTR(WALK, walk, outcomes[LINKMMU_WALK])					\
	ATTR(L1_HIT_PS, l1_hit_ps, latency_ps[LINKMMU_L1_HIT])				\
	ATTR(L1_PENDING_PS, l1_pending_ps, latency_ps[LINKMMU_L1_PENDING])		\
	ATTR(L2_HIT_PS, l2_hit_ps, latency_ps[LINKMMU_L2_HIT])				\
	ATTR(L2_PENDING_PS, l2_pending_ps, latency_ps[LINKMMU_L2_PENDING])		\
	ATTR(WALK_PS, walk_ps, latency_ps[LINKMMU_WALK])				\
	ATTR(UNTRANSLATED, untranslated, untranslated)					\
	ATTR(WALK_READS, walk_reads, walk_reads)					\
	ATTR(WALKER_WAIT_PS, walker_wait_ps, walker_wait_ps)				\
	ATTR(L1_MSHR_WAIT_PS, l1_mshr_wait_ps, l1_mshr_wait_ps)				\
	ATTR(L2_MSHR_WAIT_PS, l2_mshr_wait_ps, l2_mshr_wait_ps)				\
	ATTR(PWC0_HITS, pwc0_hits, pwc_hits[0])						\
	ATTR(PWC1_HITS, pwc1_hits, pwc_hits[1])						\
	ATTR(PWC2_HITS, pwc2_hits, pwc_hits[2])						\
	ATTR(PWC3_HITS, pwc3_hits, pwc_hits[3])						\
	ATTR(L1_EVICTIONS, l1_evictions, l1_evictions)					\
	ATTR(L2_EVICTIONS, l2_evictions, l2_evictions)					\
	ATTR(L2_EARLY_HITS, l2_early_hits, l2_early_hits)				\
	ATTR(PREFETCHES, prefetches, prefetches)					\
	ATTR(PREFETCH_WALKS, prefetch_walks, prefetch_walks)				\
	ATTR(PREFETCH_USEFUL, prefetch_useful, prefetch_useful)				\
	ATTR(PREFETCH_LATE, prefetch_late, prefetch_late)				\
	ATTR(PREFETCH_REDUNDANT, prefetch_redundant, prefetch_redundant)		\
	ATTR(PREFETCH_VICTIMS, prefetch_victims, prefetch_victims)			\
	ATTR(FAULTS, faults, faults)							\
	ATTR(FAULTS_DROPPED, faults_dropped, faults_dropped)				\
	ATTR(STALE_USES, stale_uses, stale_uses)					\
	ATTR(MAPS, maps, maps)								\
	ATTR(UNMAPS, unmaps, unmaps)							\
	ATTR(INVALIDATIONS, invalidations, invalidations)				\
	ATTR(RETRIES, retries, retries)							\
	ATTR(VIOLATIONS, violations, violations)

#define __LINKMMU_CONFIG_ATTR(NAME, type, field) LINKMMU_A_CONFIG_##NAME,
#define __LINKMMU_COUNTER_ATTR(NAME, name, field) LINKMMU_A_COUNTERS_##NAME,

enum {
	LINKMMU_A_CONFIG_UNSPEC,
	LINKMMU_CONFIG_ATTRS(__LINKMMU_CONFIG_ATTR)
	__LINKMMU_A_CONFIG_MAX,
	LINKMMU_A_CONFIG_MAX = __LINKMMU_A_CONFIG_MAX - 1
};

enum {
	LINKMMU_A_COUNTERS_UNSPEC,
	LINKMMU_COUNTER_ATTRS(__LINKMMU_COUNTER_ATTR)
	__LINKMMU_A_COUNTERS_MAX,
	LINKMMU_A_COUNTERS_MAX = __LINKMMU_A_COUNTERS_MAX - 1
};

/* clang-format on */

#define LINKMMU_FIRST_EVENT LINKMMU_A_COUNTERS_OUTSIDE_CHANGES

#endif /* _UAPI_LINUX_LINKMMU_NETLINK_H */
