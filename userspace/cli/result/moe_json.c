// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The field "moe" of a result. Fields may be added, but never renamed or given another meaning. */
#include "cli/output/json.h"
#include "cli/result/moe.h"
#include "cli/result/result.h"

/*
 * Fields of moe_model: The model, as read from its config.
 * @file: The config's path.
 * @layers, moe_layers: All layers, and those with experts.
 * @moe_layers_given: Present and true if the key moe.layers gave that count.
 * @hidden_size, experts, top_k: Elements in a token, experts in a layer, and experts for each
 *     token.
 * @groups, top_groups: Groups of experts, and how many a token may use. Both are 1 if there is no
 *     such limit.
 */
static json_t *json_model(const struct moe_model *model, const char *path)
{
	json_t *object = json_with(json_object(), "file", json_text(path));

	object = json_with(object, "layers", json_count(model->layers));
	object = json_with(object, "moe_layers", json_count(model->moe_layers));
	if (model->layers_unknown)
		object = json_with(object, "moe_layers_given", json_true());
	object = json_with(object, "hidden_size", json_count(model->hidden));
	object = json_with(object, "experts", json_count(model->experts));
	object = json_with(object, "top_k", json_count(model->top_k));
	object = json_with(object, "groups", json_count(model->groups));
	return json_with(object, "top_groups", json_count(model->top_groups));
}

static json_t *json_routing(const struct moe *moe, const char *path)
{
	const struct router *router = &moe->router;
	json_t *object = json_with(json_object(), "kind", json_string(routing_names[router->kind]));

	if (router->file.covered_layers) {
		object = json_with(object, "file", json_text(path));
		object = json_with(object, "file_layers", json_count(router->file.covered_layers));
	}
	return json_with(object, "capped_layers", json_count(moe->capped_layers));
}

/*
 * Fields of moe_phase: A dispatch, a gather, or all all-reduces. Times are means, and counts are
 *     sums.
 * @time_ns, ideal_time_ns, slowdown: With translation, without, and their ratio.
 * @walks, bytes_sent: Walks, and the payload between different GPUs.
 * @pages_touched: The distinct pages that were translated.
 */
static json_t *json_phase(const struct shape_cost *cost)
{
	json_t *object = json_with(json_object(), "time_ns", json_ns(cost->time_ps));

	object = json_with(object, "ideal_time_ns", json_ns(cost->ideal_time_ps));
	object = json_with(object, "slowdown",
			   json_real(slowdown_of(cost->time_ps, cost->ideal_time_ps)));
	object = json_with(object, "walks", json_count(cost->walks));
	object = json_with(object, "bytes_sent", json_count(cost->bytes_sent));
	return json_with(object, "pages_touched", json_count(cost->pages));
}

static json_t *json_directions(const struct shape_cost *costs, size_t layer)
{
	json_t *object = json_object();

	for (int direction = 0; direction < MOE_DIRECTIONS; direction++)
		object = json_with(object, moe_direction_names[direction],
				   json_phase(&costs[layer * MOE_DIRECTIONS + direction]));
	return object;
}

/*
 * Fields of moe_layer: One layer with experts.
 * @layer: Its number in the model.
 * @expert_skew, gpu_skew: The load of the busiest expert, and of the busiest GPU, over the mean.
 * @{first,steady}.{dispatch,gather} -> moe_phase: In the cold step, and in all the others.
 */
static json_t *json_layer(const struct experiment *experiment, const struct moe *moe,
			  uint32_t layer)
{
	json_t *object = json_with(json_object(), "layer",
				   json_count(moe->model.layer_number[layer]));

	object = json_with(object, "expert_skew", json_real(moe->skews[layer].expert));
	object = json_with(object, "gpu_skew", json_real(moe->skews[layer].gpu));
	object = json_with(object, "first", json_directions(experiment->first_shapes, layer));
	if (!has_steady_state(experiment))
		return object;
	return json_with(object, "steady", json_directions(experiment->steady_shapes, layer));
}

static json_t *json_layers(const struct experiment *experiment, const struct moe *moe)
{
	json_t *layers = json_array();

	for (uint32_t layer = 0; layer < moe->layers; layer++)
		layers = json_with_item(layers, json_layer(experiment, moe, layer));
	return layers;
}

/* Of one token, in a step of @result, which sums @steps steps. */
struct token_cost {
	double time_ps; /* a GPU's tokens share the step's time */
	double translation_ps;
	double bytes_sent;
	double walks;
};

static struct token_cost token_cost(const struct moe *moe, const struct run_result *result,
				    uint32_t steps)
{
	double tokens = (double)moe->tokens * moe->gpus * steps;

	return (struct token_cost){
		.time_ps = (double)result->time_ps / moe->tokens,
		.translation_ps = ((double)result->time_ps - (double)result->ideal_time_ps) /
				  moe->tokens,
		.bytes_sent = (double)result->bytes_sent / tokens,
		.walks = (double)result->counters.outcomes[LINKMMU_WALK] / tokens,
	};
}

