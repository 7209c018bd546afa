/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
#ifndef _UAPI_LINUX_LINKMMU_H
#define _UAPI_LINUX_LINKMMU_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: General rules
 *
 * One open file of /dev/linkmmu is one GPU's Link MMU, which translates network
 * physical addresses (NPA) to system physical addresses (SPA). An SPA is an
 * address in the emulated GPU's memory, never in the host's. Closing the file
 * frees everything.
 *
 * Every ioctl takes a struct that begins with ``size`` and ``reason``. Zero the
 * struct, and set ``size`` to its size. Reserved fields must be zero. Fields marked
 * "out" are ignored on the way in.
 *
 * A refused ioctl changes nothing, except that %LINKMMU_SUBMIT says how far it got.
 * It sets ``reason`` (&enum linkmmu_reason), unless it ends before it has the struct:
 * for an unknown command, a bad pointer, a kill or ENODEV. Only a violation is counted
 * all the same, and an injected failure used up. Each errno has one meaning:
 *
 * - ENOTTY: unknown command
 * - E2BIG: the struct has a tail that is not understood
 * - EOPNOTSUPP: unknown flag or value
 * - EINVAL: understood, but wrong
 * - EOVERFLOW: an address or a time leaves its range
 * - EEXIST: the range is in use
 * - ENOENT: there is nothing there
 * - EMSGSIZE: the output array is too short
 * - ENOSPC: a limit in &struct linkmmu_limits is reached
 * - ENOMEM: no memory, or none that may be locked
 * - EFAULT: bad pointer
 * - EINTR: the caller was killed
 * - EPERM: this file may not do that
 * - EACCES: this user may not open that name
 * - ENODEV: the Link MMU's owner has closed it
 * - EIO: a failure that %LINKMMU_INJECT asked for
 */

/**
 * DOC: Growth
 *
 * Structs grow only at the end, and zero in a new field means the old behaviour. The
 * module takes the fields that an older program lacks as zero. It accepts a newer
 * program's struct if the tail that it does not know is zero, and leaves that tail
 * alone. Bursts and completions grow in the same way, by the sizes in
 * &struct linkmmu_submit.
 *
 * Three structs have no size and never grow: &struct linkmmu_tlb_config,
 * &struct linkmmu_atomic and &struct linkmmu_fault. Nor does any array.
 *
 * Enums gain values. Expect reasons, causes and flags in results that your header
 * lacks, and do not rely on a reserved field of a result being zero.
 */

/**
 * DOC: Time
 *
 * Time is modelled, in picoseconds; nothing sleeps. Each file has one clock: the
 * latest time that it accepted, which for a burst is its first arrival. An
 * earlier time is refused. Threads that share a file cannot know the clock, so
 * every command that carries a time has a NOW flag, which means the earliest
 * time that would be accepted. The time field must then be zero.
 *
 * Under %LINKMMU_CONFIG_HOST_CLOCK the clock also runs with the host's, and a time that
 * is too early means the same as NOW.
 */

/**
 * DOC: Sharing
 *
 * The file that open() gave is the owner's, whoever holds it. A file from
 * %LINKMMU_OPEN_NAME is a peer's. It plays remote GPUs, and may use the GET commands,
 * %LINKMMU_SUBMIT without %LINKMMU_BURST_PHYSICAL, %LINKMMU_IMPORT_HANDLE,
 * %LINKMMU_WITHDRAW and %LINKMMU_WAIT. It cannot be read. Closing it ends its imports.
 *
 * While a kernel driver holds the Link MMU, the owner's file may do what a peer's may,
 * and also name it, inject, audit, and read violations and any faults that the driver leaves.
 */

/**
 * DOC: The checker
 *
 * It is always on, and refuses nothing. When memory is freed or reused, or an export's
 * NPAs are, it looks for a leaf, a TLB entry, an unfinished invalidation or an importer
 * that still reaches them. The order of the steps before does not matter. Each
 * &enum linkmmu_violation_kind is counted, traced and queued for %LINKMMU_READ_VIOLATION.
 */

/**
 * DOC: Constants
 *
 * - ``LINKMMU_DEVICE``: the path of the device
 * - ``LINKMMU_ADDRESS_BITS``: the width of an NPA and of an SPA, 57
 * - ``LINKMMU_WHOLE_SPACE``: as the length of a range that starts at 0, every address
 * - ``LINKMMU_TIME_MAX``: the latest time, 2^62 ps or 53 days
 * - ``LINKMMU_SOURCES``: sources are numbered from 0 to below this, 1024
 * - ``LINKMMU_ANY_SOURCE``: in place of a mapping's one source, all of them
 * - ``LINKMMU_WALK_CACHES``: one for each upper level of the page table, 4
 * - ``LINKMMU_WAYS_FULL``: in place of a number of ways, a fully associative cache
 * - ``LINKMMU_OUTCOMES``: the outcomes of a translated request, 5
 * - ``LINKMMU_NAME_SIZE``: the room for a plug-in's name and its NUL, 16
 * - ``LINKMMU_MMU_NAME_SIZE``: the room for a Link MMU's name and its NUL, 64
 * - ``LINKMMU_NEVER``: in place of the time at which an invalidation is done, a dropped one
 * - ``LINKMMU_PAGE_4K``, ``LINKMMU_PAGE_2M``, ``LINKMMU_PAGE_1G``: the sizes of a leaf. A page
 *   has any power of two from the first to the last
 */
#define LINKMMU_DEVICE "/dev/linkmmu"

#define LINKMMU_ADDRESS_BITS 57
#define LINKMMU_WHOLE_SPACE (1ULL << LINKMMU_ADDRESS_BITS)
#define LINKMMU_TIME_MAX (1ULL << 62)
#define LINKMMU_SOURCES 1024
#define LINKMMU_ANY_SOURCE 0xffff
#define LINKMMU_WALK_CACHES 4
#define LINKMMU_WAYS_FULL 0
#define LINKMMU_OUTCOMES 5
#define LINKMMU_NAME_SIZE 16
#define LINKMMU_MMU_NAME_SIZE 64
#define LINKMMU_NEVER (~0ULL)

#define LINKMMU_PAGE_4K (1ULL << 12)
#define LINKMMU_PAGE_2M (1ULL << 21)
#define LINKMMU_PAGE_1G (1ULL << 30)

/* The numbers carry no size, so that the structs can grow. */
#define LINKMMU_IOCTL_TYPE 0xBD
#define LINKMMU_GET_LIMITS _IO(LINKMMU_IOCTL_TYPE, 0)
#define LINKMMU_GET_PLUGIN _IO(LINKMMU_IOCTL_TYPE, 1)
#define LINKMMU_GET_CONFIG _IO(LINKMMU_IOCTL_TYPE, 2)
#define LINKMMU_SET_CONFIG _IO(LINKMMU_IOCTL_TYPE, 3)
#define LINKMMU_GET_COUNTERS _IO(LINKMMU_IOCTL_TYPE, 4)
#define LINKMMU_RESET _IO(LINKMMU_IOCTL_TYPE, 5)
#define LINKMMU_MAP _IO(LINKMMU_IOCTL_TYPE, 6)
#define LINKMMU_UNMAP _IO(LINKMMU_IOCTL_TYPE, 7)
#define LINKMMU_INVALIDATE _IO(LINKMMU_IOCTL_TYPE, 8)
#define LINKMMU_GET_LEAF _IO(LINKMMU_IOCTL_TYPE, 9)
#define LINKMMU_PIN _IO(LINKMMU_IOCTL_TYPE, 10)
#define LINKMMU_UNPIN _IO(LINKMMU_IOCTL_TYPE, 11)
#define LINKMMU_SUBMIT _IO(LINKMMU_IOCTL_TYPE, 12)
#define LINKMMU_WAIT _IO(LINKMMU_IOCTL_TYPE, 13)
#define LINKMMU_INJECT _IO(LINKMMU_IOCTL_TYPE, 14)
#define LINKMMU_READ_VIOLATION _IO(LINKMMU_IOCTL_TYPE, 15)
#define LINKMMU_AUDIT _IO(LINKMMU_IOCTL_TYPE, 16)
#define LINKMMU_EXPORT _IO(LINKMMU_IOCTL_TYPE, 17)
#define LINKMMU_UNEXPORT _IO(LINKMMU_IOCTL_TYPE, 18)
#define LINKMMU_WITHDRAW _IO(LINKMMU_IOCTL_TYPE, 19)
#define LINKMMU_IMPORT_HANDLE _IO(LINKMMU_IOCTL_TYPE, 20)
#define LINKMMU_SET_TENANT _IO(LINKMMU_IOCTL_TYPE, 21)
#define LINKMMU_GET_EVICTIONS _IO(LINKMMU_IOCTL_TYPE, 22)
/* From 64 on, those that concern files, which the library's local backend lacks. */
#define LINKMMU_SET_NAME _IO(LINKMMU_IOCTL_TYPE, 64)
#define LINKMMU_OPEN_NAME _IO(LINKMMU_IOCTL_TYPE, 65)

