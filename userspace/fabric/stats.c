// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/stats.h"

void trip_sums_add(struct trip_sums *sum, const struct trip_sums *part)
{
	sum->requests += part->requests;
	sum->serialisation_ps += part->serialisation_ps;
	sum->network_ps += part->network_ps;
	sum->queue_ps += part->queue_ps;
	sum->station_ps += part->station_ps;
	sum->memory_ps += part->memory_ps;
	sum->whole_ps += part->whole_ps;
}

bool latencies_add(struct latencies *sum, struct latencies *part)
{
	bool ok = histogram_add_all(&sum->translation, &part->translation);

	for (int kind = 0; kind < TRIP_KINDS; kind++)
		ok &= histogram_add_all(&sum->round_trip[kind], &part->round_trip[kind]);
	return ok;
}

void latencies_free(struct latencies *latencies)
{
	histogram_free(&latencies->translation);
	for (int kind = 0; kind < TRIP_KINDS; kind++)
		histogram_free(&latencies->round_trip[kind]);
}

void tiers_summarise(struct tier_use tiers[TIERS], const struct topology *topology,
		     const struct link_use *uses)
{
	__uint128_t busy_ps[TIERS] = {};

	for (int tier = 0; tier < TIERS; tier++)
		tiers[tier] = (struct tier_use){};
	for (size_t i = 0; i < topology->links.count; i++) {
		const struct link_spec *link = &topology->links.items[i];
		struct tier_use *tier = &tiers[link->tier];

		tier->links++;
		busy_ps[link->tier] += uses[i].busy_ps;
		tier->replays += uses[i].replays;
		tier->most_credit_wait_ps = max_u64(tier->most_credit_wait_ps,
						    uses[i].credit_wait_ps);
		if (uses[i].busy_ps > tier->most_busy_ps) {
			tier->most_busy_ps = uses[i].busy_ps;
			tier->busiest = *link;
		}
	}
	for (int tier = 0; tier < TIERS; tier++)
		if (tiers[tier].links)
			tiers[tier].mean_busy_ps = busy_ps[tier] / tiers[tier].links;
}
