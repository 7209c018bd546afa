// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where the experts are, and so how many rows each GPU has for each other. */
#include <string.h>

#include "util/macros.h"
#include "workloads/moe/moe.h"

const char *const moe_direction_names[MOE_DIRECTIONS] = {
	[MOE_DISPATCH] = "dispatch",
	[MOE_GATHER] = "gather",
};

/* The first of @items that falls to @place, if they are spread evenly over @places. */
static uint32_t first_at(uint32_t place, uint32_t places, uint32_t items)
{
	return (place * items + places - 1) / places;
}

uint32_t traffic_experts_on(const struct moe *moe, uint32_t gpu)
{
	uint32_t experts = moe->model.experts;

	if (experts < moe->gpus)
		return 1;
	return first_at(gpu + 1, moe->gpus, experts) - first_at(gpu, moe->gpus, experts);
}

struct expert_place {
	uint32_t gpu;
	uint32_t bin;
};

/* With fewer experts than GPUs each has several copies, and @turn picks one. */
static struct expert_place place_of(const struct moe *moe, uint32_t expert, uint32_t turn)
{
	uint32_t experts = moe->model.experts, gpu;

	if (experts < moe->gpus) {
		gpu = first_at(expert, experts, moe->gpus);
		gpu += turn % (first_at(expert + 1, experts, moe->gpus) - gpu);
		return (struct expert_place){ .gpu = gpu };
	}
	gpu = expert * moe->gpus / experts;
	return (struct expert_place){ gpu, expert - first_at(gpu, moe->gpus, experts) };
}

/* Adds to @loads the tokens that each expert gets. */
static void route_batch(struct moe *moe, uint32_t owner, uint64_t *loads)
{
	uint32_t last_token[POD_MAX_GPUS] = {}, turns[MODEL_MAX_EXPERTS] = {};
	uint16_t experts[MODEL_MAX_TOP_K];

	for (uint32_t token = 1; token <= moe->tokens; token++) {
		router_choose(&moe->router, experts);
		for (uint32_t i = 0; i < moe->model.top_k; i++) {
			struct expert_place place = place_of(moe, experts[i],
							     owner + turns[experts[i]]++);

			if (moe->settings.send == MOE_SEND_PER_EXPERT)
				moe->rows[rows_index(moe, owner, place.gpu, place.bin)]++;
			else if (last_token[place.gpu] != token)
				moe->rows[rows_index(moe, owner, place.gpu, 0)]++;
			last_token[place.gpu] = token;
			loads[experts[i]]++;
		}
	}
}

static void route_step(struct moe *moe, uint32_t step, uint64_t *loads)
{
	memset(moe->rows, 0, rows_index(moe, moe->gpus, 0, 0) * sizeof(*moe->rows));
	for (uint32_t owner = 0; owner < moe->gpus; owner++) {
		router_start_batch(&moe->router, (uint64_t)step * moe->gpus + owner, moe->tokens);
		route_batch(moe, owner, loads);
	}
}

void traffic_route(struct moe *moe, uint32_t step, uint32_t layer)
{
	uint64_t loads[MODEL_MAX_EXPERTS] = {};

	router_start_layer(&moe->router, layer);
	route_step(moe, step, loads);
}

static uint64_t rows_received(const struct moe *moe, uint32_t host)
{
	uint64_t rows = 0;

	for (uint32_t owner = 0; owner < moe->gpus; owner++)
		for (uint32_t bin = 0; bin < moe->bins; bin++)
			rows += moe->rows[rows_index(moe, owner, host, bin)];
	return rows;
}

static double skew_of(const uint64_t *loads, uint32_t count)
{
	uint64_t sum = 0, most = 0;

	for (uint32_t i = 0; i < count; i++) {
		sum += loads[i];
		most = max_u64(most, loads[i]);
	}
	return (double)most * count / (double)sum;
}

static void survey_layer(struct moe *moe, uint32_t layer)
{
	uint64_t expert_loads[MODEL_MAX_EXPERTS] = {}, gpu_loads[POD_MAX_GPUS] = {};

	router_start_layer(&moe->router, layer);
	for (uint32_t step = 0; step < moe->steps; step++) {
		route_step(moe, step, expert_loads);
		for (uint32_t host = 0; host < moe->gpus; host++) {
			uint64_t rows = rows_received(moe, host);

			gpu_loads[host] += rows;
			moe->most_rows[host] = max_u64(moe->most_rows[host], rows);
		}
	}
	moe->skews[layer].expert = skew_of(expert_loads, moe->model.experts);
	moe->skews[layer].gpu = skew_of(gpu_loads, moe->gpus);
	moe->capped_layers += moe->router.popularity.capped;
}

void traffic_survey(struct moe *moe)
{
	for (uint32_t layer = 0; layer < moe->layers; layer++)
		survey_layer(moe, layer);
}