/**
 * enum linkmmu_reason - why an ioctl was refused, and the errno that goes with it
 * @LINKMMU_OK: it was not
 * @LINKMMU_ERR_STRUCT_SHORT: EINVAL, a size is below the struct's first layout
 * @LINKMMU_ERR_STRUCT_TAIL: E2BIG, a non-zero tail, or a size above 4096
 * @LINKMMU_ERR_RESERVED: EOPNOTSUPP, a reserved field is not zero
 * @LINKMMU_ERR_FLAGS: EOPNOTSUPP, an unknown flag
 * @LINKMMU_ERR_POINTER: EFAULT, user memory cannot be read or written
 * @LINKMMU_ERR_NO_MEMORY: ENOMEM, an allocation failed
 * @LINKMMU_ERR_KILLED: EINTR, a fatal signal is pending
 * @LINKMMU_ERR_STATION_COUNT: EINVAL, the stations are not 1 to &linkmmu_limits.max_stations
 * @LINKMMU_ERR_LATENCY: EINVAL, a latency is above &linkmmu_limits.max_latency_ps
 * @LINKMMU_ERR_NO_MSHRS: EINVAL, a TLB has no MSHRs
 * @LINKMMU_ERR_NO_WALKERS: EINVAL, there are no walkers
 * @LINKMMU_ERR_WAYS: EINVAL, the ways do not divide the entries
 * @LINKMMU_ERR_INDEX: EOPNOTSUPP, unknown index function
 * @LINKMMU_ERR_PLUGIN: EOPNOTSUPP, unknown policy, prefetcher or kind of plug-in
 * @LINKMMU_ERR_LAST_PLUGIN: ENOENT, the index is past the last plug-in
 * @LINKMMU_ERR_PAGE_SIZE: EOPNOTSUPP, not a power of two from 4 KiB to 1 GiB
 * @LINKMMU_ERR_TIME_BACKWARDS: EINVAL, the time is before the file's clock
 * @LINKMMU_ERR_STATION_BACKWARDS: EINVAL, the time is before the station's last arrival
 * @LINKMMU_ERR_TIME_RANGE: EOVERFLOW, a time is past %LINKMMU_TIME_MAX
 * @LINKMMU_ERR_EMPTY: EINVAL, a length or a count is zero
 * @LINKMMU_ERR_UNALIGNED: EINVAL, an address or a length is not a multiple of the page size
 * @LINKMMU_ERR_NPA_RANGE: EOVERFLOW, the NPA range leaves 57 bits
 * @LINKMMU_ERR_SPA_RANGE: EOVERFLOW, the SPA range leaves 57 bits
 * @LINKMMU_ERR_RIGHTS: EOPNOTSUPP, unknown rights
 * @LINKMMU_ERR_SOURCE: EINVAL, the source is not below %LINKMMU_SOURCES
 * @LINKMMU_ERR_OVERLAP: EEXIST, part of the range is mapped already
 * @LINKMMU_ERR_SPLITS_PAGE: EINVAL, the range covers only part of a mapped page
 * @LINKMMU_ERR_UNMAPPED: ENOENT, nothing in the range is mapped
 * @LINKMMU_ERR_STATION: EINVAL, no such station
 * @LINKMMU_ERR_OP: EOPNOTSUPP, unknown operation
 * @LINKMMU_ERR_REQUEST: EINVAL, a request is empty or crosses a multiple of 4 KiB
 * @LINKMMU_ERR_ATOMIC: EINVAL, an atomic is not 4 or 8 bytes at a multiple of its size
 * @LINKMMU_ERR_PREFETCH: EINVAL, a prefetch has data, or a count other than 1
 * @LINKMMU_ERR_CROSSES_PAGE: EINVAL, a burst leaves its page
 * @LINKMMU_ERR_COMPLETION_ROOM: EMSGSIZE, fewer completions are left than a burst has requests
 * @LINKMMU_ERR_PINNED: EEXIST, part of the SPA range has memory already
 * @LINKMMU_ERR_SPLITS_PIN: EINVAL, the range covers only part of what one pin added
 * @LINKMMU_ERR_NOT_PINNED: ENOENT, nothing in the range has memory
 * @LINKMMU_ERR_UNPINNABLE: EFAULT, the memory is absent, read-only or cannot stay pinned
 * @LINKMMU_ERR_MEMLOCK: ENOMEM, the pin would pass RLIMIT_MEMLOCK
 * @LINKMMU_ERR_MAX_ENTRIES: ENOSPC, see &linkmmu_limits.max_entries
 * @LINKMMU_ERR_MAX_TABLE_PAGES: ENOSPC, see &linkmmu_limits.max_table_pages
 * @LINKMMU_ERR_MAX_FILLS: ENOSPC, see &linkmmu_limits.max_fills
 * @LINKMMU_ERR_MAX_BATCH: ENOSPC, see &linkmmu_limits.max_batch
 * @LINKMMU_ERR_MAX_BURST: ENOSPC, see &linkmmu_limits.max_burst_requests and
 *                         &linkmmu_limits.max_burst_data
 * @LINKMMU_ERR_MAX_PINNED: ENOSPC, see &linkmmu_limits.max_pinned_bytes
 * @LINKMMU_ERR_FLAG_CONFLICT: EINVAL, a NOW flag with a time, a flag of another operation,
 *                             or one that does not go with another field
 * @LINKMMU_ERR_NOT_OWNER: EPERM, the file is a peer's, or a driver holds the Link MMU
 * @LINKMMU_ERR_INJECTION: EINVAL, an unknown injection, or a field that it cannot use
 * @LINKMMU_ERR_INJECTED: EIO, see %LINKMMU_INJECT_FAIL_MAP
 * @LINKMMU_ERR_NO_VIOLATION: ENOENT, no violation waits to be read
 * @LINKMMU_ERR_NO_EXPORT: ENOENT, the export or the handle is unknown, or has ended
 * @LINKMMU_ERR_NO_IMPORT: ENOENT, the import is unknown, has ended or is another peer's
 * @LINKMMU_ERR_OUTSIDE_IMPORT: EINVAL, a burst's source or address is not its import's
 * @LINKMMU_ERR_MAX_EXPORTS: ENOSPC, see &linkmmu_limits.max_exports
 * @LINKMMU_ERR_NAME: EINVAL, a name is empty, lacks its NUL, or is not printable ASCII
 * @LINKMMU_ERR_NAME_TAKEN: EEXIST, the user has that name already, or the Link MMU has one
 * @LINKMMU_ERR_NO_SUCH_NAME: ENOENT, that user has no Link MMU of that name
 * @LINKMMU_ERR_NOT_PERMITTED: EACCES, the name does not admit the caller
 * @LINKMMU_ERR_MAX_FILES: ENOSPC, the caller has no free file descriptor
 * @LINKMMU_ERR_TENANT: EINVAL, the tenant is not below %LINKMMU_TENANTS
 * @LINKMMU_ERR_MAX_RANGES: ENOSPC, the tenants would have over %LINKMMU_TENANT_RANGES ranges
 */
