/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A burst goes through lmmu_burst_check(), lmmu_burst_accept(), and then
 * lmmu_burst_step() until no request is left. Only the check can fail.
 */
#ifndef LMMU_BURST_H
#define LMMU_BURST_H

#include "core/mmu.h"

/* Also resolves LINKMMU_BURST_NOW, and reserves the memory that the steps need. */
enum linkmmu_reason lmmu_burst_check(struct lmmu *mmu, struct linkmmu_burst *burst);

static inline void lmmu_burst_accept(struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	mmu->clock_ps = burst->time_ps;
	mmu->hierarchy->stations[burst->station].last_arrival_ps =
		burst->time_ps + (burst->count - 1) * burst->interval_ps;
}

/*
 * Serves the first requests of @burst, as many as fare alike, describes them in
 * @done and takes them off the burst. @data is theirs, in our memory, or NULL.
 */
void lmmu_burst_step(struct lmmu *mmu, struct linkmmu_burst *burst, void *data,
		     struct linkmmu_completion *done);

/* A quick test that spares most other bursts the fast paths below. */
static inline bool lmmu_may_be_plain(const struct linkmmu_burst *burst)
{
	return !burst->flags && !burst->data && burst->op <= LINKMMU_OP_WRITE;
}

struct lmmu_hit {
	struct lmmu_station *station;
	struct lmmu_entry *entry;
};

struct lmmu_hits {
	const struct linkmmu_burst *bursts;
	struct linkmmu_completion *completions; /* one for each burst */
	struct lmmu_hit *scratch; /* likewise */
	u32 count; /* not 0 */
	u32 first_index; /* in the batch */
	u64 room; /* that the caller has left for completions */
};

/* Does all three for the first bursts, while they are plain hits. Returns how many were. */
u32 lmmu_serve_hits(struct lmmu *mmu, const struct lmmu_hits *hits);

#define LMMU_L2_HIT_STEPS 2

/*
 * Checks and accepts @burst and makes its first steps, if it is a plain one that misses its L1
 * and hits the L2. Returns how many completions that gave, or 0 if it has changed nothing.
 */
u32 lmmu_serve_l2_hit(struct lmmu *mmu, struct linkmmu_burst *burst,
		      struct linkmmu_completion done[LMMU_L2_HIT_STEPS]);

#endif /* LMMU_BURST_H */
