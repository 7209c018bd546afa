// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/abi.h"

#include <errno.h>

#include "util/macros.h"

static const int errnos[] = {
	[LINKMMU_ERR_STRUCT_SHORT] = EINVAL,
	[LINKMMU_ERR_STRUCT_TAIL] = E2BIG,
	[LINKMMU_ERR_RESERVED] = EOPNOTSUPP,
	[LINKMMU_ERR_FLAGS] = EOPNOTSUPP,
	[LINKMMU_ERR_POINTER] = EFAULT,
	[LINKMMU_ERR_NO_MEMORY] = ENOMEM,
	[LINKMMU_ERR_KILLED] = EINTR,
	[LINKMMU_ERR_STATION_COUNT] = EINVAL,
	[LINKMMU_ERR_LATENCY] = EINVAL,
	[LINKMMU_ERR_NO_MSHRS] = EINVAL,
	[LINKMMU_ERR_NO_WALKERS] = EINVAL,
	[LINKMMU_ERR_WAYS] = EINVAL,
	[LINKMMU_ERR_INDEX] = EOPNOTSUPP,
	[LINKMMU_ERR_PLUGIN] = EOPNOTSUPP,
	[LINKMMU_ERR_LAST_PLUGIN] = ENOENT,
	[LINKMMU_ERR_PAGE_SIZE] = EOPNOTSUPP,
	[LINKMMU_ERR_TIME_BACKWARDS] = EINVAL,
	[LINKMMU_ERR_STATION_BACKWARDS] = EINVAL,
	[LINKMMU_ERR_TIME_RANGE] = EOVERFLOW,
	[LINKMMU_ERR_EMPTY] = EINVAL,
	[LINKMMU_ERR_UNALIGNED] = EINVAL,
	[LINKMMU_ERR_NPA_RANGE] = EOVERFLOW,
	[LINKMMU_ERR_SPA_RANGE] = EOVERFLOW,
	[LINKMMU_ERR_RIGHTS] = EOPNOTSUPP,
	[LINKMMU_ERR_SOURCE] = EINVAL,
	[LINKMMU_ERR_OVERLAP] = EEXIST,
	[LINKMMU_ERR_SPLITS_PAGE] = EINVAL,
	[LINKMMU_ERR_UNMAPPED] = ENOENT,
	[LINKMMU_ERR_STATION] = EINVAL,
	[LINKMMU_ERR_OP] = EOPNOTSUPP,
	[LINKMMU_ERR_REQUEST] = EINVAL,
	[LINKMMU_ERR_ATOMIC] = EINVAL,
	[LINKMMU_ERR_PREFETCH] = EINVAL,
	[LINKMMU_ERR_CROSSES_PAGE] = EINVAL,
	[LINKMMU_ERR_COMPLETION_ROOM] = EMSGSIZE,
	[LINKMMU_ERR_PINNED] = EEXIST,
	[LINKMMU_ERR_SPLITS_PIN] = EINVAL,
	[LINKMMU_ERR_NOT_PINNED] = ENOENT,
	[LINKMMU_ERR_UNPINNABLE] = EFAULT,
	[LINKMMU_ERR_MEMLOCK] = ENOMEM,
	[LINKMMU_ERR_MAX_ENTRIES] = ENOSPC,
	[LINKMMU_ERR_MAX_TABLE_PAGES] = ENOSPC,
	[LINKMMU_ERR_MAX_FILLS] = ENOSPC,
	[LINKMMU_ERR_MAX_BATCH] = ENOSPC,
	[LINKMMU_ERR_MAX_BURST] = ENOSPC,
	[LINKMMU_ERR_MAX_PINNED] = ENOSPC,
	[LINKMMU_ERR_FLAG_CONFLICT] = EINVAL,
	[LINKMMU_ERR_NOT_OWNER] = EPERM,
	[LINKMMU_ERR_INJECTION] = EINVAL,
	[LINKMMU_ERR_INJECTED] = EIO,
	[LINKMMU_ERR_NO_VIOLATION] = ENOENT,
	[LINKMMU_ERR_NO_EXPORT] = ENOENT,
	[LINKMMU_ERR_NO_IMPORT] = ENOENT,
	[LINKMMU_ERR_OUTSIDE_IMPORT] = EINVAL,
	[LINKMMU_ERR_MAX_EXPORTS] = ENOSPC,
	[LINKMMU_ERR_NAME] = EINVAL,
	[LINKMMU_ERR_NAME_TAKEN] = EEXIST,
	[LINKMMU_ERR_NO_SUCH_NAME] = ENOENT,
	[LINKMMU_ERR_NOT_PERMITTED] = EACCES,
	[LINKMMU_ERR_MAX_FILES] = ENOSPC,
	[LINKMMU_ERR_TENANT] = EINVAL,
	[LINKMMU_ERR_MAX_RANGES] = ENOSPC,
};