enum linkmmu_reason {
	LINKMMU_OK = 0,
	LINKMMU_ERR_STRUCT_SHORT = 1,
	LINKMMU_ERR_STRUCT_TAIL = 2,
	LINKMMU_ERR_RESERVED = 3,
	LINKMMU_ERR_FLAGS = 4,
	LINKMMU_ERR_POINTER = 5,
	LINKMMU_ERR_NO_MEMORY = 6,
	LINKMMU_ERR_KILLED = 7,
	LINKMMU_ERR_STATION_COUNT = 8,
	LINKMMU_ERR_LATENCY = 9,
	LINKMMU_ERR_NO_MSHRS = 10,
	LINKMMU_ERR_NO_WALKERS = 11,
	LINKMMU_ERR_WAYS = 12,
	LINKMMU_ERR_INDEX = 13,
	LINKMMU_ERR_PLUGIN = 14,
	LINKMMU_ERR_LAST_PLUGIN = 15,
	LINKMMU_ERR_PAGE_SIZE = 16,
	LINKMMU_ERR_TIME_BACKWARDS = 17,
	LINKMMU_ERR_STATION_BACKWARDS = 18,
	LINKMMU_ERR_TIME_RANGE = 19,
	LINKMMU_ERR_EMPTY = 20,
	LINKMMU_ERR_UNALIGNED = 21,
	LINKMMU_ERR_NPA_RANGE = 22,
	LINKMMU_ERR_SPA_RANGE = 23,
	LINKMMU_ERR_RIGHTS = 24,
	LINKMMU_ERR_SOURCE = 25,
	LINKMMU_ERR_OVERLAP = 26,
	LINKMMU_ERR_SPLITS_PAGE = 27,
	LINKMMU_ERR_UNMAPPED = 28,
	LINKMMU_ERR_STATION = 29,
	LINKMMU_ERR_OP = 30,
	LINKMMU_ERR_REQUEST = 31,
	LINKMMU_ERR_ATOMIC = 32,
	LINKMMU_ERR_PREFETCH = 33,
	LINKMMU_ERR_CROSSES_PAGE = 34,
	LINKMMU_ERR_COMPLETION_ROOM = 35,
	LINKMMU_ERR_PINNED = 36,
	LINKMMU_ERR_SPLITS_PIN = 37,
	LINKMMU_ERR_NOT_PINNED = 38,
	LINKMMU_ERR_UNPINNABLE = 39,
	LINKMMU_ERR_MEMLOCK = 40,
	LINKMMU_ERR_MAX_ENTRIES = 41,
	LINKMMU_ERR_MAX_TABLE_PAGES = 42,
	LINKMMU_ERR_MAX_FILLS = 43,
	LINKMMU_ERR_MAX_BATCH = 44,
	LINKMMU_ERR_MAX_BURST = 45,
	LINKMMU_ERR_MAX_PINNED = 46,
	LINKMMU_ERR_FLAG_CONFLICT = 47,
	LINKMMU_ERR_NOT_OWNER = 48,
	LINKMMU_ERR_INJECTION = 49,
	LINKMMU_ERR_INJECTED = 50,
	LINKMMU_ERR_NO_VIOLATION = 51,
	LINKMMU_ERR_NO_EXPORT = 52,
	LINKMMU_ERR_NO_IMPORT = 53,
	LINKMMU_ERR_OUTSIDE_IMPORT = 54,
	LINKMMU_ERR_MAX_EXPORTS = 55,
	LINKMMU_ERR_NAME = 56,
	LINKMMU_ERR_NAME_TAKEN = 57,
	LINKMMU_ERR_NO_SUCH_NAME = 58,
	LINKMMU_ERR_NOT_PERMITTED = 59,
	LINKMMU_ERR_MAX_FILES = 60,
	LINKMMU_ERR_TENANT = 61,
	LINKMMU_ERR_MAX_RANGES = 62,
};

/**
 * struct linkmmu_limits - ioctl(LINKMMU_GET_LIMITS): what a client may use
 * @size: sizeof(struct linkmmu_limits)
 * @reason: out, &enum linkmmu_reason
 * @max_latency_ps: out, the largest latency in &struct linkmmu_config
 * @max_pinned_bytes: out, memory behind the SPA space
 * @max_stations: out, stations
 * @max_entries: out, the sum of all cache entries, MSHRs and walkers
 * @max_table_pages: out, 4 KiB pages of page table
 * @max_fills: out, room for TLB fills that are not yet due; a TLB keeps the room that it
 *             has once needed until a reset
 * @max_batch: out, bursts in one %LINKMMU_SUBMIT
 * @max_burst_requests: out, requests in one burst
 * @max_burst_data: out, bytes behind one burst's data pointer
 * @max_faults: out, faults that wait to be read
 * @max_user_instances: out, files that one user may have open; past it, open() fails
 *                      with ENOSPC
 * @max_exports: out, exports and imports together
 */
struct linkmmu_limits {
	__u32 size;
	__u32 reason;
	__aligned_u64 max_latency_ps;
	__aligned_u64 max_pinned_bytes;
	__u32 max_stations;
	__u32 max_entries;
	__u32 max_table_pages;
	__u32 max_fills;
	__u32 max_batch;
	__u32 max_burst_requests;
	__u32 max_burst_data;
	__u32 max_faults;
	__aligned_u64 max_user_instances;
	__aligned_u64 max_exports;
};

/**
 * enum linkmmu_plugin_kind - what a plug-in does
 * @LINKMMU_PLUGIN_POLICY: chooses which TLB entry to replace
 * @LINKMMU_PLUGIN_PREFETCHER: chooses pages to walk before they are asked for
 */
enum linkmmu_plugin_kind {
	LINKMMU_PLUGIN_POLICY = 0,
	LINKMMU_PLUGIN_PREFETCHER = 1,
};

/**
 * struct linkmmu_plugin - ioctl(LINKMMU_GET_PLUGIN): list the plug-ins
 * @size: sizeof(struct linkmmu_plugin)
 * @reason: out, &enum linkmmu_reason
 * @kind: &enum linkmmu_plugin_kind
 * @index: counts from 0 until the call fails with ENOENT
 * @name: out, the name to put into &struct linkmmu_config
 */
struct linkmmu_plugin {
	__u32 size;
	__u32 reason;
	__u32 kind;
	__u32 index;
	char name[LINKMMU_NAME_SIZE];
};

/**
 * enum linkmmu_index - how a TLB finds a page's set
 * @LINKMMU_INDEX_MODULO: the page number modulo the number of sets
 * @LINKMMU_INDEX_HASH: a hash of the page number modulo the number of sets
 */
enum linkmmu_index {
	LINKMMU_INDEX_MODULO = 0,
	LINKMMU_INDEX_HASH = 1,
};

/**
 * struct linkmmu_tlb_config - one level of TLB
 * @latency_ps: time for a lookup
 * @entries: 0 turns the level off, and with it its latency and MSHRs
 * @ways: a divisor of @entries, or %LINKMMU_WAYS_FULL
 * @mshrs: misses in flight, at least 1
 * @index: &enum linkmmu_index
 * @policy: name of the replacement policy, ending in a NUL
 */
