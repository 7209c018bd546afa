// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/reason.h"
#include "core/config.h"

static_assert(LMMU_MAX_STATIONS == 256 && LMMU_MAX_LATENCY_PS == 1000000000000ULL,
	      "the texts below name these limits");

static const struct {
	int error;
	const char *text;
} reasons[] = {
	[LINKMMU_OK] = { 0, "success" },
	[LINKMMU_ERR_STRUCT_SHORT] = { EINVAL, "a struct is shorter than its first layout" },
	[LINKMMU_ERR_STRUCT_TAIL] = { E2BIG, "a struct has fields that this module does not know" },
	[LINKMMU_ERR_RESERVED] = { EOPNOTSUPP, "a reserved field is not zero" },
	[LINKMMU_ERR_FLAGS] = { EOPNOTSUPP, "a flag is unknown" },
	[LINKMMU_ERR_POINTER] = { EFAULT,
				  "a pointer leads to memory that cannot be read or written" },
	[LINKMMU_ERR_NO_MEMORY] = { ENOMEM, "out of memory" },
	[LINKMMU_ERR_KILLED] = { EINTR, "the caller was killed" },
	[LINKMMU_ERR_STATION_COUNT] = { EINVAL, "the stations must number 1 to 256" },
	[LINKMMU_ERR_LATENCY] = { EINVAL, "a latency must be 0 to 1 s" },
	[LINKMMU_ERR_NO_MSHRS] = { EINVAL, "a TLB needs at least 1 MSHR" },
	[LINKMMU_ERR_NO_WALKERS] = { EINVAL, "there must be at least 1 walker" },
	[LINKMMU_ERR_WAYS] = { EINVAL, "the ways must divide the entries" },
	[LINKMMU_ERR_INDEX] = { EOPNOTSUPP, "the index function is unknown" },
	[LINKMMU_ERR_PLUGIN] = { EOPNOTSUPP, "there is no such plug-in" },
	[LINKMMU_ERR_LAST_PLUGIN] = { ENOENT, "there are no more plug-ins" },
	[LINKMMU_ERR_PAGE_SIZE] = { EOPNOTSUPP,
				    "the page size is not a power of two from 4K to 1G" },
	[LINKMMU_ERR_TIME_BACKWARDS] = { EINVAL, "time runs backwards" },
	[LINKMMU_ERR_STATION_BACKWARDS] = { EINVAL, "time runs backwards on the station" },
	[LINKMMU_ERR_TIME_RANGE] = { EOVERFLOW, "modelled time passes 2^62 ps (53 days)" },
	[LINKMMU_ERR_EMPTY] = { EINVAL, "the length or the count is zero" },
	[LINKMMU_ERR_UNALIGNED] = { EINVAL,
				    "an address or the length is not aligned to the page size" },
	[LINKMMU_ERR_NPA_RANGE] = { EOVERFLOW, "the NPA does not fit in 57 bits" },
	[LINKMMU_ERR_SPA_RANGE] = { EOVERFLOW, "the SPA does not fit in 57 bits" },
	[LINKMMU_ERR_RIGHTS] = { EOPNOTSUPP, "the rights are unknown" },
	[LINKMMU_ERR_SOURCE] = { EINVAL, "the source is not below 1024" },
	[LINKMMU_ERR_OVERLAP] = { EEXIST, "the range overlaps a mapping" },
	[LINKMMU_ERR_SPLITS_PAGE] = { EINVAL, "the range covers only part of a mapped page" },
	[LINKMMU_ERR_UNMAPPED] = { ENOENT, "nothing is mapped there" },
	[LINKMMU_ERR_STATION] = { EINVAL, "there is no such station" },
	[LINKMMU_ERR_OP] = { EOPNOTSUPP, "the operation is unknown" },
	[LINKMMU_ERR_REQUEST] = { EINVAL, "a request is empty or crosses a multiple of 4K" },
	[LINKMMU_ERR_ATOMIC] = { EINVAL, "an atomic must be 4 or 8 bytes, aligned to its size" },
	[LINKMMU_ERR_PREFETCH] = { EINVAL, "a prefetch must be one request, with no data" },
	[LINKMMU_ERR_CROSSES_PAGE] = { EINVAL, "the burst leaves its page" },
	[LINKMMU_ERR_COMPLETION_ROOM] = { EMSGSIZE,
					  "there is no room for the burst's completions" },
	[LINKMMU_ERR_PINNED] = { EEXIST, "the range overlaps pinned memory" },
	[LINKMMU_ERR_SPLITS_PIN] = { EINVAL, "the range covers only part of a pin" },
	[LINKMMU_ERR_NOT_PINNED] = { ENOENT, "nothing is pinned there" },
	[LINKMMU_ERR_UNPINNABLE] = { EFAULT,
				     "the memory is absent, read-only or cannot stay pinned" },
	[LINKMMU_ERR_MEMLOCK] = { ENOMEM, "the limit on locked memory (ulimit -l) is reached" },
	[LINKMMU_ERR_MAX_ENTRIES] = { ENOSPC,
				      "entries, MSHRs and walkers pass the limit max_entries" },
	[LINKMMU_ERR_MAX_TABLE_PAGES] = { ENOSPC,
					  "the page table passes the limit max_table_pages" },
	[LINKMMU_ERR_MAX_FILLS] = { ENOSPC, "the misses that wait pass the limit max_fills" },
	[LINKMMU_ERR_MAX_BATCH] = { ENOSPC, "the batch passes the limit max_batch" },
	[LINKMMU_ERR_MAX_BURST] = { ENOSPC,
				    "the burst passes max_burst_requests or max_burst_data" },
	[LINKMMU_ERR_MAX_PINNED] = { ENOSPC, "pinned memory passes the limit max_pinned_bytes" },
	[LINKMMU_ERR_FLAG_CONFLICT] = { EINVAL,
					"a flag does not go with the time or another field" },
	[LINKMMU_ERR_NOT_OWNER] = { EPERM, "only the Link MMU's owner or driver may do that" },
	[LINKMMU_ERR_INJECTION] = { EINVAL,
				    "the injection is unknown, or has a field that it cannot use" },
	[LINKMMU_ERR_INJECTED] = { EIO, "the failure was injected" },
	[LINKMMU_ERR_NO_VIOLATION] = { ENOENT, "no violation waits to be read" },
	[LINKMMU_ERR_NO_EXPORT] = { ENOENT, "the export or the handle is unknown, or has ended" },
	[LINKMMU_ERR_NO_IMPORT] = { ENOENT, "the import is unknown, has ended or is another's" },
	[LINKMMU_ERR_OUTSIDE_IMPORT] = { EINVAL, "the source or the address is not the import's" },
	[LINKMMU_ERR_MAX_EXPORTS] = { ENOSPC, "exports and imports pass the limit max_exports" },
	[LINKMMU_ERR_NAME] = { EINVAL, "a name must be 1 to 63 printable ASCII characters" },
	[LINKMMU_ERR_NAME_TAKEN] = { EEXIST, "the name is taken, or the Link MMU has one already" },
	[LINKMMU_ERR_NO_SUCH_NAME] = { ENOENT, "that user has no Link MMU of that name" },
	[LINKMMU_ERR_NOT_PERMITTED] = { EACCES, "the name does not admit this user" },
	[LINKMMU_ERR_MAX_FILES] = { ENOSPC, "there is no free file descriptor" },
	[LINKMMU_ERR_TENANT] = { EINVAL, "the tenant is not below 64" },
	[LINKMMU_ERR_MAX_RANGES] = { ENOSPC, "the tenants have 65536 ranges already" },
};

int lmmu_reason_errno(enum linkmmu_reason reason)
{
	return -reasons[reason].error;
}

const char *lmmu_reason_text(unsigned int reason)
{
	return reason < ARRAY_SIZE(reasons) ? reasons[reason].text : NULL;
}
