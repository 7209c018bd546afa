// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/moe.h"

#include "util/macros.h"
#include "util/units.h"
#include "workloads/collective.h"

static int build_shape(void *state, uint32_t iteration, uint32_t shape, struct graph *graph,
		       struct error *error)
{
	enum moe_direction direction = shape % MOE_DIRECTIONS;
	uint32_t layer = shape / MOE_DIRECTIONS;
	struct moe *moe = state;

	if (layer >= moe->layers)
		return tensor_parallel_build(moe, shape - MOE_DIRECTIONS * moe->layers, graph,
					     error);
	/* The buffers have room for the steps that were surveyed, so any others repeat those. */
	if (direction == MOE_DISPATCH)
		traffic_route(moe, iteration % moe->steps, layer);
	graph_init(graph, moe->gpus, moe->request.verify);
	graph->sender = (struct sender){
		.launch_ps = moe->settings.launch_ps,
		.has_own_launch = true,
		.efficiency = moe->settings.efficiency < THOUSANDTHS ? moe->settings.efficiency : 0,
	};
	if (direction == MOE_GATHER && moe->pulls)
		graph->sender.launch_ps += moe->settings.barrier_ps;
	buffers_exchange(moe, layer, direction, graph);
	return graph_finish(graph, error);
}

static void free_moe(void *state)
{
	struct moe *moe = state;

	router_free(&moe->router);
	free(moe->rows);
	free(moe);
}

static const struct routine_ops moe_ops = { .build = build_shape, .free = free_moe };

const struct moe *workload_as_moe(const struct workload *workload)
{
	return workload->routine.ops == &moe_ops ? workload->routine.state : NULL;
}

static uint64_t row_bytes(const struct moe_model *model, uint32_t element_thousandths)
{
	return div_round_up((uint64_t)model->hidden * element_thousandths, THOUSANDTHS);
}

static int read_model(struct moe *moe, const char *path, struct error *error)
{
	struct moe_model *model = &moe->model;
	uint32_t count = moe->settings.layers;

	if (model_read(model, path, error) &&
	    (!model->layers_unknown || !count || model_assume_layers(model, count, error)))
		return -1;
	if (count > model->moe_layers)
		return error_bad_input(
			error, "moe.layers is %u, but only %u of the model's layers have experts",
			count, model->moe_layers);
	moe->layers = count ?: model->moe_layers;
	return 0;
}

static int read_request(struct moe *moe, const struct workload_request *request,
			struct error *error)
{
	const struct settings *settings = request->settings;

	moe->settings = settings->moe;
	moe->request = *request;
	moe->gpus = request->gpus;
	moe->tokens = request->tokens;
	moe->steps = request->iterations;
	moe->page_size = settings->mmu.page_size;
	moe->per_source = settings->layout == LAYOUT_PER_SOURCE;
	/* Only stores can be staged. */
	moe->pulls = settings->moe.gather == MOE_GATHER_PULLS &&
		     settings->staging.mode == STAGING_DIRECT;
	moe->router.model = &moe->model;
	moe->router.seed = settings->mmu.seed;
	moe->router.zipf_thousandths = settings->moe.zipf;

	if (read_model(moe, request->model, error) ||
	    router_init(&moe->router, request->routing, error))
		return -1;
	moe->row_bytes[MOE_DISPATCH] = row_bytes(&moe->model, settings->moe.dispatch_bytes);
	moe->row_bytes[MOE_GATHER] = row_bytes(&moe->model, settings->moe.gather_bytes);
	return 0;
}

/* What a GPU's tokens make in a step, out and back, with a row for each of their experts. */
static int start_workload(const struct moe *moe, struct workload_request request,
			  struct workload *workload, struct error *error)
{
	uint64_t token_bytes = (moe->row_bytes[MOE_DISPATCH] + moe->row_bytes[MOE_GATHER]) *
			       moe->model.top_k * moe->layers;

	if (__builtin_mul_overflow(token_bytes, moe->tokens, &request.size) ||
	    request.size > GRAPH_MAX_BUFFER_BYTES / moe->gpus)
		return error_bad_input(error,
				       "a step would move over the limit of %s; use fewer --tokens",
				       format_rough_size(GRAPH_MAX_BUFFER_BYTES).text);
	if (workload_init(workload, &request, "moe", moe->gpus, 1, error))
		return -1;
	workload->bus_factor = collective_bus_factor(collective_named("alltoallv"), moe->gpus);
	return 0;
}

static int lay_out_buffers(struct moe *moe, struct graph *graph, struct error *error)
{
	/* No GPU has more experts than the first. */
	moe->bins = moe->settings.send == MOE_SEND_PER_EXPERT ? traffic_experts_on(moe, 0) : 1;
	moe->rows = calloc(rows_index(moe, moe->gpus, 0, 0), sizeof(*moe->rows));
	if (!moe->rows)
		return error_no_memory(error);
	traffic_survey(moe);
	return buffers_register(moe, graph, error);
}

static int add_phases(struct moe *moe, struct routine *routine, struct error *error)
{
	for (uint32_t shape = 0; shape < MOE_DIRECTIONS * moe->layers; shape++)
		routine_add_shape(routine, OWN_BUFFERS);
	if (moe->settings.tensor_parallel > 1)
		return tensor_parallel_add_phases(moe, routine, error);
	for (uint32_t shape = 0; shape < MOE_DIRECTIONS * moe->layers; shape += MOE_DIRECTIONS) {
		routine_append(routine, moe->settings.attention_ps, shape + MOE_DISPATCH);
		routine_append(routine, moe->settings.expert_ps, shape + MOE_GATHER);
	}
	return 0;
}

int workload_moe(const struct workload_request *request, struct workload *workload,
		 struct error *error)
{
	struct moe *moe = calloc(1, sizeof(*moe));

	if (!moe)
		return error_no_memory(error);
	if (read_request(moe, request, error) || start_workload(moe, *request, workload, error)) {
		free_moe(moe);
		return -1;
	}
	workload->routine = (struct routine){ .ops = &moe_ops, .state = moe, .counts_pages = true };
	if (add_phases(moe, &workload->routine, error) ||
	    lay_out_buffers(moe, &workload->graph, error)) {
		workload_free(workload);
		return -1;
	}
	return workload_finish(workload, error);
}
