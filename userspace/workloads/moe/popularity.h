/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * From how popular each expert is, to the chances with which a token must take groups, and
 * experts in those, for each expert to get its share.
 */
#ifndef MOE_POPULARITY_H
#define MOE_POPULARITY_H

#include "workloads/moe/rng.h"
#include "workloads/moe/model.h"

#define CERTAIN (1ULL << 32)

struct popularity {
	uint64_t group[MODEL_MAX_EXPERTS]; /* they add up to top_groups */
	uint64_t expert[MODEL_MAX_EXPERTS]; /* once its group is taken */
	uint64_t experts_in_group[MODEL_MAX_EXPERTS]; /* the sum of those */
	bool capped; /* an expert's share is more than it would get from every token */
};

/* The @weights, one for each expert, are at most 2^63, and not all 0. */
void popularity_init(struct popularity *popularity, const struct moe_model *model,
		     const uint64_t *weights);

/* The expert in place r of a random ranking weighs 1 / r^exponent. */
void zipf_weights(uint64_t *weights, uint32_t experts, uint32_t exponent_thousandths,
		  struct rng rng);

#endif /* MOE_POPULARITY_H */
