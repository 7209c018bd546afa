/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What all parts of the model use. */
#ifndef TESTS_MODEL_BASICS_H
#define TESTS_MODEL_BASICS_H

#include <linkmmu.h>

#include "util/array.h"
#include "util/macros.h"

/* Level 0 is the root. */
#define LEVELS 5

#define list_add(list, item)                               \
	do {                                               \
		if (!array_push(list))                     \
			abort();                           \
		(list)->items[(list)->count - 1] = (item); \
	} while (0)

/* Moves the last item to @index. */
#define list_drop(list, index) ((list)->items[index] = (list)->items[--(list)->count])

struct range {
	uint64_t start;
	uint64_t size;
};

/* A mapped page, or a cache's copy of one. In a walk cache, only @page has a meaning. */
struct leaf {
	struct range page;
	uint64_t spa;
	uint16_t rights;
	uint16_t source;
};

static inline uint64_t range_end(struct range range)
{
	return range.start + range.size;
}

static inline bool range_equal(struct range a, struct range b)
{
	return a.start == b.start && a.size == b.size;
}

static inline bool range_overlaps(struct range a, struct range b)
{
	return a.start < range_end(b) && b.start < range_end(a);
}

static inline bool range_covers(struct range outer, struct range inner)
{
	return outer.start <= inner.start && range_end(inner) <= range_end(outer);
}

static inline bool range_has(struct range range, uint64_t address)
{
	return range.start <= address && address < range_end(range);
}

/* The addresses that share an entry of the table at @level with @npa. */
static inline struct range entry_span(uint64_t npa, int level)
{
	uint64_t size = LINKMMU_PAGE_4K << (9 * (LEVELS - 1 - level));

	return (struct range){ npa - npa % size, size };
}

/* The finaliser of SplitMix64. */
static inline uint64_t mix(uint64_t value)
{
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

static inline void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (!memory)
		abort();
	return memory;
}

#endif /* TESTS_MODEL_BASICS_H */
