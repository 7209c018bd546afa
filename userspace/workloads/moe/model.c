// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/model.h"

#include <inttypes.h>
#include <string.h>

#include "util/macros.h"
#include "util/text.h"
#include "util/textfile.h"
#include "workloads/moe/document.h"

#define MAX_NAMES 6

/* A number, under the names that families of models give it. */
struct field {
	uint32_t least;
	uint32_t most;
	const char *names[MAX_NAMES];
};

static const struct field experts_field = {
	0,
	MODEL_MAX_EXPERTS,
	{ "n_routed_experts", "num_routed_experts", "num_local_experts", "num_experts",
	  "moe_num_experts" },
};

static const struct field top_k_field = {
	1,
	MODEL_MAX_TOP_K,
	{ "num_experts_per_tok", "n_activated_experts", "experts_per_token", "moe_topk",
	  "moe_top_k", "moe_k" },
};

static const struct field layers_field = {
	1,
	MODEL_MAX_LAYERS,
	{ "num_hidden_layers", "n_layers", "num_layers" },
};

static const struct field hidden_field = {
	1,
	MODEL_MAX_HIDDEN,
	{ "hidden_size", "dim", "d_model" },
};

static const struct field groups_field = {
	0,
	MODEL_MAX_EXPERTS,
	{ "n_group", "n_expert_groups", "num_expert_groups" },
};

static const struct field top_groups_field = {
	0,
	MODEL_MAX_EXPERTS,
	{ "topk_group", "n_limited_groups", "num_expert_groups_per_tok" },
};

static const struct field dense_field = {
	0,
	MODEL_MAX_LAYERS,
	{ "first_k_dense_replace", "n_dense_layers", "num_dense_layers" },
};

/* With 2, the first makes layers 0, 2, 4 ... MoE layers, and the second 1, 3, 5 ... */
static const struct field frequency_field = {
	1,
	MODEL_MAX_LAYERS,
	{ "moe_layer_freq", "route_every_n" },
};

static const struct field step_field = {
	1,
	MODEL_MAX_LAYERS,
	{ "decoder_sparse_step", "interleave_moe_layer_step" },
};

static const struct field zero_experts_field = { 0, MODEL_MAX_EXPERTS, { "zero_expert_num" } };

/* Where Mistral's params.json and DBRX keep what concerns the experts. */
static const char *const expert_sections[] = { "moe", "ffn_config" };

/* To pass over one of these would be to count dense layers as MoE layers. */
static const char *const unknown_patterns[] = {
	"expert_layer_period",	 "hybrid_override_pattern", "moe_layer_interval",
	"moe_layer_start_index", "moe_layers_enum",
};

/* Leaves *@number as it is if the config has none of the names. */
static int read_field(json_t *config, const struct field *field, uint32_t *number,
		      struct error *error)
{
	const char *found = NULL;

	for (size_t i = 0; i < MAX_NAMES && field->names[i]; i++) {
		json_t *member;
		uint64_t value;

		if (json_find(config, field->names[i], &member, error))
			return -1;
		if (!member)
			continue;
		if (json_whole(member, field->least, field->most, &value, error))
			return error_context(error, "%s", field->names[i]);
		if (found && value != *number)
			return error_bad_input(error, "%s is %u, but %s is %" PRIu64, found,
					       *number, field->names[i], value);
		found = field->names[i];
		*number = value;
	}
	return 0;
}

static int require_field(json_t *config, const struct field *field, uint32_t *number,
			 struct error *error)
{
	if (read_field(config, field, number, error))
		return -1;
	if (!*number)
		return error_bad_input(error, "the config has neither %s nor %s", field->names[0],
				       field->names[1]);
	return 0;
}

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
	const char *method = json_string_value(json_object_get(config, "topk_method"));
	uint32_t groups = 0, top = 0;

	if (read_field(config, &groups_field, &groups, error) ||
	    read_field(config, &top_groups_field, &top, error))
		return -1;
	model->groups = model->top_groups = 1;
	if (top > max_u64(groups, 1))
		return error_bad_input(error, "topk_group is %u, but n_group is %u", top, groups);
	/* DeepSeek-V2's greedy router takes no notice of the groups. */
	if (!top || top >= groups || (method && !strcmp(method, "greedy")))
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

/* Sets @listed for each layer in the list @name. Returns whether there is one, or -1. */
static int read_layer_list(json_t *config, const char *name, uint32_t layers, bool *listed,
			   struct error *error)
{
	json_t *list;

