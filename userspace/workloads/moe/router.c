// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/router.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/input.h"
#include "workloads/moe/routing_readers.h"

const char *const routing_names[ROUTING_KINDS] = {
	[ROUTING_UNIFORM] = "uniform",
	[ROUTING_ZIPF] = "zipf",
	[ROUTING_COUNTS] = "counts",
	[ROUTING_TOKENS] = "tokens",
};

static int read_file(struct routing_file *file, const struct moe_model *model, const char *path,
		     struct error *error)
{
	struct document document;
	int result;

	file->model = model;
	if (document_read(&document, path, ROUTING_MAX_BYTES, error))
		return error_context(error, "%s", input_name(path));
	result = document_is_json(&document) ? routing_read_json(file, &document, error) :
					       routing_read_csv(file, &document, error);
	document_free(&document);
	if (result || routing_match_layers(file, error))
		return error_context(error, "%s", input_name(path));
	return 0;
}

int router_init(struct router *router, const char *routing, struct error *error)
{
	for (router->kind = 0; router->kind <= ROUTING_ZIPF; router->kind++)
		if (!routing || !strcasecmp(routing, routing_names[router->kind]))
			return 0;
	if (!strpbrk(routing, "./-") && access(routing, F_OK))
		return error_bad_input(error, "--routing: '%.64s' is not uniform, zipf or a file",
				       routing);
	if (read_file(&router->file, router->model, routing, error))
		return -1;
	router->kind = router->file.has_tokens ? ROUTING_TOKENS : ROUTING_COUNTS;
	return 0;
}

void router_free(struct router *router)
{
	routing_file_free(&router->file);
}

void router_start_layer(struct router *router, uint32_t layer)
{
	uint64_t weights[MODEL_MAX_EXPERTS];

	router->layer_rng = rng_seed((struct rng){ router->seed }, layer);
	router->recorded = &router->file.layers[router->file.stand_in[layer]];
	if (router->kind == ROUTING_COUNTS)
		popularity_init(&router->popularity, router->model, router->recorded->counts);
	if (router->kind == ROUTING_ZIPF) {
		zipf_weights(weights, router->model->experts, router->zipf_thousandths,
			     router->layer_rng);
		popularity_init(&router->popularity, router->model, weights);
	}
}

/* The orders decide which experts are chosen together, so each batch has its own. */
void router_start_batch(struct router *router, uint64_t batch, uint32_t tokens)
{
	uint32_t size = model_group_size(router->model);

	router->next_token = batch * tokens;
	router->rng = rng_seed(router->layer_rng, batch);
	router->groups_taken = 0;
	rng_shuffle(&router->rng, router->group_order, 0, router->model->groups);
	for (uint32_t group = 0, first = 0; group < router->model->groups; group++, first += size) {
		rng_shuffle(&router->rng, &router->expert_order[first], first, size);
		router->experts_taken[group] = 0;
	}
}

/* Groups take turns, as do the experts in each, so that all get the same. */
static void take_in_turn(struct router *router, uint16_t *experts)
{
	const struct moe_model *model = router->model;
	uint32_t size = model_group_size(model), left = model->top_k;

	for (uint32_t groups_left = model->top_groups; left; groups_left--) {
		uint32_t group = router->group_order[router->groups_taken++ % model->groups];

		for (uint32_t share = (left + groups_left - 1) / groups_left; share; share--)
			experts[--left] =
				router->expert_order[group * size +
						     router->experts_taken[group]++ % size];
	}
}

/*
 * Systematic sampling. The candidates lie end to end, each as long as its chance, and those
 * under the teeth of a randomly shifted comb are taken. Each is thus taken with exactly its
 * chance, whereas drawing one after another would favour the rare ones.
 */
struct comb {
	int64_t to_next_tooth;
	uint64_t pitch;
	uint32_t teeth;
	uint32_t candidates;
};

static struct comb comb_over(uint32_t candidates, uint64_t length, uint32_t teeth, struct rng *rng)
{
	uint64_t pitch = length / teeth;

	return (struct comb){ (int64_t)rng_below(rng, pitch), pitch, teeth, candidates };
}

/* A second tooth on one candidate takes the next, and the last candidates take any left over. */
static bool comb_takes(struct comb *comb, uint64_t chance)
{
	bool is_needed = comb->candidates-- == comb->teeth;

	comb->to_next_tooth -= (int64_t)chance;
	if (comb->to_next_tooth >= 0 && !is_needed)
		return false;
	comb->to_next_tooth += (int64_t)comb->pitch;
	comb->teeth--;
	return true;
}

static void draw(struct router *router, uint16_t *experts)
{
	const struct moe_model *model = router->model;
	const struct popularity *popularity = &router->popularity;
	uint32_t size = model_group_size(model), taken = 0;
	struct comb comb = comb_over(model->groups, model->top_groups * CERTAIN, model->top_groups,
				     &router->rng);
	uint16_t groups[MODEL_MAX_EXPERTS];
	uint64_t length = 0;

	for (const uint16_t *group = router->group_order; comb.teeth; group++) {
		if (comb_takes(&comb, popularity->group[*group])) {
			groups[taken++] = *group;
			length += popularity->experts_in_group[*group];
		}
	}

	comb = comb_over(taken * size, length, model->top_k, &router->rng);
	for (uint32_t i = 0; i < taken; i++) {
		const uint16_t *order = &router->expert_order[(size_t)groups[i] * size];

		for (uint32_t place = 0; place < size && comb.teeth; place++)
			if (comb_takes(&comb, popularity->expert[order[place]]))
				*experts++ = order[place];
	}
}

static void follow_record(struct router *router, uint16_t *experts)
{
	size_t top_k = router->model->top_k, tokens = router->recorded->choices.count / top_k;

	memcpy(experts, &router->recorded->choices.items[router->next_token++ % tokens * top_k],
	       top_k * sizeof(*experts));
}

void router_choose(struct router *router, uint16_t *experts)
{
	if (router->kind == ROUTING_UNIFORM)
		take_in_turn(router, experts);
	else if (router->kind == ROUTING_TOKENS)
		follow_record(router, experts);
	else
		draw(router, experts);
}
