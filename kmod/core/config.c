// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/config.h"
#include "core/plugin.h"
#include "core/pte.h"

#define NS 1000
#define KNOWN_CONFIG_FLAGS (LINKMMU_CONFIG_FLUSH_ON_MAP | LMMU_OWNERS_FLAGS)

struct lmmu_quotas lmmu_quotas = {
	.entries = 1 << 22,
	.table_pages = 1 << 17,
	.fills = 1 << 22,
	.batch = 1 << 16,
	.exports = 1 << 20,
	.pinned_bytes = 1ULL << 37,
};

/* Documentation/generated/keys.rst says which of these are published, assumed and fitted. */
const struct linkmmu_config lmmu_default_config = {
	.size = sizeof(struct linkmmu_config),
	.stations = 16,
	.page_size = LINKMMU_PAGE_2M,
	.seed = 1,
	.l1.entries = 32,
	.l1.ways = LINKMMU_WAYS_FULL,
	.l1.latency_ps = 50ULL * NS,
	.l1.mshrs = 256,
	.l1.policy = "lru",
	.l2.entries = 512,
	.l2.ways = 2,
	.l2.latency_ps = 100ULL * NS,
	.l2.mshrs = 256,
	.l2.policy = "lru",
	.pwc_entries = { 16, 32, 64, 128 },
	.pwc_ways = 2,
	.pwc_latency_ps = 50ULL * NS,
	.walkers = 100,
	.read_latency_ps = 270ULL * NS,
	.invalidate_latency_ps = 100ULL * NS,
	.prefetcher = "none",
};

/* Keeps the first complaint, so that the checks can stand in a plain list. */
struct verdict {
	struct linkmmu_config *config;
	enum linkmmu_reason reason;
	u64 entries;
	u64 largest_part;
	const void *largest_field;
};

static void require(struct verdict *verdict, bool holds, const void *field,
		    enum linkmmu_reason reason)
{
	if (holds || verdict->reason)
		return;
	verdict->reason = reason;
	verdict->config->refused_field = (const char *)field - (const char *)verdict->config;
}

static void check_latency(struct verdict *verdict, const u64 *latency_ps)
{
	require(verdict, *latency_ps <= LMMU_MAX_LATENCY_PS, latency_ps, LINKMMU_ERR_LATENCY);
}

static void check_ways(struct verdict *verdict, u32 entries, const u32 *ways)
{
	require(verdict, *ways == LINKMMU_WAYS_FULL || entries % *ways == 0, ways,
		LINKMMU_ERR_WAYS);
}

static void count_entries(struct verdict *verdict, const u32 *field, u32 copies)
{
	u64 part = (u64)*field * copies;

	verdict->entries += part;
	if (part > verdict->largest_part) {
		verdict->largest_part = part;
		verdict->largest_field = field;
	}
}

static void check_tlb(struct verdict *verdict, const struct linkmmu_tlb_config *tlb, u32 copies)
{
	check_latency(verdict, &tlb->latency_ps);
	check_ways(verdict, tlb->entries, &tlb->ways);
	require(verdict, tlb->mshrs, &tlb->mshrs, LINKMMU_ERR_NO_MSHRS);
	require(verdict, tlb->index <= LINKMMU_INDEX_HASH, &tlb->index, LINKMMU_ERR_INDEX);
	require(verdict, lmmu_find_policy(tlb->policy), tlb->policy, LINKMMU_ERR_PLUGIN);
	count_entries(verdict, &tlb->entries, copies);
	count_entries(verdict, &tlb->mshrs, copies);
}

static void check_walkers(struct verdict *verdict, const struct linkmmu_config *config)
{
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++) {
		check_ways(verdict, config->pwc_entries[i], &config->pwc_ways);
		count_entries(verdict, &config->pwc_entries[i], 1);
	}
	require(verdict, config->walkers, &config->walkers, LINKMMU_ERR_NO_WALKERS);
	count_entries(verdict, &config->walkers, 1);
	check_latency(verdict, &config->pwc_latency_ps);
	check_latency(verdict, &config->read_latency_ps);
}

enum linkmmu_reason lmmu_config_check(struct linkmmu_config *config, u32 max_entries)
{
	struct verdict verdict = { .config = config };

	config->refused_field = 0;
	require(&verdict, !(config->flags & ~KNOWN_CONFIG_FLAGS), &config->flags,
		LINKMMU_ERR_FLAGS);
	require(&verdict, config->stations && config->stations <= LMMU_MAX_STATIONS,
		&config->stations, LINKMMU_ERR_STATION_COUNT);
	require(&verdict, lmmu_page_shift(config->page_size) >= 0, &config->page_size,
		LINKMMU_ERR_PAGE_SIZE);
	check_tlb(&verdict, &config->l1, config->stations);
	check_tlb(&verdict, &config->l2, 1);
	check_walkers(&verdict, config);
	check_latency(&verdict, &config->invalidate_latency_ps);
	require(&verdict, lmmu_find_prefetcher(config->prefetcher), config->prefetcher,
		LINKMMU_ERR_PLUGIN);
	require(&verdict, verdict.entries <= max_entries, verdict.largest_field,
		LINKMMU_ERR_MAX_ENTRIES);
	return verdict.reason;
}
