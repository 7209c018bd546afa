/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the fast paths ask of a burst. They serve only reads and writes without data that
 * are plainly right, and leave every other burst, right or wrong, to the general path.
 */
#ifndef LMMU_PLAIN_H
#define LMMU_PLAIN_H

#include "core/mmu.h"

#define LMMU_PLAIN_OP_BITS 1
static_assert(LINKMMU_OP_READ == 0 && LINKMMU_OP_WRITE == LMMU_PLAIN_OP_BITS);

static inline bool lmmu_is_plain(const struct linkmmu_burst *burst)
{
	/* A plain burst has none of these bits. Its times are then too small to pass the limit. */
	static const struct linkmmu_burst unusual = {
		.time_ps = -(LINKMMU_TIME_MAX / 2),
		.interval_ps = -(LINKMMU_TIME_MAX / 2 / LMMU_MAX_BURST_REQUESTS),
		.data = U64_MAX,
		.source = (u16)-LINKMMU_SOURCES,
		.op = 0xff & ~LMMU_PLAIN_OP_BITS,
		.flags = 0xff,
		.reserved = U32_MAX,
	};
	const u64 *words = (const u64 *)burst, *masks = (const u64 *)&unusual;
	u64 found = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < sizeof(unusual) / sizeof(u64); i++)
		found |= words[i] & masks[i];
	return !found;
}

static __always_inline bool lmmu_fits_page(const struct linkmmu_burst *burst, u64 length,
					   u64 page_size)
{
	u64 bits_changed = burst->npa ^ (burst->npa + length - 1);

	if (likely(bits_changed < LINKMMU_PAGE_4K))
		return length;
	return bits_changed < page_size && is_power_of_2(burst->bytes) &&
	       burst->bytes <= LINKMMU_PAGE_4K && IS_ALIGNED(burst->npa, (u64)burst->bytes);
}

static inline bool lmmu_is_permitted(u64 pte, const struct linkmmu_burst *burst)
{
	/* The mask changes no plain op, and lets the compiler drop the atomics. */
	return lmmu_pte_allows(pte, burst->op & LMMU_PLAIN_OP_BITS) &&
	       lmmu_pte_admits(pte, burst->source);
}

/* With nothing stale, only one entry covers an address, so it is enough to find one. */
static inline bool lmmu_allows_fast_paths(const struct lmmu *mmu)
{
	return lmmu_tlb_is_on(&mmu->hierarchy->stations->l1.tlb) && !mmu->may_be_stale &&
	       mmu->last_fill_ps <= LINKMMU_TIME_MAX;
}

#endif /* LMMU_PLAIN_H */
