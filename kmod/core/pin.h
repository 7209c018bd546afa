/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Memory that stays in place. Each host implements this. Pages are 4 KiB. */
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

enum linkmmu_reason lmmu_pin_create(struct lmmu_pin_source source, u64 pages,
				    struct lmmu_pin **pin);
void lmmu_pin_destroy(struct lmmu_pin *pin);

void *lmmu_pin_map_page(struct lmmu_pin *pin, u64 page);
void lmmu_pin_unmap_page(void *page);

#endif /* LMMU_PIN_H */