int abi_errno(enum linkmmu_reason reason)
{
	return reason < ARRAY_SIZE(errnos) ? errnos[reason] : -1;
}

#define COUNTER(field)                                           \
	{                                                        \
#field, offsetof(struct linkmmu_counters, field) \
	}

const struct abi_field abi_counters[] = {
	COUNTER(clock_ps),
	COUNTER(table_pages),
	COUNTER(mapped_bytes),
	COUNTER(pinned_bytes),
	COUNTER(outside_changes),
	COUNTER(requests),
	COUNTER(bytes),
	COUNTER(outcomes[LINKMMU_L1_HIT]),
	COUNTER(outcomes[LINKMMU_L1_PENDING]),
	COUNTER(outcomes[LINKMMU_L2_HIT]),
	COUNTER(outcomes[LINKMMU_L2_PENDING]),
	COUNTER(outcomes[LINKMMU_WALK]),
	COUNTER(latency_ps[LINKMMU_L1_HIT]),
	COUNTER(latency_ps[LINKMMU_L1_PENDING]),
	COUNTER(latency_ps[LINKMMU_L2_HIT]),
	COUNTER(latency_ps[LINKMMU_L2_PENDING]),
	COUNTER(latency_ps[LINKMMU_WALK]),
	COUNTER(untranslated),
	COUNTER(walk_reads),
	COUNTER(walker_wait_ps),
	COUNTER(l1_mshr_wait_ps),
	COUNTER(l2_mshr_wait_ps),
	COUNTER(pwc_hits[0]),
	COUNTER(pwc_hits[1]),
	COUNTER(pwc_hits[2]),
	COUNTER(pwc_hits[3]),
	COUNTER(l1_evictions),
	COUNTER(l2_evictions),
	COUNTER(l2_early_hits),
	COUNTER(prefetches),
	COUNTER(prefetch_walks),
	COUNTER(prefetch_useful),
	COUNTER(prefetch_late),
	COUNTER(prefetch_redundant),
	COUNTER(prefetch_victims),
	COUNTER(faults),
	COUNTER(faults_dropped),
	COUNTER(stale_uses),
	COUNTER(maps),
	COUNTER(unmaps),
	COUNTER(invalidations),
	COUNTER(retries),
	COUNTER(violations),
};

const size_t abi_counter_count = ARRAY_SIZE(abi_counters);

_Static_assert(ARRAY_SIZE(abi_counters) * sizeof(uint64_t) ==
		       sizeof(struct linkmmu_counters) -
			       offsetof(struct linkmmu_counters, clock_ps),
	       "a counter is missing from the list");

uint64_t abi_counter(const struct linkmmu_counters *counters, size_t index)
{
	return *(const __u64 *)((const char *)counters + abi_counters[index].offset);
}

bool abi_is_atomic(unsigned int op)
{
	return op == LINKMMU_OP_FETCH_ADD || op == LINKMMU_OP_SWAP || op == LINKMMU_OP_COMPARE_SWAP;
}

size_t abi_data_size(const struct linkmmu_burst *burst)
{
	size_t each = abi_is_atomic(burst->op) ? sizeof(struct linkmmu_atomic) : burst->bytes;

	return each * burst->count;
}

struct linkmmu_submit abi_submit(const struct linkmmu_burst *bursts, uint32_t count,
				 struct linkmmu_completion *completions, uint32_t room)
{
	return (struct linkmmu_submit){
		.size = sizeof(struct linkmmu_submit),
		.burst_size = sizeof(*bursts),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)bursts,
		.completions = (uintptr_t)completions,
		.nr_bursts = count,
		.nr_completions = room,
	};
}

struct linkmmu_completion abi_request(const struct linkmmu_burst *burst,
				      const struct linkmmu_completion *completion, uint32_t index)
{
	struct linkmmu_completion request = *completion;

	request.arrival_ps += index * burst->interval_ps;
	request.done_ps += index * completion->done_interval_ps;
	if (request.cause == LINKMMU_CAUSE_NONE || request.cause == LINKMMU_CAUSE_NOT_PINNED)
		request.spa += (uint64_t)index * burst->bytes;
	request.done_interval_ps = 0;
	request.count = 1;
	return request;
}