/*
 * Fields of moe_token: The mean cost of a token. These are costs in throughput, not latencies.
 * @time_ns, translation_ns: A step's time, and what translation adds to it, over --tokens.
 * @bytes_sent, walks: Those of all GPUs, over the tokens of all GPUs.
 */
static json_t *json_token_cost(struct token_cost cost)
{
	return json_pack("{s:f,s:f,s:f,s:f}", "time_ns", cost.time_ps / PS_PER_NS, "translation_ns",
			 cost.translation_ps / PS_PER_NS, "bytes_sent", cost.bytes_sent, "walks",
			 cost.walks);
}

static json_t *json_per_token(const struct experiment *experiment, const struct moe *moe)
{
	uint32_t steady_steps = experiment_iterations(&experiment->spec) - 1;
	json_t *object = json_with(json_object(), "first",
				   json_token_cost(token_cost(moe, &experiment->first, 1)));

	if (!steady_steps)
		return object;
	return json_with(object, "steady",
			 json_token_cost(token_cost(moe, &experiment->steady, steady_steps)));
}

static json_t *json_pages(const struct experiment *experiment, const struct moe *moe)
{
	uint64_t by_gpu[POD_MAX_GPUS] = {};
	uint64_t in_pod = footprint_count(&experiment->footprint, by_gpu);
	json_t *list = json_array();

	for (uint32_t gpu = 0; gpu < moe->gpus; gpu++)
		list = json_with_item(list, json_count(by_gpu[gpu]));
	return json_with(json_with(json_object(), "pod", json_count(in_pod)), "by_gpu", list);
}

struct shape_cost moe_allreduce_cost(const struct moe *moe, const struct shape_cost *costs)
{
	struct shape_cost all = {};

	costs += (size_t)MOE_DIRECTIONS * moe->layers;
	for (uint32_t group = 0; group < moe->gpus / moe->settings.tensor_parallel; group++) {
		all.time_ps = max_u64(all.time_ps, costs[group].time_ps);
		all.ideal_time_ps = max_u64(all.ideal_time_ps, costs[group].ideal_time_ps);
		all.walks += costs[group].walks;
		all.bytes_sent += costs[group].bytes_sent;
		all.pages += costs[group].pages;
	}
	return all;
}

static json_t *json_allreduces(const struct experiment *experiment, const struct moe *moe)
{
	struct shape_cost first = moe_allreduce_cost(moe, experiment->first_shapes);
	struct shape_cost steady = moe_allreduce_cost(moe, experiment->steady_shapes);
	json_t *object = json_with(json_object(), "count", json_count(moe->allreduces));

	object = json_with(object, "size", json_count(tensor_parallel_bytes(moe)));
	object = json_with(object, "first", json_phase(&first));
	if (!has_steady_state(experiment))
		return object;
	return json_with(object, "steady", json_phase(&steady));
}

json_t *json_with_moe_request(json_t *run, const struct experiment *experiment)
{
	const struct workload_request *request = &experiment->spec.request;
	const struct moe *moe = workload_as_moe(&experiment->workload);
	json_t *object;

	if (!moe)
		return run;
	object = json_with(json_object(), "model", json_model(&moe->model, request->model));
	object = json_with(object, "routing", json_routing(moe, request->routing));
	object = json_with(object, "tokens", json_count(moe->tokens));
	object = json_with(object, "steps", json_count(experiment->spec.iters));
	if (experiment->spec.replaces_compute)
		object = json_with(object, "compute_replaced", json_true());
	return json_with(run, "moe", object);
}

/*
 * Fields of moe: A mixture of experts. Every "steady" is absent if only one step ran.
 * @model -> moe_model: The model.
 * @routing.kind: "uniform", "zipf", "counts" or "tokens".
 * @routing.{file,file_layers}: The routing file, and how many layers it has.
 * @routing.capped_layers: Layers whose skew was more than top-k or the group limit allows.
 * @tokens, steps: Tokens on each GPU in a step, and the timed steps.
 * @compute_replaced: Present and true if --compute replaced the two compute times.
 * @pages_touched.{pod,by_gpu}: The distinct pages that were translated in all steps: the total, and
 *     a list.
 * @per_token.{first,steady} -> moe_token: In the cold step, and in all the others.
 * @allreduces.{count,size}: With moe.tensor_parallel, the all-reduces in a step and their size.
 * @allreduces.{first,steady} -> moe_phase: What they take together.
 * @layers -> moe_layer: A list of the layers that ran.
 */
json_t *json_with_moe(json_t *run, const struct experiment *experiment)
{
	const struct moe *moe = workload_as_moe(&experiment->workload);
	json_t *object;

	if (!moe)
		return run;
	run = json_with_moe_request(run, experiment);
	object = json_incref(json_object_get(run, "moe"));
	object = json_with(object, "pages_touched", json_pages(experiment, moe));
	object = json_with(object, "per_token", json_per_token(experiment, moe));
	if (moe->allreduces)
		object = json_with(object, "allreduces", json_allreduces(experiment, moe));
	object = json_with(object, "layers", json_layers(experiment, moe));
	return json_with(run, "moe", object);
}
