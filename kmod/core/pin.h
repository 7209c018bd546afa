/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Memory that stays in place. Each host implements this. */
#ifndef LMMU_PIN_H
#define LMMU_PIN_H

#include "host.h"

struct lmmu_pin;

struct page;

/* A driver's pages, or without them the caller's memory at @address. */
struct lmmu_pin_source {
	struct page *const *pages;
	u64 address;
};

/* The address and @length are multiples of 4 KiB, whatever the size of the host's pages. */
enum linkmmu_reason lmmu_pin_create(struct lmmu_pin_source source, u64 length,
				    struct lmmu_pin **pin);
void lmmu_pin_destroy(struct lmmu_pin *pin);

/* The bytes from @offset to the next multiple of 4 KiB. */
void *lmmu_pin_map(struct lmmu_pin *pin, u64 offset);
void lmmu_pin_unmap(void *bytes);

#endif /* LMMU_PIN_H */
