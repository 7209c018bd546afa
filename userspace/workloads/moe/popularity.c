// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/popularity.h"

#include <math.h>
#include <stddef.h>

#include "util/macros.h"
#include "util/units.h"

#define SETTLING_ROUNDS 32
#define MAX_GROWTH 16 /* of weights that cannot settle, since no router could do what is asked */
#define ZIPF_TOP_WEIGHT 0x1p62
#define ZIPF_FRACTION_BITS 32

/* Something of no weight still gets what the others have no room for. */
static __uint128_t padded(uint64_t weight)
{
	return ((__uint128_t)weight << 20) + 1;
}

/*
 * Divides @total in proportion to @weights. No chance can exceed CERTAIN, so what one
 * cannot take goes to the rest. Returns whether more than a thousandth of a chance did.
 */
static bool share_out(const uint64_t *weights, uint32_t count, uint64_t total, uint64_t *chances)
{
	bool again = true, capped = false;

	for (uint32_t i = 0; i < count; i++)
		chances[i] = 0;
	while (again) {
		uint64_t left = total;
		__uint128_t sum = 0;

		for (uint32_t i = 0; i < count; i++) {
			if (chances[i] == CERTAIN)
				left -= min_u64(left, CERTAIN);
			else
				sum += padded(weights[i]);
		}
		again = false;
		for (uint32_t i = 0; sum && i < count; i++) {
			uint64_t share;

			if (chances[i] == CERTAIN)
				continue;
			share = padded(weights[i]) * left / sum;
			again |= share >= CERTAIN;
			capped |= share > CERTAIN + CERTAIN / 1000;
			chances[i] = min_u64(share, CERTAIN);
		}
	}
	return capped;
}

static uint64_t sum_of(const uint64_t *values, uint32_t count)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

static uint64_t largest_of(const uint64_t *values, uint32_t count)
{
	uint64_t largest = 0;

	for (uint32_t i = 0; i < count; i++)
		largest = max_u64(largest, values[i]);
	return largest;
}

/*
 * A group weighs what its experts do, but must be taken at least as often as its busiest one.
 * Raising one group lowers the chances of all, so it takes some rounds to settle.
 */
static void share_out_groups(struct popularity *popularity, const struct moe_model *model,
			     const uint64_t *overall)
{
	uint64_t weights[MODEL_MAX_EXPERTS] = {}, total = model->top_groups * CERTAIN;
	uint64_t most = (uint64_t)MAX_GROWTH * model->top_k * CERTAIN;
	size_t size = model_group_size(model);

	for (int round = 0; round < SETTLING_ROUNDS; round++) {
		__uint128_t sum = min_u64(sum_of(weights, model->groups), most);

		for (uint32_t group = 0; group < model->groups; group++) {
			const uint64_t *experts = &overall[group * size];

			weights[group] = max_u64(sum_of(experts, size),
						 largest_of(experts, size) * sum / total);
		}
	}
	share_out(weights, model->groups, total, popularity->group);
}

void popularity_init(struct popularity *popularity, const struct moe_model *model,
		     const uint64_t *weights)
{
	uint64_t overall[MODEL_MAX_EXPERTS] = {};
	size_t size = model_group_size(model);

	popularity->capped = share_out(weights, model->experts, model->top_k * CERTAIN, overall);
	share_out_groups(popularity, model, overall);

	for (uint32_t group = 0; group < model->groups; group++) {
		uint64_t *experts = &popularity->expert[group * size];
		uint64_t if_taken = (__uint128_t)sum_of(&overall[group * size], size) * CERTAIN /
				    (popularity->group[group] ?: 1);

		popularity->capped |= share_out(&overall[group * size], size,
						min_u64(if_taken, model->top_k * CERTAIN), experts);
		popularity->experts_in_group[group] = sum_of(experts, size);
	}
}

/* pow() differs between C libraries; IEEE 754 fixes every bit of a product and a square root. */
static double power(double base, uint32_t thousandths)
{
	uint32_t fraction = thousandths % THOUSANDTHS;
	double result = 1;

	for (uint32_t i = 0; i < thousandths / THOUSANDTHS; i++)
		result *= base;
	for (int bit = 0; fraction && bit < ZIPF_FRACTION_BITS; bit++) {
		base = sqrt(base);
		fraction *= 2;
		if (fraction >= THOUSANDTHS)
			result *= base;
		fraction %= THOUSANDTHS;
	}
	return result;
}

void zipf_weights(uint64_t *weights, uint32_t experts, uint32_t exponent_thousandths,
		  struct rng rng)
{
	uint16_t ranking[MODEL_MAX_EXPERTS];

	rng_shuffle(&rng, ranking, 0, experts);
	for (uint32_t rank = 0; rank < experts; rank++)
		weights[ranking[rank]] =
			(uint64_t)(ZIPF_TOP_WEIGHT / power(rank + 1, exponent_thousandths));
}