struct linkmmu_tlb_config {
	__aligned_u64 latency_ps;
	__u32 entries;
	__u32 ways;
	__u32 mshrs;
	__u32 index;
	char policy[LINKMMU_NAME_SIZE];
};

/**
 * enum linkmmu_config_flags - switches in &struct linkmmu_config
 * @LINKMMU_CONFIG_FLUSH_ON_MAP: every map and unmap invalidates everything, as amdgpu does
 * @LINKMMU_CONFIG_NIC: a label, as &linkmmu_config.gpu is: it belongs to that GPU's NIC
 * @LINKMMU_CONFIG_TIMED_INVALIDATION: an invalidation or a shootdown acts when it is done, and
 *	old entries serve until then. With 32 under way, another makes the first act early
 * @LINKMMU_CONFIG_HOST_CLOCK: the clock runs with the host's, from where it stands
 */
enum linkmmu_config_flags {
	LINKMMU_CONFIG_FLUSH_ON_MAP = 1 << 0,
	LINKMMU_CONFIG_NIC = 1 << 1,
	LINKMMU_CONFIG_TIMED_INVALIDATION = 1 << 2,
	LINKMMU_CONFIG_HOST_CLOCK = 1 << 3,
};

/**
 * struct linkmmu_config - ioctl(LINKMMU_GET_CONFIG) and ioctl(LINKMMU_SET_CONFIG)
 * @size: sizeof(struct linkmmu_config)
 * @reason: out, &enum linkmmu_reason
 * @refused_field: out, the offset in this struct of the field that was refused, or 0
 * @flags: &enum linkmmu_config_flags
 * @gpu: the caller's label for this Link MMU, shown in tracepoints
 * @stations: number of stations, each with an L1 of its own
 * @page_size: for a map that names none
 * @seed: for policies that draw random numbers
 * @l1: each station's TLB
 * @l2: the TLB that the stations share
 * @pwc_entries: entries in the walk cache of each upper level, root first; 0 for none
 * @pwc_ways: a divisor of each of @pwc_entries, or %LINKMMU_WAYS_FULL
 * @walkers: walks that may be under way at once, at least 1
 * @pwc_latency_ps: time to probe the walk caches, if there are any
 * @read_latency_ps: time to read one page-table entry
 * @invalidate_latency_ps: the least time that an invalidation takes
 * @prefetcher: name of the hardware prefetcher, ending in a NUL
 *
 * A new file has the defaults: get them, change some, and set them. Setting
 * empties the caches. Mappings, memory, the counters, the clock and each station's
 * last arrival stay.
 */
struct linkmmu_config {
	__u32 size;
	__u32 reason;
	__u32 refused_field;
	__u32 flags;
	__u32 gpu;
	__u32 stations;
	__aligned_u64 page_size;
	__aligned_u64 seed;
	struct linkmmu_tlb_config l1;
	struct linkmmu_tlb_config l2;
	__u32 pwc_entries[LINKMMU_WALK_CACHES];
	__u32 pwc_ways;
	__u32 walkers;
	__aligned_u64 pwc_latency_ps;
	__aligned_u64 read_latency_ps;
	__aligned_u64 invalidate_latency_ps;
	char prefetcher[LINKMMU_NAME_SIZE];
};

/**
 * enum linkmmu_outcome - where a request found its translation
 * @LINKMMU_L1_HIT: its station's L1 held the page
 * @LINKMMU_L1_PENDING: that L1 was waiting for the page already
 * @LINKMMU_L2_HIT: the L2 held the page
 * @LINKMMU_L2_PENDING: a walk for the page was under way
 * @LINKMMU_WALK: it walked the page table
 * @LINKMMU_UNTRANSLATED: it needed none, see %LINKMMU_BURST_PHYSICAL
 */
enum linkmmu_outcome {
	LINKMMU_L1_HIT = 0,
	LINKMMU_L1_PENDING = 1,
	LINKMMU_L2_HIT = 2,
	LINKMMU_L2_PENDING = 3,
	LINKMMU_WALK = 4,
	LINKMMU_UNTRANSLATED = 255,
};

/**
 * struct linkmmu_counters - ioctl(LINKMMU_GET_COUNTERS); every field but @size is out
 * @size: sizeof(struct linkmmu_counters)
 * @reason: &enum linkmmu_reason
 * @id: names this file in tracepoints; never reused while the module is loaded
 * @clock_ps: the file's clock
 * @table_pages: 4 KiB pages of page table now, with the root and those that
 *               %LINKMMU_MAP_SPARSE saves
 * @mapped_bytes: NPA space mapped now
 * @pinned_bytes: SPA space with memory behind it now
 * @outside_changes: times that it was tuned or flushed through netlink since it was opened;
 *                   unless this is 0, its results may not be those of its owner's settings
 * @requests: translated requests, the sum of @outcomes; prefetches are not among them
 * @bytes: their bytes
 * @outcomes: requests by &enum linkmmu_outcome
 * @latency_ps: the sum of their latencies, by outcome
 * @untranslated: requests with %LINKMMU_BURST_PHYSICAL
 * @walk_reads: page-table entries read, for requests and prefetches
 * @walker_wait_ps: the sum of the times that walks waited for a walker
 * @l1_mshr_wait_ps: the sum of the times that L1 misses waited for an MSHR
 * @l2_mshr_wait_ps: the same for L2 misses
 * @pwc_hits: hits in each walk cache, root first
 * @l1_evictions: entries that were replaced in the L1s
 * @l2_evictions: the same in the L2
 * @l2_early_hits: always 0
 * @prefetches: prefetches by %LINKMMU_OP_PREFETCH, and those that the prefetcher started
 * @prefetch_walks: those of them that walked
 * @prefetch_useful: those whose entry was ready for the first request that used it
 * @prefetch_late: those whose entry was still on its way then
 * @prefetch_redundant: those that brought nothing: the level that they aim at is off, or
 *                      held or awaited the page already, or the page is unmapped
 * @prefetch_victims: entries that a prefetch's fill replaced, and that a request then missed
 * @faults: requests with a status other than %LINKMMU_STATUS_OKAY and %LINKMMU_STATUS_RETRY
 * @faults_dropped: those of them that found the fault queue full
 * @stale_uses: requests that used an entry which differs from the live page table
 * @maps: successful maps
 * @unmaps: successful unmaps
 * @invalidations: invalidations, also those that a map or an unmap made
 * @retries: requests with %LINKMMU_STATUS_RETRY
 * @violations: mistakes that the checker has found
 *
 * The fields from @requests on count since the last reset, and wrap at 2^64.
 */
struct linkmmu_counters {
	__u32 size;
	__u32 reason;
	__aligned_u64 id;
	__aligned_u64 clock_ps;
	__aligned_u64 table_pages;
	__aligned_u64 mapped_bytes;
	__aligned_u64 pinned_bytes;
	__aligned_u64 outside_changes;
	__aligned_u64 requests;
	__aligned_u64 bytes;
	__aligned_u64 outcomes[LINKMMU_OUTCOMES];
	__aligned_u64 latency_ps[LINKMMU_OUTCOMES];
	__aligned_u64 untranslated;
	__aligned_u64 walk_reads;
	__aligned_u64 walker_wait_ps;
	__aligned_u64 l1_mshr_wait_ps;
	__aligned_u64 l2_mshr_wait_ps;
	__aligned_u64 pwc_hits[LINKMMU_WALK_CACHES];
	__aligned_u64 l1_evictions;
	__aligned_u64 l2_evictions;
	__aligned_u64 l2_early_hits;
	__aligned_u64 prefetches;
	__aligned_u64 prefetch_walks;
	__aligned_u64 prefetch_useful;
	__aligned_u64 prefetch_late;
	__aligned_u64 prefetch_redundant;
	__aligned_u64 prefetch_victims;
	__aligned_u64 faults;
	__aligned_u64 faults_dropped;
	__aligned_u64 stale_uses;
	__aligned_u64 maps;
	__aligned_u64 unmaps;
	__aligned_u64 invalidations;
	__aligned_u64 retries;
	__aligned_u64 violations;
};

