/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What may be configured, and how much one Link MMU may use. */
#ifndef LMMU_CONFIG_H
#define LMMU_CONFIG_H

#include "host.h"

/* With these two, no burst can carry a time from LINKMMU_TIME_MAX past 2^63. */
#define LMMU_MAX_LATENCY_PS 1000000000000ULL
#define LMMU_MAX_BURST_REQUESTS 65536

#define LMMU_MAX_STATIONS 256
#define LMMU_MAX_BURST_DATA LINKMMU_PAGE_2M
#define LMMU_MAX_FAULTS 256

/* Those that netlink may not change. */
#define LMMU_OWNERS_FLAGS \
	(LINKMMU_CONFIG_NIC | LINKMMU_CONFIG_TIMED_INVALIDATION | LINKMMU_CONFIG_HOST_CLOCK)

/* The module's parameters can change these. See struct linkmmu_limits. */
struct lmmu_quotas {
	unsigned int entries;
	unsigned int table_pages;
	unsigned int fills;
	unsigned int batch;
	unsigned int exports;
	unsigned long long pinned_bytes;
};

extern struct lmmu_quotas lmmu_quotas;
extern const struct linkmmu_config lmmu_default_config;

static inline bool lmmu_is_nic(const struct linkmmu_config *config)
{
	return config->flags & LINKMMU_CONFIG_NIC;
}

/* Sets config->refused_field. */
enum linkmmu_reason lmmu_config_check(struct linkmmu_config *config, u32 max_entries);

#endif /* LMMU_CONFIG_H */
