/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Chooses each token's experts: top_k different ones, from no more groups than is allowed. */
#ifndef MOE_ROUTER_H
#define MOE_ROUTER_H

#include "workloads/moe/popularity.h"
#include "workloads/moe/routing_file.h"

enum routing_kind {
	ROUTING_UNIFORM,
	ROUTING_ZIPF,
	ROUTING_COUNTS,
	ROUTING_TOKENS,
	ROUTING_KINDS,
};

extern const char *const routing_names[ROUTING_KINDS];

struct router {
	const struct moe_model *model;
	enum routing_kind kind;
	uint64_t seed;
	uint32_t zipf_thousandths;
	struct routing_file file;

	/* The layer at hand. */
	struct rng layer_rng;
	const struct recorded_layer *recorded;
	struct popularity popularity;

	/* The batch at hand. */
	struct rng rng;
	uint64_t next_token; /* of a recorded layer's */
	uint32_t groups_taken;
	uint32_t experts_taken[MODEL_MAX_EXPERTS]; /* from each group */
	uint16_t group_order[MODEL_MAX_EXPERTS];
	uint16_t expert_order[MODEL_MAX_EXPERTS]; /* shuffled inside each group */
};

/*
 * @routing is "uniform", "zipf" or a file, and NULL is the first. @router has its model, seed
 * and exponent, and is zeros otherwise. Call router_free() also after a failure.
 */
int router_init(struct router *router, const char *routing, struct error *error);
void router_free(struct router *router);

/* @layer counts the MoE layers alone. */
void router_start_layer(struct router *router, uint32_t layer);

/* A batch is one GPU's tokens of one step. Its routing depends on no other batch. */
void router_start_batch(struct router *router, uint64_t batch, uint32_t tokens);
void router_choose(struct router *router, uint16_t *experts);

#endif /* MOE_ROUTER_H */
