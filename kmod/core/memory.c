// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/memory.h"

static struct lmmu_region *region_at(const struct lmmu_memory *memory, u64 spa)
{
	return lmmu_pte_pointer(lmmu_pgtable_lookup(&memory->regions, spa).pte);
}

enum linkmmu_reason lmmu_memory_init(struct lmmu_memory *memory, u64 max_bytes, u32 max_pages)
{
	memory->max_bytes = max_bytes;
	return lmmu_pgtable_init(&memory->regions, max_pages);
}

void lmmu_memory_destroy(struct lmmu_memory *memory)
{
	if (memory->regions.root)
		lmmu_memory_unpin(memory, 0, LINKMMU_WHOLE_SPACE);
	lmmu_pgtable_destroy(&memory->regions);
}

static void free_region(struct lmmu_region *region)
{
	lmmu_pin_destroy(region->pin);
	kfree(region);
}

enum linkmmu_reason lmmu_memory_prepare(struct lmmu_memory *memory, u64 spa, u64 length,
					struct lmmu_pin_source source,
					struct lmmu_region **prepared)
{
	struct lmmu_region *region;
	enum linkmmu_reason reason;
	u64 first = spa;

	if (memory->regions.mapped_bytes + length > memory->max_bytes)
		return LINKMMU_ERR_MAX_PINNED;
	/* Ahead of the pin, or RLIMIT_MEMLOCK would decide how an overlap is refused. */
	if (lmmu_pgtable_next(&memory->regions, &first, spa + length - 1).pte)
		return LINKMMU_ERR_PINNED;
	region = kzalloc(sizeof(*region), LMMU_GFP);
	if (!region)
		return LINKMMU_ERR_NO_MEMORY;
	region->spas = (struct lmmu_pages){ spa, length, .shift = LMMU_PAGE_SHIFT };

	reason = lmmu_pin_create(source, length, &region->pin);
	if (reason) {
		kfree(region);
		return reason;
	}
	reason = lmmu_pgtable_prepare(&memory->regions, region->spas, false);
	if (reason) {
		free_region(region);
		return reason;
	}
	*prepared = region;
	return LINKMMU_OK;
}

void lmmu_memory_commit(struct lmmu_memory *memory, struct lmmu_region *region)
{
	lmmu_pgtable_commit(&memory->regions, region->spas, (unsigned long)region | LMMU_PTE_KIND,
			    0);
}

void lmmu_memory_cancel(struct lmmu_memory *memory, struct lmmu_region *region)
{
	lmmu_pgtable_cancel(&memory->regions, region->spas);
	free_region(region);
}

enum linkmmu_reason lmmu_memory_measure(const struct lmmu_memory *memory, u64 spa, u64 length,
					u64 *pinned_bytes)
{
	const struct lmmu_region *first = region_at(memory, spa);
	const struct lmmu_region *last = region_at(memory, spa + length - 1);
	enum linkmmu_reason reason;

	if ((first && first->spas.address != spa) ||
	    (last && last->spas.address + last->spas.length != spa + length))
		return LINKMMU_ERR_SPLITS_PIN;
	reason = lmmu_pgtable_measure(&memory->regions, spa, length, pinned_bytes);
	return reason == LINKMMU_ERR_UNMAPPED ? LINKMMU_ERR_NOT_PINNED : reason;
}

void lmmu_memory_unpin(struct lmmu_memory *memory, u64 spa, u64 length)
{
	u64 last = spa + length - 1;
	struct lmmu_region *region;

	while ((region = lmmu_pte_pointer(lmmu_pgtable_next(&memory->regions, &spa, last).pte))) {
		lmmu_pgtable_unmap(&memory->regions, spa, region->spas.length);
		spa += region->spas.length;
		free_region(region);
	}
}

static u32 do_atomic32(u8 op, atomic_t *word, u32 operand, u32 compare)
{
	if (op == LINKMMU_OP_FETCH_ADD)
		return atomic_fetch_add(operand, word);
	if (op == LINKMMU_OP_SWAP)
		return atomic_xchg(word, operand);
	return atomic_cmpxchg(word, compare, operand);
}

static u64 do_atomic64(u8 op, atomic64_t *word, u64 operand, u64 compare)
{
	if (op == LINKMMU_OP_FETCH_ADD)
		return atomic64_fetch_add(operand, word);
	if (op == LINKMMU_OP_SWAP)
		return atomic64_xchg(word, operand);
	return atomic64_cmpxchg(word, compare, operand);
}

/*
 * The page is also its owner's, and may be another Link MMU's, so being alone here is not enough.
 * Nor may we try again until the word stays still, which its owner need never allow.
 */
static void do_atomic(u8 op, u16 bytes, void *word, struct linkmmu_atomic *atomic)
{
	if (bytes == sizeof(u32))
		atomic->result = do_atomic32(op, word, atomic->operand, atomic->compare);
	else
		atomic->result = do_atomic64(op, word, atomic->operand, atomic->compare);
}

bool lmmu_memory_access(struct lmmu_memory *memory, const struct linkmmu_burst *burst, u32 count,
			u64 spa, void *data)
{
	const struct lmmu_region *region = region_at(memory, spa);
	size_t bytes = burst->bytes;
	char *at;

	if (!region)
		return false;
	at = lmmu_pin_map(region->pin, spa - region->spas.address);

	if (burst->op == LINKMMU_OP_READ) {
		memcpy(data, at, count * bytes);
	} else if (burst->op == LINKMMU_OP_WRITE) {
		memcpy(at, data, count * bytes);
	} else {
		struct linkmmu_atomic *atomics = data;

		for (u32 i = 0; i < count; i++)
			do_atomic(burst->op, bytes, at + i * bytes, &atomics[i]);
	}
	lmmu_pin_unmap(at);
	return true;
}