/**
 * struct linkmmu_reset - ioctl(LINKMMU_RESET): start again from cold
 * @size: sizeof(struct linkmmu_reset)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @reserved: must be 0
 *
 * Clears the clock, the caches, the counters, the injections and the queues of faults
 * and violations. The configuration, the mappings, the memory and the exports stay.
 */
struct linkmmu_reset {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
};

#define LINKMMU_TENANTS 64
#define LINKMMU_TENANT_RANGES 65536

/**
 * struct linkmmu_tenant - ioctl(LINKMMU_SET_TENANT): say whose the NPAs from one on are
 * @size: sizeof(struct linkmmu_tenant)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @tenant: below %LINKMMU_TENANTS
 * @npa: this and all higher ones become the tenant's, so set ranges from the lowest up
 *
 * The first call starts the counts of &struct linkmmu_evictions, with all else as tenant 0's.
 * A page goes with its first byte. Tenants change no translation, and a reset forgets them.
 */
struct linkmmu_tenant {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 tenant;
	__aligned_u64 npa;
};

/**
 * struct linkmmu_evictions - ioctl(LINKMMU_GET_EVICTIONS): count what one tenant cost another
 * @size: sizeof(struct linkmmu_evictions)
 * @reason: out, &enum linkmmu_reason
 * @by: the tenant of the pages that were filled in
 * @of: the tenant of the entries that those replaced; it may be the same
 * @l1: out, how many in all L1s
 * @l2: out, how many in the L2
 */
struct linkmmu_evictions {
	__u32 size;
	__u32 reason;
	__u32 by;
	__u32 of;
	__aligned_u64 l1;
	__aligned_u64 l2;
};

/**
 * enum linkmmu_rights - what a mapping lets a source do
 * @LINKMMU_RIGHT_READ: reads
 * @LINKMMU_RIGHT_WRITE: writes
 * @LINKMMU_RIGHT_ATOMIC: atomics; they need neither of the others
 * @LINKMMU_RIGHTS_ALL: all three
 */
enum linkmmu_rights {
	LINKMMU_RIGHT_READ = 1 << 0,
	LINKMMU_RIGHT_WRITE = 1 << 1,
	LINKMMU_RIGHT_ATOMIC = 1 << 2,
	LINKMMU_RIGHTS_ALL = 7,
};

/**
 * enum linkmmu_map_flags - flags of a map, an unmap and an invalidation
 * @LINKMMU_MAP_NOW: act at the file's clock
 * @LINKMMU_MAP_NO_INVALIDATE: map and unmap only: leave the caches alone, even under
 *                             %LINKMMU_CONFIG_FLUSH_ON_MAP, so that they serve stale entries
 * @LINKMMU_MAP_REPLACE: map only: overwrite pages of the same size, and invalidate the range
 * @LINKMMU_MAP_SPARSE: map only: the tables that the range fills whole take no memory, time or
 *                      quota, and translate as ever. A later change to a part of one makes
 *                      that table, so even an unmap can then run out of memory or quota
 * @LINKMMU_MAP_RETRY: map only: requests get %LINKMMU_STATUS_RETRY. That acts at once, whatever
 *                     the TLBs hold, and none is filled from such a page
 */
enum linkmmu_map_flags {
	LINKMMU_MAP_NOW = 1 << 0,
	LINKMMU_MAP_NO_INVALIDATE = 1 << 1,
	LINKMMU_MAP_REPLACE = 1 << 2,
	LINKMMU_MAP_SPARSE = 1 << 3,
	LINKMMU_MAP_RETRY = 1 << 4,
};

/**
 * struct linkmmu_map - ioctl(LINKMMU_MAP): map consecutive NPAs to consecutive SPAs
 * @size: sizeof(struct linkmmu_map)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_map_flags
 * @rights: &enum linkmmu_rights
 * @source: the one source that may use the mapping, or %LINKMMU_ANY_SOURCE
 * @time_ps: when; the map acts at once
 * @npa: first NPA, a multiple of the page size
 * @spa: first SPA, a multiple of the page size
 * @length: bytes, a multiple of the page size
 * @page_size: a power of two from 4 KiB to 1 GiB, or 0 for &linkmmu_config.page_size
 * @done_ps: out, when its invalidation is done, or its own time if it makes none
 */
struct linkmmu_map {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u16 rights;
	__u16 source;
	__aligned_u64 time_ps;
	__aligned_u64 npa;
	__aligned_u64 spa;
	__aligned_u64 length;
	__aligned_u64 page_size;
	__aligned_u64 done_ps;
};

/**
 * struct linkmmu_unmap - ioctl(LINKMMU_UNMAP): remove the pages in a range, and invalidate it
 * @size: sizeof(struct linkmmu_unmap)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_map_flags
 * @reserved: must be 0
 * @time_ps: when; the unmap acts at once
 * @npa: first NPA, a multiple of 4 KiB
 * @length: bytes, a multiple of 4 KiB
 * @done_ps: out, when its invalidation is done, or its own time if it makes none
 * @unmapped_bytes: out, how much of the range was mapped
 *
 * The range may have holes, but must hold a page, and each of its pages whole.
 */
struct linkmmu_unmap {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 time_ps;
	__aligned_u64 npa;
	__aligned_u64 length;
	__aligned_u64 done_ps;
	__aligned_u64 unmapped_bytes;
};

/**
 * struct linkmmu_invalidate - ioctl(LINKMMU_INVALIDATE): drop cached translations
 * @size: sizeof(struct linkmmu_invalidate)
 * @reason: out, &enum linkmmu_reason
 * @flags: %LINKMMU_MAP_NOW or 0
 * @reserved: must be 0
 * @time_ps: when; it acts at once, but see %LINKMMU_CONFIG_TIMED_INVALIDATION
 * @npa: first NPA
 * @length: bytes; %LINKMMU_WHOLE_SPACE from NPA 0 drops everything
 * @done_ps: out, when no request uses a dropped translation any more
 *
 * Drops every entry of the L1s, the L2 and the walk caches that overlaps the
 * range, and every such fill that is not yet due. Completions that were already
 * returned stand, so @done_ps is the later of the invalidation's own latency and
 * the last of those that used the range. A translation that has left the TLBs
 * counts as part of every range.
 */
struct linkmmu_invalidate {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 time_ps;
	__aligned_u64 npa;
	__aligned_u64 length;
	__aligned_u64 done_ps;
};

/**
 * struct linkmmu_leaf - ioctl(LINKMMU_GET_LEAF): read the live page table, past the caches
 * @size: sizeof(struct linkmmu_leaf)
 * @reason: out, &enum linkmmu_reason
 * @npa: any address in the page
 * @spa: out, the SPA of @npa
 * @page_size: out, the size of the page
 * @rights: out, &enum linkmmu_rights
 * @source: out, the permitted source, or %LINKMMU_ANY_SOURCE
 * @reserved: must be 0
 * @span: out, a power of two. The aligned range of this size around @npa is mapped alike, to
 *        consecutive SPAs. Only %LINKMMU_MAP_SPARSE makes it larger than the page
 */
struct linkmmu_leaf {
	__u32 size;
	__u32 reason;
	__aligned_u64 npa;
	__aligned_u64 spa;
	__aligned_u64 page_size;
	__u16 rights;
	__u16 source;
	__u32 reserved;
	__aligned_u64 span;
};

