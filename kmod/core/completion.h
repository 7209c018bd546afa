/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Making a completion for the first requests of a burst, on the general path or a fast one. */
#ifndef LMMU_COMPLETION_H
#define LMMU_COMPLETION_H

#include "core/mmu.h"
#include "trace.h"

/*
 * A completion for all of @burst, but for its outcome, time and index. Field by
 * field, since without vector registers an initialiser becomes a string
 * instruction that costs more than a hit.
 */
static inline void lmmu_completion_init(struct linkmmu_completion *done,
					const struct linkmmu_burst *burst)
{
	done->arrival_ps = burst->time_ps;
	done->done_interval_ps = burst->interval_ps;
	done->spa = 0;
	done->count = burst->count;
	done->status = LINKMMU_STATUS_OKAY;
	done->cause = LINKMMU_CAUSE_NONE;
	done->flags = 0;
	done->reads = 0;
	memset(done->reserved, 0, sizeof(done->reserved));
}

/* Keeps in @done the requests that arrive before @limit_ps. The first does. */
static inline void lmmu_keep_arrivals_before(const struct linkmmu_burst *burst, u64 limit_ps,
					     struct linkmmu_completion *done)
{
	u64 time_left_ps = limit_ps - burst->time_ps;

	if ((done->count - 1) * burst->interval_ps >= time_left_ps)
		done->count = div64_u64(time_left_ps - 1, burst->interval_ps) + 1;
}

/* Keeps in @done the requests that fare like the first, whose entry @l1 awaits until @due_ps. */
static inline void lmmu_complete_pending(const struct lmmu_level *l1,
					 const struct linkmmu_burst *burst, u64 due_ps,
					 struct linkmmu_completion *done)
{
	done->outcome = LINKMMU_L1_PENDING;
	done->done_ps = burst->time_ps + l1->latency_ps;
	if (due_ps > done->done_ps) {
		lmmu_keep_arrivals_before(burst, due_ps - l1->latency_ps, done);
		done->done_ps = due_ps;
		done->done_interval_ps = 0;
	} else {
		lmmu_keep_arrivals_before(burst, due_ps, done);
	}
}

static inline u64 lmmu_last_arrival_ps(const struct linkmmu_burst *burst,
				       const struct linkmmu_completion *done)
{
	return done->arrival_ps + (done->count - 1) * burst->interval_ps;
}

static inline u64 lmmu_last_done_ps(const struct linkmmu_completion *done)
{
	return done->done_ps + (done->count - 1) * done->done_interval_ps;
}

static inline void lmmu_count_requests(struct lmmu *mmu, const struct linkmmu_burst *burst,
				       const struct linkmmu_completion *done)
{
	u64 count = done->count;
	u64 latency_ps = count * (done->done_ps - done->arrival_ps);

	/* Each that arrives later has waited less for the fill. */
	if (done->done_interval_ps != burst->interval_ps)
		latency_ps -= count * (count - 1) / 2 * burst->interval_ps;

	mmu->counters.outcomes[done->outcome] += count;
	mmu->counters.latency_ps[done->outcome] += latency_ps;
	mmu->counters.bytes += count * burst->bytes;
	trace_linkmmu_lookup(mmu, burst, done, latency_ps);
}

static inline void lmmu_take_off_burst(struct linkmmu_burst *burst, u32 count)
{
	burst->count -= count;
	burst->time_ps += count * burst->interval_ps;
	burst->npa += (u64)count * burst->bytes;
}

#endif /* LMMU_COMPLETION_H */