	if (json_find(config, name, &list, error))
		return -1;
	if (list && !json_is_array(list))
		return error_bad_input(error, "%s is not a list of layers", name);
	for (size_t i = 0; i < json_array_size(list); i++) {
		uint64_t layer;

		if (json_whole(json_array_get(list, i), 0, layers - 1, &layer, error))
			return error_context(error, "%s", name);
		listed[layer] = true;
	}
	return !!list;
}

static int read_layer_types(json_t *config, uint32_t layers, bool *dense, struct error *error)
{
	json_t *types;

	if (json_find(config, "mlp_layer_types", &types, error))
		return -1;
	for (uint32_t layer = 0; types && layer < layers; layer++) {
		const char *type = json_string_value(json_array_get(types, layer)) ?: "";

		if (text_same_word(type, "dense"))
			dense[layer] = true;
		else if (!text_same_word(type, "sparse"))
			return error_bad_input(
				error, "mlp_layer_types: layer %u is neither dense nor sparse",
				layer);
	}
	return 0;
}

static int refuse_unknown_patterns(json_t *config, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(unknown_patterns); i++) {
		json_t *member;

		if (json_find(config, unknown_patterns[i], &member, error))
			return -1;
		if (member)
			return error_bad_input(
				error,
				"%s is not understood; in its place, list the layers with experts in moe_layers",
				unknown_patterns[i]);
	}
	return 0;
}

static int find_moe_layers(json_t *config, struct moe_model *model, struct error *error)
{
	bool dense[MODEL_MAX_LAYERS] = {}, sparse[MODEL_MAX_LAYERS] = {};
	int has_list = read_layer_list(config, "moe_layers", model->layers, sparse, error);
	uint32_t first = 0, frequency = 1, step = 1;

	if (has_list < 0 || (!has_list && refuse_unknown_patterns(config, error)) ||
	    read_layer_list(config, "mlp_only_layers", model->layers, dense, error) < 0 ||
	    (!has_list && read_layer_types(config, model->layers, dense, error)) ||
	    read_field(config, &dense_field, &first, error) ||
	    (!has_list && read_field(config, &frequency_field, &frequency, error)) ||
	    read_field(config, &step_field, &step, error))
		return -1;

	for (uint32_t layer = 0; layer < model->layers; layer++)
		if (has_list ? sparse[layer] :
			       layer >= first && !dense[layer] && layer % frequency == 0 &&
				       (layer + 1) % step == 0)
			model->layer_number[model->moe_layers++] = layer;
	if (!model->moe_layers)
		return error_bad_input(error,
				       "this is a dense model: none of its %u layers has experts",
				       model->layers);
	return 0;
}

/* A token that chooses one of these sends nothing, and no config says how often it does. */
static int refuse_zero_experts(json_t *config, struct error *error)
{
	uint32_t count = 0;

	if (read_field(config, &zero_experts_field, &count, error))
		return -1;
	if (count)
		return error_bad_input(
			error,
			"zero_expert_num is not modelled; remove it, and make top-k the real experts that a token takes");
	return 0;
}

static int lift_expert_sections(json_t *config, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(expert_sections); i++) {
		json_t *section;

		if (json_find(config, expert_sections[i], &section, error))
			return -1;
		if (json_is_object(section) && json_object_update_missing(config, section))
			return error_no_memory(error);
	}
	return 0;
}

static int read_config(json_t *values, struct moe_model *model, struct error *error)
{
	json_t *config = json_array_get(values, 0), *text_config;

	if (json_array_size(values) > 1 || !json_is_object(config))
		return error_bad_input(error, "a model's config is one JSON object");
	if (json_find(config, "text_config", &text_config, error))
		return -1;
	if (json_is_object(text_config))
		config = text_config;

	if (lift_expert_sections(config, error) || refuse_zero_experts(config, error) ||
	    read_field(config, &experts_field, &model->experts, error) ||
	    require_field(config, &layers_field, &model->layers, error))
		return -1;
	if (model->experts < 2)
		return refuse_dense(config, error);
	if (require_field(config, &hidden_field, &model->hidden, error) ||
	    require_field(config, &top_k_field, &model->top_k, error))
		return -1;
	if (model->top_k > model->experts)
		return error_bad_input(error, "a token needs %u experts, but there are %u",
				       model->top_k, model->experts);
	return read_groups(config, model, error) ?: find_moe_layers(config, model, error);
}

int model_read(struct moe_model *model, const char *path, struct error *error)
{
	struct document document;
	json_t *values;
	int result;

	*model = (struct moe_model){};
	if (document_read(&document, path, MODEL_MAX_BYTES, error))
		return error_context(error, "%s", textfile_name(path));
	values = document_parse(&document, error);
	result = values ? read_config(values, model, error) : -1;
	json_decref(values);
	document_free(&document);
	return result ? error_context(error, "%s", textfile_name(path)) : 0;
}
