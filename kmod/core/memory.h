/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The emulated GPU's memory: pinned pages behind parts of the SPA space.
 * Each access looks its page up anew, so none can reach one that was unpinned.
 */
#ifndef LMMU_MEMORY_H
#define LMMU_MEMORY_H

#include "core/pgtable.h"
#include "core/pin.h"

/* What one pin added. */
struct lmmu_region {
	struct lmmu_pages spas;
	struct lmmu_pin *pin;
};

struct lmmu_memory {
	struct lmmu_pgtable regions; /* each leaf points to the region of its 4 KiB */
	u64 max_bytes;
};

enum linkmmu_reason lmmu_memory_init(struct lmmu_memory *memory, u64 max_bytes, u32 max_pages);
void lmmu_memory_destroy(struct lmmu_memory *memory);

/* Ranges are aligned to 4 KiB, fit and are not empty. Commit or cancel a prepared region. */
enum linkmmu_reason lmmu_memory_prepare(struct lmmu_memory *memory, u64 spa, u64 length,
					struct lmmu_pin_source source, struct lmmu_region **region);
void lmmu_memory_commit(struct lmmu_memory *memory, struct lmmu_region *region);
void lmmu_memory_cancel(struct lmmu_memory *memory, struct lmmu_region *region);

/* Checks that the range holds some regions, all of them whole, and adds up their bytes. */
enum linkmmu_reason lmmu_memory_measure(const struct lmmu_memory *memory, u64 spa, u64 length,
					u64 *pinned_bytes);
void lmmu_memory_unpin(struct lmmu_memory *memory, u64 spa, u64 length);

/*
 * Carries out the first @count requests of @burst, which lie in the 4 KiB at @spa.
 * Returns false, and does nothing, if there is no memory there.
 */
bool lmmu_memory_access(struct lmmu_memory *memory, const struct linkmmu_burst *burst, u32 count,
			u64 spa, void *data);

static inline bool lmmu_op_is_atomic(u8 op)
{
	return op >= LINKMMU_OP_FETCH_ADD && op <= LINKMMU_OP_COMPARE_SWAP;
}

/* How much of a burst's data belongs to each request. */
static inline size_t lmmu_request_data_size(const struct linkmmu_burst *burst)
{
	return lmmu_op_is_atomic(burst->op) ? sizeof(struct linkmmu_atomic) : burst->bytes;
}

#endif /* LMMU_MEMORY_H */
