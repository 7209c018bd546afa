/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Steps of a mixture of experts. In each MoE layer every GPU sends its tokens to the GPUs of
 * their experts (the dispatch), and gets the results back (the gather). What goes for one
 * token is a row.
 */
#ifndef MOE_MOE_H
#define MOE_MOE_H

#include "workloads/moe/router.h"
#include "workloads/workload.h"

#define MOE_MAX_TOKENS (1 << 20)
#define MOE_DEFAULT_STEPS 2

/* MoE layer n has the shapes 2n and 2n + 1. */
enum moe_direction {
	MOE_DISPATCH,
	MOE_GATHER,
	MOE_DIRECTIONS,
};

extern const char *const moe_direction_names[MOE_DIRECTIONS];

/* The busiest one's load over the mean, in all the steps together. */
struct moe_skew {
	double expert;
	double gpu;
};

struct moe {
	struct moe_model model;
	struct moe_settings settings;
	struct workload_request request;
	struct router router;
	uint32_t layers; /* the first so many of the model's MoE layers are run */
	uint32_t gpus;
	uint32_t tokens; /* on each GPU, in each step */
	uint32_t steps;
	uint64_t row_bytes[MOE_DIRECTIONS];
	uint64_t page_size;
	bool pulls; /* inside a domain. A NIC always pushes */
	bool per_source;

	/* One layer of one step. A bin is an expert of a GPU, or all of them under per-gpu. */
	uint32_t bins;
	uint32_t *rows; /* at rows_index() */

	/* Of the whole run. */
	uint64_t most_rows[POD_MAX_GPUS]; /* that a dispatch brings to each GPU */
	struct moe_skew skews[MODEL_MAX_LAYERS];
	uint32_t capped_layers;
	uint32_t allreduces; /* in a step, of each group that shares its attention */
};

/* NULL for any other workload. */
const struct moe *workload_as_moe(const struct workload *workload);

/* The rows that the tokens of @owner have in a bin of @host. */
static inline size_t rows_index(const struct moe *moe, uint32_t owner, uint32_t host, uint32_t bin)
{
	return ((size_t)owner * moe->gpus + host) * moe->bins + bin;
}

/* traffic.c */
uint32_t traffic_experts_on(const struct moe *moe, uint32_t gpu);

/* Routes every step once, for what is known of the whole run. */
void traffic_survey(struct moe *moe);

/* Fills in the rows. */
void traffic_route(struct moe *moe, uint32_t step, uint32_t layer);

/* buffers.c */
int buffers_register(const struct moe *moe, struct graph *graph, struct error *error);

/* Adds the transfers of the rows. */
void buffers_exchange(const struct moe *moe, uint32_t layer, enum moe_direction direction,
		      struct graph *graph);

/* tensor_parallel.c */
uint64_t tensor_parallel_bytes(const struct moe *moe);
int tensor_parallel_build(const struct moe *moe, uint32_t group, struct graph *graph,
			  struct error *error);

/* All phases of the routine, which has the layers' shapes already. */
int tensor_parallel_add_phases(struct moe *moe, struct routine *routine, struct error *error);

#endif /* MOE_MOE_H */
