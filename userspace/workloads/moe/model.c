// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/model.h"

#include "util/macros.h"
#include "util/input.h"
#include "workloads/moe/layers.h"
#include "workloads/moe/sections.h"

/* Some models narrow a token before they send it to its experts. */
static const struct field latent_field = {
	0,
	MODEL_MAX_HIDDEN,
	NAMES("moe_latent_size", "routed_expert_hidden_size", "latent_moe_hidden_size"),
};

static const struct field groups_field = {
	0,
	MODEL_MAX_EXPERTS,
	NAMES("n_group", "n_expert_groups", "num_expert_groups", "num_expert_group",
	      "moe_router_num_groups"),
};

static const struct field top_groups_field = {
	0,
	MODEL_MAX_EXPERTS,
	NAMES("topk_group", "n_limited_groups", "num_limited_groups", "num_expert_groups_per_tok",
	      "moe_router_group_topk"),
};

static const struct field zero_experts_field = { 0, MODEL_MAX_EXPERTS, NAMES("zero_expert_num") };

static int refuse_dense(json_t *config, struct error *error)
{
	const char *type = json_string_value(json_object_get(config, "model_type"));

	return error_bad_input(
		error,
		"%.64s is a dense model, not a mixture of experts: no n_routed_experts, num_local_experts or num_experts gives it two or more",
		type ?: "this");
}

static int read_groups(json_t *config, struct moe_model *model, struct error *error)
{
	uint32_t groups = 0, top = 0;
	json_t *method;

	if (document_member(config, "topk_method", &method, error) ||
	    config_read(config, &groups_field, &groups, error) ||
	    config_read(config, &top_groups_field, &top, error))
		return -1;
	model->groups = model->top_groups = 1;
	if (top > max_u64(groups, 1))
		return error_bad_input(error, "topk_group is %u, but n_group is %u", top, groups);
	/* DeepSeek-V2's greedy router takes no notice of the groups. */
	if (!top || top >= groups || document_is_word(method, "greedy") ||
	    config_denies(config, NAMES("group_limited_greedy", "use_grouped_topk")))
		return 0;

	if (model->experts % groups)
		return error_bad_input(error, "%u experts do not make %u equal groups",
				       model->experts, groups);
	model->groups = groups;
	model->top_groups = top;
	if (model->top_k > top * model_group_size(model))
		return error_bad_input(error, "a token needs %u experts, but its %u groups hold %u",
				       model->top_k, top, top * model_group_size(model));
	return 0;
}

/* A token that chooses one of these sends nothing, and no config says how often it does. */
static int refuse_zero_experts(json_t *config, struct error *error)
{
	uint32_t count = 0;

	if (config_read(config, &zero_experts_field, &count, error))
		return -1;
	if (count)
		return error_bad_input(
			error,
			"zero_expert_num is not modelled; remove it, and make top-k the real experts that a token takes");
	return 0;
}

static int read_layers(json_t *root, json_t *config, struct moe_model *model, struct error *error)
{
	bool dense[MODEL_MAX_LAYERS] = {};
	struct error cause;

	model->layers_unknown = layers_read(root, config, &model->layers, dense, &cause);
	if (model->layers_unknown)
		return error_bad_input(error,
				       "%s; give the number of MoE layers with --set moe.layers=N",
				       cause.message);
	for (uint32_t layer = 0; layer < model->layers; layer++)
		if (!dense[layer])
			model->layer_number[model->moe_layers++] = layer;
	if (!model->moe_layers)
		return error_bad_input(error,
				       "this is a dense model: none of its %u layers has experts",
				       model->layers);
	return 0;
}

static int read_config(json_t *values, struct moe_model *model, struct error *error)
{
	uint32_t latent = 0;
	json_t *config;

	if (sections_find_model(values, &config, error) || refuse_zero_experts(config, error) ||
	    config_read(config, &experts_field, &model->experts, error) ||
	    config_read(config, &layers_field, &model->layers, error))
		return -1;
	if (model->experts < 2)
		return refuse_dense(config, error);
	if (config_denies(config, NAMES("enable_moe_block", "use_moe", "is_moe")))
		return error_bad_input(
			error,
			"this is a dense model: enable_moe_block, use_moe or is_moe is false");
	if (config_require(config, &hidden_field, &model->hidden, error) ||
	    config_require(config, &top_k_field, &model->top_k, error) ||
	    config_read(config, &latent_field, &latent, error))
		return -1;
	model->hidden = latent ?: model->hidden;
	if (model->top_k > model->experts)
		return error_bad_input(error, "a token needs %u experts, but there are %u",
				       model->top_k, model->experts);
	return read_groups(config, model, error) ?:
		       read_layers(json_array_get(values, 0), config, model, error);
}

int model_read(struct moe_model *model, const char *path, struct error *error)
{
	struct document document;
	json_t *values;
	int result;

	*model = (struct moe_model){};
	if (document_read(&document, path, MODEL_MAX_BYTES, error))
		return error_context(error, "%s", input_name(path));
	values = document_parse(&document, error);
	result = values ? read_config(values, model, error) : -1;
	json_decref(values);
	document_free(&document);
	return result ? error_context(error, "%s", input_name(path)) : 0;
}

int model_assume_layers(struct moe_model *model, uint32_t count, struct error *error)
{
	model->layers = model->layers ?: count;
	if (count > model->layers)
		return error_bad_input(error, "moe.layers is %u, but the model has only %u layers",
				       count, model->layers);
	for (; model->moe_layers < count; model->moe_layers++)
		model->layer_number[model->moe_layers] = model->moe_layers;
	return 0;
}
