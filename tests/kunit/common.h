/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LMMU_KUNIT_COMMON_H
#define LMMU_KUNIT_COMMON_H

#include <kunit/test.h>

#include "core/entry.h"
#include "core/plugin.h"

#define PAGE_4K LINKMMU_PAGE_4K
#define PAGE_2M LINKMMU_PAGE_2M
#define PAGE_1G LINKMMU_PAGE_1G

#define SHIFT_4K 12
#define SHIFT_64K 16
#define SHIFT_2M 21
#define SHIFT_1G 30

/* From 0 to @sides - 1. A test starts *@state at a constant, so that every run is the same. */
static inline u32 roll(u64 *state, u32 sides)
{
	return (u32)lmmu_mix(++*state) % sides;
}

static inline const struct lmmu_policy *policy_named(const char *name)
{
	char padded[LINKMMU_NAME_SIZE];

	strscpy_pad(padded, name, sizeof(padded));
	return lmmu_find_policy(padded);
}

/* The tag of the 4 KiB page with this number. */
static inline u64 tag_of_page(u64 page)
{
	return lmmu_tag(page * PAGE_4K, SHIFT_4K);
}

#endif /* LMMU_KUNIT_COMMON_H */
