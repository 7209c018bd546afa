// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/presets.h"
#include "config/rules.h"
#include "fabric/generate.h"
#include "support/support.h"

#define NS PS_PER_NS
#define MS (PS_PER_SECOND / 1000)
#define GB 1000000000ULL

static void generate_mmu(struct dice *dice, struct linkmmu_config *mmu)
{
	mmu->stations = one_in(dice, 2) ? pick(dice, 1, 1, 2, 3, 16) : 1 + roll(dice, 16);
	mmu->page_size = LINKMMU_PAGE_4K << pick(dice, 0, 0, 0, 0, 1, 4, 9, 9, 10);
	if (one_in(dice, 3))
		return;
	/* Small caches and pools, so that the order of the bursts shows in the counters. */
	mmu->l1.entries = pick(dice, 0, 1, 2, 32);
	mmu->l1.mshrs = pick(dice, 1, 2, 256);
	mmu->l1.latency_ps = pick(dice, 0, 1, 50 * NS, 50 * NS);
	mmu->l2.entries = pick(dice, 0, 2, 8, 512);
	mmu->walkers = pick(dice, 1, 2, 4, 100);
	mmu->read_latency_ps = pick(dice, 0, 1, 7 * NS, 270 * NS, 270 * NS, MS);
}

static uint64_t generate_latency(struct dice *dice, uint64_t usual)
{
	if (one_in(dice, 16))
		return MS;
	return one_in(dice, 4) ? roll(dice, 50 * NS) : pick(dice, 0, 0, NS, 10 * NS, usual);
}

static void generate_latencies(struct dice *dice, struct fabric_settings *fabric)
{
	fabric->chip_latency_ps = generate_latency(dice, fabric->chip_latency_ps);
	fabric->link_latency_ps = generate_latency(dice, fabric->link_latency_ps);
	fabric->switch_latency_ps = generate_latency(dice, fabric->switch_latency_ps);
	fabric->memory_latency_ps = generate_latency(dice, fabric->memory_latency_ps);
	if (fabric->link_latency_ps + fabric->switch_latency_ps < NS)
		fabric->switch_latency_ps = NS - fabric->link_latency_ps;
}

/* At 256 GB/s a request takes whole nanoseconds, as the latencies do, so that times tie. */
static uint64_t generate_bandwidth(struct dice *dice)
{
	if (one_in(dice, 4))
		return GB + roll(dice, 300 * GB);
	return pick(dice, GB / 1000, GB, 100 * GB, 100 * GB, 256 * GB, 256 * GB, 100000 * GB);
}

static void generate_fabric(struct dice *dice, struct fabric_settings *fabric)
{
	if (!one_in(dice, 3))
		generate_latencies(dice, fabric);
	fabric->bandwidth = generate_bandwidth(dice);
	fabric->request = pick(dice, 4, 32, 256, 256, 256, 1024, 4096);
	fabric->burst = fabric->request * pick(dice, 1, 1, 2, 3, 7, 16, 16, 100);
	if (one_in(dice, 16))
		fabric->burst = LINKMMU_PAGE_2M;
	fabric->tags = one_in(dice, 2) ? pick(dice, 1, 256, 2048, 1 << 20) : 1 + roll(dice, 80);
	fabric->route = one_in(dice, 3) ? ROUTE_ADDRESS : ROUTE_PAIR;
	fabric->ordered = !one_in(dice, 3);
	fabric->overhead = pick(dice, 0, 0, 0, 1, 20, 256, 4096);
	if (one_in(dice, 3))
		fabric->credits = credits_for(fabric->request) *
					  pick(dice, 1, 2, 16, 33, 100, 5000) +
				  roll(dice, 4);
	fabric->launch_ps = generate_latency(dice, 5000 * NS);
	fabric->copy_bandwidth = one_in(dice, 4) ? UNLIMITED : generate_bandwidth(dice);
	if (one_in(dice, 4))
		fabric->ber = 1.0 / pick(dice, 10000, 1000000, 1000000, 100000000);
	fabric->copy_latency_ps = generate_latency(dice, 700 * NS);
}

void generate_settings(struct dice *dice, struct settings *settings)
{
	struct error error;

	if (settings_init(settings, &error))
		fail_msg("%s", error.message);
	settings->mmu.seed = roll(dice, 1000);
	generate_mmu(dice, &settings->mmu);
	generate_fabric(dice, &settings->fabric);
	settings->node_gpus = pick(dice, 1, 1, 1, 2, 3, 4, 8);
	settings->layout = one_in(dice, 3) ? LAYOUT_PER_SOURCE : LAYOUT_SHARED;
	settings->layout_stride = pick(dice, LAYOUT_STRIDE_PACKED, 1ULL << 41);
	if (settings_check(settings, &error))
		fail_msg("%s", error.message);
}

void generate_warming(struct dice *dice, struct exercise *exercise)
{
	struct warm_settings *warm = &exercise->settings.warm;

	exercise->warm = pick(dice, WARM_NONE, WARM_PRETRANSLATE, WARM_PRETRANSLATE, WARM_PREFETCH,
			      WARM_PREFETCH);
	exercise->compute_ps = one_in(dice, 2) ? roll(dice, 3000 * NS) : 0;
	exercise->repeats = roll(dice, 3);
	warm->pretranslate_pages = pick(dice, UNLIMITED, 1, 3);
	warm->prefetch_distance = pick(dice, 1, 2, 9);
	warm->prefetch_level = pick(dice, PREFETCH_TO_L1, PREFETCH_TO_L2);
	warm->map_lead_ps = one_in(dice, 2) ? roll(dice, 3000 * NS) : 0;
	if (one_in(dice, 2))
		exercise->settings.mmu.flags |= LINKMMU_CONFIG_FLUSH_ON_MAP;
}