/**
 * struct linkmmu_pin - ioctl(LINKMMU_PIN): put user memory behind an SPA range
 * @size: sizeof(struct linkmmu_pin)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @reserved: must be 0
 * @spa: first SPA, a multiple of 4 KiB
 * @length: bytes, a multiple of 4 KiB
 * @address: writable user memory, at a multiple of 4 KiB
 *
 * The memory stays pinned until it is unpinned or the file is closed, and counts
 * against the user's RLIMIT_MEMLOCK unless the caller has CAP_IPC_LOCK. Where the
 * host's pages are larger than 4 KiB, each pin counts in full every page that it
 * touches. Like any pointer here, @address may have a tag in its top byte only
 * if the caller has enabled tags, as with arm64's PR_SET_TAGGED_ADDR_CTRL.
 */
struct linkmmu_pin {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 spa;
	__aligned_u64 length;
	__aligned_u64 address;
};

/**
 * enum linkmmu_unpin_flags - flags in &struct linkmmu_unpin
 * @LINKMMU_UNPIN_UNBACKED: free the whole range, also where nothing is pinned
 * @LINKMMU_UNPIN_KEEP: free nothing: the SPAs stay their buffer's, and are not checked
 */
enum linkmmu_unpin_flags {
	LINKMMU_UNPIN_UNBACKED = 1 << 0,
	LINKMMU_UNPIN_KEEP = 1 << 1,
};

/**
 * struct linkmmu_unpin - ioctl(LINKMMU_UNPIN): take the memory from behind an SPA range
 * @size: sizeof(struct linkmmu_unpin)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_unpin_flags, one at most
 * @reserved: must be 0
 * @spa: first SPA, a multiple of 4 KiB
 * @length: bytes, a multiple of 4 KiB
 * @unpinned_bytes: out, how much of the range had memory
 * @buffer: 0, or the &linkmmu_export.buffer that is hereby released
 *
 * The range may have holes, but must hold a pin, and each of its pins whole.
 * Mappings and TLB entries may still point there. That is a violation, and a request
 * with data that follows one gets %LINKMMU_STATUS_TARGET_ABORT.
 */
struct linkmmu_unpin {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 spa;
	__aligned_u64 length;
	__aligned_u64 unpinned_bytes;
	__aligned_u64 buffer;
};

/**
 * enum linkmmu_op - what a request does
 * @LINKMMU_OP_READ: copies memory to the burst's data
 * @LINKMMU_OP_WRITE: copies the burst's data to memory
 * @LINKMMU_OP_FETCH_ADD: adds the operand
 * @LINKMMU_OP_SWAP: stores the operand
 * @LINKMMU_OP_COMPARE_SWAP: stores the operand if memory holds the value to compare
 * @LINKMMU_OP_PREFETCH: fills the TLBs as a request would, but checks no rights, queues
 *                       no fault and is not counted among the outcomes
 */
enum linkmmu_op {
	LINKMMU_OP_READ = 0,
	LINKMMU_OP_WRITE = 1,
	LINKMMU_OP_FETCH_ADD = 2,
	LINKMMU_OP_SWAP = 3,
	LINKMMU_OP_COMPARE_SWAP = 4,
	LINKMMU_OP_PREFETCH = 5,
};

/**
 * struct linkmmu_atomic - the data of one atomic request; one of 4 bytes uses the low halves
 * @operand: the value to add or to store
 * @compare: for %LINKMMU_OP_COMPARE_SWAP
 * @result: out, what memory held before
 */
struct linkmmu_atomic {
	__aligned_u64 operand;
	__aligned_u64 compare;
	__aligned_u64 result;
};

/**
 * enum linkmmu_burst_flags - flags in &struct linkmmu_burst
 * @LINKMMU_BURST_NOW: arrive at the file's clock, or at the station's last arrival if later
 * @LINKMMU_BURST_PHYSICAL: the address is an SPA, as in traffic inside a node; takes no time
 * @LINKMMU_BURST_SKIP_L1: prefetch only: go straight to the L2, and fill no L1
 */
enum linkmmu_burst_flags {
	LINKMMU_BURST_NOW = 1 << 0,
	LINKMMU_BURST_PHYSICAL = 1 << 1,
	LINKMMU_BURST_SKIP_L1 = 1 << 2,
};

/**
 * struct linkmmu_burst - requests of one size to consecutive addresses, evenly spaced in time
 * @time_ps: arrival of the first request
 * @interval_ps: time from one arrival to the next
 * @npa: address of the first request
 * @data: 0 to model time alone; else a pointer to @count times @bytes bytes, or for
 *        atomics to @count of &struct linkmmu_atomic
 * @count: number of requests
 * @bytes: size of each request
 * @station: where they arrive
 * @source: the GPU that sent them, below %LINKMMU_SOURCES
 * @op: &enum linkmmu_op
 * @flags: &enum linkmmu_burst_flags
 * @reserved: must be 0
 *
 * A burst stays inside one page, and no request crosses a multiple of 4 KiB.
 * Where nothing is mapped, the page is the span of the table's empty entry.
 * First arrivals never decrease, nor do the arrivals on one station.
 */
struct linkmmu_burst {
	__aligned_u64 time_ps;
	__aligned_u64 interval_ps;
	__aligned_u64 npa;
	__aligned_u64 data;
	__u32 count;
	__u16 bytes;
	__u16 station;
	__u16 source;
	__u8 op;
	__u8 flags;
	__u32 reserved;
};

/**
 * enum linkmmu_status - a response's status, numbered as in UALink 1.0
 * @LINKMMU_STATUS_OKAY: done
 * @LINKMMU_STATUS_TARGET_ABORT: translated, but there is no memory at the SPA
 * @LINKMMU_STATUS_DECODE_ERROR: the NPA is not mapped
 * @LINKMMU_STATUS_PROTECTION_VIOLATION: the source or the operation is not permitted
 * @LINKMMU_STATUS_RETRY: send it again later. This one is not UALink's, and is no fault
 */
enum linkmmu_status {
	LINKMMU_STATUS_OKAY = 0,
	LINKMMU_STATUS_TARGET_ABORT = 2,
	LINKMMU_STATUS_DECODE_ERROR = 3,
	LINKMMU_STATUS_PROTECTION_VIOLATION = 6,
	LINKMMU_STATUS_RETRY = 16,
};

/**
 * enum linkmmu_cause - what is behind a status
 * @LINKMMU_CAUSE_NONE: no fault
 * @LINKMMU_CAUSE_UNMAPPED: the walk found no leaf
 * @LINKMMU_CAUSE_SOURCE: the entry belongs to another source
 * @LINKMMU_CAUSE_RIGHTS: the entry lacks the right for the operation
 * @LINKMMU_CAUSE_NOT_PINNED: nothing is pinned at the SPA
 * @LINKMMU_CAUSE_RETRY: the page is mapped with %LINKMMU_MAP_RETRY
 */
enum linkmmu_cause {
	LINKMMU_CAUSE_NONE = 0,
	LINKMMU_CAUSE_UNMAPPED = 1,
	LINKMMU_CAUSE_SOURCE = 2,
	LINKMMU_CAUSE_RIGHTS = 3,
	LINKMMU_CAUSE_NOT_PINNED = 4,
	LINKMMU_CAUSE_RETRY = 5,
};

/**
 * enum linkmmu_completion_flags - flags in &struct linkmmu_completion and &struct linkmmu_fault
 * @LINKMMU_COMPLETION_STALE: the entry that was used differs from the live page table
 * @LINKMMU_COMPLETION_INJECTED: the cause is that of %LINKMMU_INJECT_FAULT
 */
enum linkmmu_completion_flags {
	LINKMMU_COMPLETION_STALE = 1 << 0,
	LINKMMU_COMPLETION_INJECTED = 1 << 1,
};

