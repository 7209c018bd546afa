// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The all-reduces of a step whose attention is split over groups of consecutive GPUs. Each group
 * has a shape, after those of the layers, and all layers use the same buffers for it.
 */
#include "graph/move.h"
#include "workloads/moe/moe.h"

#define ALLREDUCE_BUFFERS 1

uint64_t tensor_parallel_bytes(const struct moe *moe)
{
	return moe->row_bytes[MOE_GATHER] * moe->tokens * moe->settings.tensor_parallel;
}

int tensor_parallel_build(const struct moe *moe, uint32_t group, struct graph *graph,
			  struct error *error)
{
	struct workload_request request = {
		.settings = moe->request.settings,
		.gpus = moe->settings.tensor_parallel,
		.size = tensor_parallel_bytes(moe),
		.verify = moe->request.verify,
	};
	uint32_t ranks[POD_MAX_GPUS], first = group * request.gpus;
	struct workload allreduce;

	for (uint32_t i = 0; i < request.gpus; i++)
		ranks[i] = first + i;
	request.rank_gpus = moe->request.rank_gpus ? moe->request.rank_gpus + first : ranks;
	if (workload_allreduce(&request, &allreduce, error))
		return -1;
	*graph = allreduce.graph;
	graph_map_ranks(graph, ranks, moe->gpus);
	return graph_finish(graph, error);
}

/* All groups start together, and the phase that is added next waits for them all. */
static void add_allreduces(struct moe *moe, struct routine *routine, uint64_t compute_ps)
{
	uint32_t first = routine->phases.count, groups = moe->gpus / moe->settings.tensor_parallel;

	for (uint32_t group = 0; group < groups; group++) {
		routine_add_phase(routine, compute_ps, MOE_DIRECTIONS * moe->layers + group);
		if (first)
			routine_wait(routine, first - 1);
	}
	routine_add_phase(routine, 0, NO_SHAPE);
	for (uint32_t group = 0; group < groups; group++)
		routine_wait(routine, first + group);
	moe->allreduces++;
}

/* Every layer has one after its attention, and one without experts another after its own work. */
int tensor_parallel_add_phases(struct moe *moe, struct routine *routine, struct error *error)
{
	const struct moe_model *model = &moe->model;
	uint32_t size = moe->settings.tensor_parallel, next = 0;
	uint32_t end = moe->layers == model->moe_layers ? model->layers :
							  model->layer_number[moe->layers - 1] + 1U;

	if (moe->gpus % size)
		return error_bad_input(error,
				       "moe.tensor_parallel is %u, which does not divide %u GPUs",
				       size, moe->gpus);
	for (uint32_t group = 0; group < moe->gpus / size; group++)
		routine_add_shape(routine, ALLREDUCE_BUFFERS);
	for (uint32_t layer = 0; layer < end; layer++) {
		add_allreduces(moe, routine, moe->settings.attention_ps);
		if (next < moe->layers && model->layer_number[next] == layer) {
			routine_append(routine, 0, next * MOE_DIRECTIONS + MOE_DISPATCH);
			routine_append(routine, moe->settings.expert_ps,
				       next++ * MOE_DIRECTIONS + MOE_GATHER);
		} else {
			add_allreduces(moe, routine, moe->settings.expert_ps);
		}
	}
	return 0;
}
