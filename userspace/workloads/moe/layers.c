// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/layers.h"

#include <string.h>

#include "util/text.h"

static const struct field dense_field = {
	0,
	MODEL_MAX_LAYERS,
	{ "first_k_dense_replace", "n_dense_layers", "num_dense_layers", "moe_layer_num_skipped" },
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
	{ "decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_frequency" },
};

struct layers {
	json_t *config;
	struct error *error;
	uint32_t count;
	bool dense[MODEL_MAX_LAYERS]; /* a layer is if any key says so */
};

/* Gives each layer in @list the value @dense. */
static int mark_listed(struct layers *layers, const char *name, const json_t *list, bool dense)
{
	if (list && !json_is_array(list))
		return error_bad_input(layers->error, "%s is not a list of layers", name);
	for (size_t i = 0; i < json_array_size(list); i++) {
		uint64_t layer;

		if (document_whole(json_array_get(list, i), 0, layers->count - 1, &layer,
				   layers->error))
			return error_context(layers->error, "%s", name);
		layers->dense[layer] = dense;
	}
	return 0;
}

static int read_dense_list(struct layers *layers)
{
	json_t *list;

	return document_member(layers->config, "mlp_only_layers", &list, layers->error) ?:
		       mark_listed(layers, "mlp_only_layers", list, true);
}

static int read_mlp_types(struct layers *layers)
{
	json_t *types;

	if (document_member(layers->config, "mlp_layer_types", &types, layers->error))
		return -1;
	for (uint32_t layer = 0; types && layer < layers->count; layer++) {
		if (document_is_word(json_array_get(types, layer), "dense"))
			layers->dense[layer] = true;
		else if (!document_is_word(json_array_get(types, layer), "sparse"))
			return error_bad_input(
				layers->error,
				"mlp_layer_types: layer %u is neither dense nor sparse", layer);
	}
	return 0;
}

/* Nemotron-H calls some blocks "moe". In other models the list tells only of attention. */
static int read_block_types(struct layers *layers)
{
	bool names_moe = false;
	json_t *types;

	if (document_member(layers->config, "layers_block_type", &types, layers->error))
		return -1;
	for (size_t i = 0; i < json_array_size(types); i++)
		names_moe |= document_is_word(json_array_get(types, i), "moe");
	if (names_moe && json_array_size(types) < layers->count)
		return error_bad_input(layers->error, "layers_block_type has %zu of the %u layers",
				       json_array_size(types), layers->count);
	for (uint32_t layer = 0; names_moe && layer < layers->count; layer++)
		layers->dense[layer] |= !document_is_word(json_array_get(types, layer), "moe");
	return 0;
}

/* A 1 for each layer with experts, and a 0 for each without. */
static int read_flags(struct layers *layers, const json_t *flags)
{
	for (uint32_t layer = 0; layer < layers->count; layer++) {
		uint64_t flag;

		if (document_whole(json_array_get(flags, layer), 0, 1, &flag, layers->error))
			return error_context(layers->error, "moe_layer_freq: layer %u", layer);
		layers->dense[layer] |= !flag;
	}
	return 0;
}

static int read_pattern(struct layers *layers)
{
	uint32_t first = 0, frequency = 1, step = 1;
	struct error *error = layers->error;
	json_t *config = layers->config, *flags;

	if (document_member(config, "moe_layer_freq", &flags, error))
		return -1;
	if (json_is_array(flags) ? read_flags(layers, flags) :
				   config_read(config, &frequency_field, &frequency, error))
		return -1;
	if (config_read(config, &dense_field, &first, error) ||
	    config_read(config, &step_field, &step, error))
		return -1;
	for (uint32_t layer = 0; layer < layers->count; layer++)
		layers->dense[layer] |= layer < first || layer % frequency || (layer + 1) % step;
	return 0;
}

static bool is_unknown_pattern(const char *key)
{
	if (text_is_one_of(key, dense_field.names) || text_is_one_of(key, frequency_field.names) ||
	    text_is_one_of(key, step_field.names))
		return false;
	return strcasestr(key, "moe_layer") == key || strcasestr(key, "expert_layer") == key ||
	       text_same_word(key, "hybrid_override_pattern");
}

/* To pass over one of these would be to count dense layers as MoE layers. */
static int refuse_unknown_patterns(const struct layers *layers)
{
	const char *key;
	json_t *value;

	json_object_foreach(layers->config, key, value) {
		if (is_unknown_pattern(key) && !json_is_null(value) && !json_is_boolean(value))
			return error_bad_input(
				layers->error,
				"%.64s is not understood; in its place, list the layers with experts in moe_layers",
				key);
	}
	return 0;
}

static int find_dense(struct layers *layers)
{
	json_t *list;

	if (document_member(layers->config, "moe_layers", &list, layers->error))
		return -1;
	if (list) {
		memset(layers->dense, true, sizeof(layers->dense));
		return mark_listed(layers, "moe_layers", list, false);
	}
	if (refuse_unknown_patterns(layers) || read_dense_list(layers) || read_mlp_types(layers) ||
	    read_block_types(layers))
		return -1;
	return read_pattern(layers);
}

int layers_read(json_t *config, struct moe_model *model, struct error *error)
{
	struct layers layers = { .config = config, .error = error, .count = model->layers };

	if (find_dense(&layers))
		return -1;
	for (uint32_t layer = 0; layer < model->layers; layer++)
		if (!layers.dense[layer])
			model->layer_number[model->moe_layers++] = layer;
	if (!model->moe_layers)
		return error_bad_input(error,
				       "this is a dense model: none of its %u layers has experts",
				       model->layers);
	return 0;
}