/**
 * struct linkmmu_completion - the result of consecutive requests of a burst that fared alike
 * @arrival_ps: arrival of the first of them
 * @done_ps: when the first was translated
 * @done_interval_ps: time from one being done to the next: the burst's interval, or 0
 *                    if they all waited for the same fill
 * @spa: where the first went, or 0 if it was unmapped or not permitted
 * @burst: index of the burst in its batch
 * @count: number of requests
 * @outcome: &enum linkmmu_outcome
 * @status: &enum linkmmu_status; a request that faults touches no data
 * @cause: &enum linkmmu_cause
 * @flags: &enum linkmmu_completion_flags
 * @reads: page-table entries read, for %LINKMMU_WALK
 * @reserved: for later use
 *
 * A burst gives between one completion and one per request, in request order.
 * Where one completion ends and an equal one begins is not specified.
 */
struct linkmmu_completion {
	__aligned_u64 arrival_ps;
	__aligned_u64 done_ps;
	__aligned_u64 done_interval_ps;
	__aligned_u64 spa;
	__u32 burst;
	__u32 count;
	__u8 outcome;
	__u8 status;
	__u8 cause;
	__u8 flags;
	__u8 reads;
	__u8 reserved[3];
};

/**
 * struct linkmmu_submit - ioctl(LINKMMU_SUBMIT): process a batch of bursts, in order
 * @size: sizeof(struct linkmmu_submit)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @burst_size: sizeof(struct linkmmu_burst); the rule for @size holds here too
 * @completion_size: sizeof(struct linkmmu_completion); a longer one is padded with zeros
 * @bursts: pointer to the bursts
 * @completions: pointer to room for the completions, or 0 to discard them
 * @nr_bursts: number of bursts
 * @nr_completions: room at @completions; a burst starts only if there is room for one
 *                  completion for each of its requests
 * @bursts_done: out, bursts that took effect, also when the call fails
 * @completions_done: out, completions that were written, also when the call fails
 * @import_id: 0, or the import through whose page table and TLB all the bursts come
 *
 * A burst takes effect whole or not at all. When the call fails, @reason is about
 * burst number @bursts_done, with one exception: after %LINKMMU_ERR_POINTER,
 * results of bursts that took effect may be missing. A fault is not a failure
 * of the call, and leaves the rest of the batch alone.
 */
struct linkmmu_submit {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u16 burst_size;
	__u16 completion_size;
	__aligned_u64 bursts;
	__aligned_u64 completions;
	__u32 nr_bursts;
	__u32 nr_completions;
	__u32 bursts_done;
	__u32 completions_done;
	__aligned_u64 import_id;
};

/**
 * struct linkmmu_fault - a request that faulted, as read() returns it
 * @sequence: counts faults from 0 since the last reset; a gap means that some were dropped
 * @time_ps: the request's arrival
 * @npa: its address
 * @station: its station
 * @source: its source
 * @op: &enum linkmmu_op
 * @status: &enum linkmmu_status
 * @cause: &enum linkmmu_cause
 * @flags: &enum linkmmu_completion_flags
 * @reserved: for later use
 *
 * read() returns whole records, oldest first, and EINVAL if there is no room for
 * one. It waits for a fault unless the file is O_NONBLOCK; poll() reports POLLIN
 * while there is one. A full queue drops new faults and counts them.
 */
struct linkmmu_fault {
	__aligned_u64 sequence;
	__aligned_u64 time_ps;
	__aligned_u64 npa;
	__u16 station;
	__u16 source;
	__u8 op;
	__u8 status;
	__u8 cause;
	__u8 flags;
	__aligned_u64 reserved[2];
};

/**
 * struct linkmmu_wait - ioctl(LINKMMU_WAIT): let time pass, as until an invalidation is done
 * @size: sizeof(struct linkmmu_wait)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @reserved: must be 0
 * @time_ps: the clock moves on to this, unless it is there already
 * @left_ps: out, 0. Under %LINKMMU_CONFIG_HOST_CLOCK the clock does not move, and this says
 *           how long to sleep
 */
struct linkmmu_wait {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 time_ps;
	__aligned_u64 left_ps;
};

/**
 * enum linkmmu_injection - what goes wrong
 * @LINKMMU_INJECT_DROP_INVALIDATION: invalidations do nothing, and are done %LINKMMU_NEVER
 * @LINKMMU_INJECT_DELAY_INVALIDATION: they take ``value`` ps longer, and act only when done
 * @LINKMMU_INJECT_FAIL_MAP: maps are refused with EIO
 * @LINKMMU_INJECT_FAULT: translated requests fault, with ``value`` as &enum linkmmu_cause
 * @LINKMMU_INJECT_RESET_PEER: the source ``value`` reboots now, and loses its imports and its
 *                             TLB. ``skip`` and ``count`` must be 0
 */
enum linkmmu_injection {
	LINKMMU_INJECT_DROP_INVALIDATION = 0,
	LINKMMU_INJECT_DELAY_INVALIDATION = 1,
	LINKMMU_INJECT_FAIL_MAP = 2,
	LINKMMU_INJECT_FAULT = 3,
	LINKMMU_INJECT_RESET_PEER = 4,
};

/**
 * struct linkmmu_inject - ioctl(LINKMMU_INJECT): make something go wrong
 * @size: sizeof(struct linkmmu_inject)
 * @reason: out, &enum linkmmu_reason
 * @kind: &enum linkmmu_injection; this replaces the last injection of that kind
 * @reserved: must be 0
 * @skip: how many go well first: n - 1 to hit the nth
 * @count: how many go wrong then; 0 for none
 * @value: as @kind says, or 0
 */
struct linkmmu_inject {
	__u32 size;
	__u32 reason;
	__u32 kind;
	__u32 reserved;
	__aligned_u64 skip;
	__aligned_u64 count;
	__aligned_u64 value;
};

/**
 * enum linkmmu_export_flags - flags in &struct linkmmu_export
 * @LINKMMU_EXPORT_PHYSICAL: for importers inside the node, which use SPAs. It has no NPAs, and
 *                           ends when its buffer is released
 */
enum linkmmu_export_flags {
	LINKMMU_EXPORT_PHYSICAL = 1 << 0,
};

/**
 * struct linkmmu_export - ioctl(LINKMMU_EXPORT): offer a range of NPAs to importers
 * @size: sizeof(struct linkmmu_export)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_export_flags
 * @reserved: must be 0
 * @npa: first NPA, a multiple of 4 KiB
 * @length: bytes, a multiple of 4 KiB
 * @buffer: the owner's number for the memory behind it, for &linkmmu_unpin.buffer and for
 *          violations. It may be 0, unless the export is physical
 * @export_id: out, the owner's name for the export; never used twice
 * @handle: out, random, for any process that has a file of this Link MMU
 *
 * It maps nothing. If it overlaps an export whose revoke has begun, that one's NPAs
 * count as reused.
 */
struct linkmmu_export {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 npa;
	__aligned_u64 length;
	__aligned_u64 buffer;
	__aligned_u64 export_id;
	__aligned_u64 handle[2];
};

/**
 * enum linkmmu_unexport_flags - flags in &struct linkmmu_unexport
 * @LINKMMU_UNEXPORT_SHOOT_DOWN: drop the export from its importers' TLBs
 * @LINKMMU_UNEXPORT_REUSE: its NPAs are free for other buffers from now on
 */
enum linkmmu_unexport_flags {
	LINKMMU_UNEXPORT_SHOOT_DOWN = 1 << 0,
	LINKMMU_UNEXPORT_REUSE = 1 << 1,
};

