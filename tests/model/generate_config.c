// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/generator.h"

static uint64_t draw_latency(struct generator *generator)
{
	return generator->tick * pick(&generator->dice, 0, 1, 1, 2, 3, 5, 27);
}

static uint32_t draw_entries(struct dice *dice, uint32_t ways)
{
	if (ways == LINKMMU_WAYS_FULL)
		return pick(dice, 0, 1, 2, 3, 4, 8, 32);
	return ways * pick(dice, 0, 1, 1, 2, 3, 4, 8);
}

static void draw_tlb(struct generator *generator, struct linkmmu_tlb_config *tlb)
{
	static const char *const policies[] = { "lru", "fifo", "random", "srrip" };
	struct dice *dice = &generator->dice;

	tlb->latency_ps = draw_latency(generator);
	tlb->ways = pick(dice, LINKMMU_WAYS_FULL, LINKMMU_WAYS_FULL, 1, 2, 3, 4);
	tlb->entries = draw_entries(dice, tlb->ways);
	tlb->mshrs = pick(dice, 1, 2, 3, 5, 32);
	tlb->index = pick(dice, LINKMMU_INDEX_MODULO, LINKMMU_INDEX_HASH);
	snprintf(tlb->policy, sizeof(tlb->policy), "%s",
		 policies[roll(dice, ARRAY_SIZE(policies))]);
}

static void make_l1s_thrash(struct dice *dice, struct linkmmu_config *config)
{
	config->l1.ways = LINKMMU_WAYS_FULL;
	config->l1.entries = pick(dice, 1, 2);
	config->l2.ways = LINKMMU_WAYS_FULL;
	config->l2.entries = pick(dice, 4, 8, 32);
	snprintf(config->prefetcher, sizeof(config->prefetcher), "none");
}

void generate_config(struct generator *generator)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	struct dice *dice = &generator->dice;
	bool no_walk_caches = one_in(dice, 8);

	config.flags = one_in(dice, 8) ? LINKMMU_CONFIG_FLUSH_ON_MAP : 0;
	config.stations = 1 + roll(dice, MODEL_STATIONS);
	config.page_size = draw_page_size(dice);
	config.seed = roll(dice, UINT64_MAX);
	draw_tlb(generator, &config.l1);
	draw_tlb(generator, &config.l2);
	config.pwc_ways = pick(dice, LINKMMU_WAYS_FULL, 1, 2);
	for (int level = 0; level < LINKMMU_WALK_CACHES && !no_walk_caches; level++)
		config.pwc_entries[level] = draw_entries(dice, config.pwc_ways);
	config.walkers = pick(dice, 1, 2, 3, 5, 32);
	config.pwc_latency_ps = draw_latency(generator);
	config.read_latency_ps = draw_latency(generator);
	config.invalidate_latency_ps = draw_latency(generator);
	snprintf(config.prefetcher, sizeof(config.prefetcher), "%s",
		 one_in(dice, 3) ? "next-page" : "none");
	if (generator->thrashes)
		make_l1s_thrash(dice, &config);
	pair_set_config(generator->pair, config);
}