/**
 * struct linkmmu_unexport - ioctl(LINKMMU_UNEXPORT): make a step of a revoke, at the clock
 * @size: sizeof(struct linkmmu_unexport)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_unexport_flags, or 0; the first call ends the handle in any case
 * @reserved: must be 0
 * @export_id: from %LINKMMU_EXPORT
 * @done_ps: out, when the shootdown is done, or the clock if there is none
 * @importers: out, imports that still mapped or cached it before this call
 */
struct linkmmu_unexport {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 export_id;
	__aligned_u64 done_ps;
	__aligned_u64 importers;
};

/**
 * struct linkmmu_import_handle - ioctl(LINKMMU_IMPORT_HANDLE): map an export on a remote GPU
 * @size: sizeof(struct linkmmu_import_handle)
 * @reason: out, &enum linkmmu_reason
 * @flags: must be 0
 * @source: the GPU that imports it, below %LINKMMU_SOURCES
 * @handle: from %LINKMMU_EXPORT on the same Link MMU
 * @import_id: out, for &linkmmu_submit.import_id; never used twice
 * @npa: out, the export's first NPA
 * @length: out, its bytes
 *
 * An import stands for an entry in the importer's page table and one in its TLB. An access
 * fills the latter if the owner's table maps the address without %LINKMMU_MAP_RETRY, and
 * only a shootdown empties it. The import serves for as long as either entry is there.
 */
struct linkmmu_import_handle {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 source;
	__aligned_u64 handle[2];
	__aligned_u64 import_id;
	__aligned_u64 npa;
	__aligned_u64 length;
};

/**
 * struct linkmmu_withdraw - ioctl(LINKMMU_WITHDRAW): unmap an import, and shoot its TLB down
 * @size: sizeof(struct linkmmu_withdraw)
 * @reason: out, &enum linkmmu_reason
 * @flags: 0, or %LINKMMU_MAP_NO_INVALIDATE to leave the importer's TLB alone
 * @reserved: must be 0
 * @import_id: from %LINKMMU_IMPORT_HANDLE
 * @done_ps: out, when the shootdown is done, or the clock if there is none
 */
struct linkmmu_withdraw {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 import_id;
	__aligned_u64 done_ps;
};

/**
 * enum linkmmu_violation_kind - a driver's mistake, or what came of one
 * @LINKMMU_MISSED_WITHDRAW: an importer still mapped what was freed or reused
 * @LINKMMU_MISSED_UNMAP: a leaf still reached it
 * @LINKMMU_MISSED_INVALIDATE: an entry of the Link MMU's TLBs did
 * @LINKMMU_MISSED_WAIT: the invalidation or the shootdown of such an entry was not yet done
 * @LINKMMU_MISSED_RELEASE: an audit found a revoked buffer's memory still held
 * @LINKMMU_MISSED_REUSE: or its NPAs
 * @LINKMMU_STALE_USE: an old TLB entry took an access to freed memory, or past a new mapping
 * @LINKMMU_USE_AFTER_REVOKE: an old import or leaf took an access to what had been freed
 * @LINKMMU_LATE_STORE: an old importer's store or atomic went to another export's NPA
 * @LINKMMU_LATE_LOAD: the same for a load
 * @LINKMMU_MISSED_SHOOTDOWN: an importer's TLB still held what was freed or reused
 * @LINKMMU_MISSED_RETRY: it held it again, since an access had succeeded after the shootdown
 * @LINKMMU_DOUBLE_RELEASE: memory or NPAs were freed a second time
 * @LINKMMU_NEVER_REVOKED: a final audit found a buffer whose revoke had not begun
 */
enum linkmmu_violation_kind {
	LINKMMU_MISSED_WITHDRAW = 0,
	LINKMMU_MISSED_UNMAP = 1,
	LINKMMU_MISSED_INVALIDATE = 2,
	LINKMMU_MISSED_WAIT = 3,
	LINKMMU_MISSED_RELEASE = 4,
	LINKMMU_MISSED_REUSE = 5,
	LINKMMU_STALE_USE = 6,
	LINKMMU_USE_AFTER_REVOKE = 7,
	LINKMMU_LATE_STORE = 8,
	LINKMMU_LATE_LOAD = 9,
	LINKMMU_MISSED_SHOOTDOWN = 10,
	LINKMMU_MISSED_RETRY = 11,
	LINKMMU_DOUBLE_RELEASE = 12,
	LINKMMU_NEVER_REVOKED = 13,
};

/**
 * struct linkmmu_violation_record - ioctl(LINKMMU_READ_VIOLATION): take the oldest violation
 * @size: sizeof(struct linkmmu_violation_record)
 * @reason: out, &enum linkmmu_reason
 * @kind: out, &enum linkmmu_violation_kind
 * @source: out, the importer or the sender, or %LINKMMU_ANY_SOURCE if it is about none
 * @sequence: out, counts from 0 since the last reset. The queue holds 64 and then drops new
 *            ones, which leaves a gap
 * @time_ps: out, when it was found
 * @npa: out, the NPA concerned, or 0
 * @spa: out, the SPA concerned, or 0
 * @buffer: out, the &linkmmu_export.buffer concerned, or 0
 * @other_buffer: out, of a late store or load: the one that has the NPA now
 */
struct linkmmu_violation_record {
	__u32 size;
	__u32 reason;
	__u32 kind;
	__u32 source;
	__aligned_u64 sequence;
	__aligned_u64 time_ps;
	__aligned_u64 npa;
	__aligned_u64 spa;
	__aligned_u64 buffer;
	__aligned_u64 other_buffer;
};

/**
 * enum linkmmu_audit_flags - flags in &struct linkmmu_audit
 * @LINKMMU_AUDIT_FINAL: every export should be revoked by now, and without a buffer, all
 *                       memory unpinned
 */
enum linkmmu_audit_flags {
	LINKMMU_AUDIT_FINAL = 1 << 0,
};

/**
 * struct linkmmu_audit - ioctl(LINKMMU_AUDIT): raise a violation for what begun revokes lack
 * @size: sizeof(struct linkmmu_audit)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_audit_flags
 * @reserved: must be 0
 * @buffer: only the exports with this &linkmmu_export.buffer, or 0 for all
 *
 * Nothing comes after a revoke's last steps that could miss them. Closing a file makes no
 * audit, and is never a mistake.
 */
struct linkmmu_audit {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 buffer;
};

/**
 * enum linkmmu_name_flags - flags in &struct linkmmu_name
 * @LINKMMU_NAME_GROUP: to set a name only: also admit the caller's effective group
 * @LINKMMU_NAME_UID: to open one only: it is not the caller's own, but that of ``uid``
 */
enum linkmmu_name_flags {
	LINKMMU_NAME_GROUP = 1 << 0,
	LINKMMU_NAME_UID = 1 << 1,
};

/**
 * struct linkmmu_name - ioctl(LINKMMU_SET_NAME) and ioctl(LINKMMU_OPEN_NAME)
 * @size: sizeof(struct linkmmu_name)
 * @reason: out, &enum linkmmu_reason
 * @flags: &enum linkmmu_name_flags
 * @uid: with %LINKMMU_NAME_UID; else 0
 * @name: printable ASCII, ending in a NUL
 * @fd: out, from an open: a peer's file of the Link MMU with that name, close-on-exec; or -1
 * @reserved: must be 0
 *
 * Each effective user has names of its own, which admit that user and CAP_IPC_OWNER.
 * A name lasts until the owner closes its Link MMU. Any file of the device can open one.
 */
struct linkmmu_name {
	__u32 size;
	__u32 reason;
	__u32 flags;
	__u32 uid;
	char name[LINKMMU_MMU_NAME_SIZE];
	__s32 fd;
	__u32 reserved;
};

#endif /* _UAPI_LINUX_LINKMMU_H */
