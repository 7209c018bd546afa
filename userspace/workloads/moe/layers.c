// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/layers.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "util/macros.h"
#include "util/text.h"
#include "workloads/moe/sections.h"

struct layers {
	json_t *root;
	json_t *config;
	struct error *error;
	uint32_t count;
	bool *dense; /* a layer is if any key says so */
	bool is_listed; /* a key has told of every layer, so that no unknown one can add to it */
};

static const char *const *const moe_kinds = NAMES("moe", "hash_moe");

static int read_number(struct layers *layers, const json_t *value, uint32_t least, uint64_t *number)
{
	return document_whole(value, least, MODEL_MAX_LAYERS, number, layers->error);
}

/* Makes dense all but the layers whose number leaves @rest when divided by @period. */
static void keep_every(struct layers *layers, uint32_t period, uint32_t rest)
{
	for (uint32_t layer = 0; layer < layers->count; layer++)
		layers->dense[layer] |= layer % period != rest;
}

static int read_first(struct layers *layers, const json_t *value)
{
	uint64_t first;

	if (read_number(layers, value, 0, &first))
		return -1;
	memset(layers->dense, true, first);
	return 0;
}

/* ERNIE-VL has a start and an end for text, and then those for images. */
static int read_start(struct layers *layers, const json_t *value)
{
	return read_first(layers, json_array_get(value, 0) ?: value);
}

static int read_end(struct layers *layers, const json_t *value)
{
	uint64_t last;

	value = json_array_get(value, 0) ?: value;
	if (json_number_value(value) == -1)
		return 0;
	if (read_number(layers, value, 0, &last))
		return -1;
	for (uint32_t layer = last + 1; layer < layers->count; layer++)
		layers->dense[layer] = true;
	return 0;
}

/* Layers n - 1, 2n - 1 ... */
static int read_step(struct layers *layers, const json_t *value)
{
	uint64_t step;

	if (read_number(layers, value, 1, &step))
		return -1;
	keep_every(layers, step, step - 1);
	return 0;
}

static int read_period(struct layers *layers, const json_t *value)
{
	uint64_t period, offset = 0;
	json_t *member;

	if (read_number(layers, value, 1, &period) ||
	    document_member(layers->config, "expert_layer_offset", &member, layers->error))
		return -1;
	if ((member || period > 1) && document_whole(member, 0, period - 1, &offset, layers->error))
		return error_context(layers->error, "its expert_layer_offset");
	keep_every(layers, period, offset);
	return 0;
}

static int check_offset(struct layers *layers, const json_t *value)
{
	if (!config_has(layers->config, NAMES("expert_layer_period")))
		return error_bad_input(layers->error, "there is no expert_layer_period");
	return 0;
}

/* A longer list goes on with the layers that predict further tokens. */
static int start_list(struct layers *layers, const json_t *list)
{
	if (!json_is_array(list))
		return error_bad_input(layers->error, "not a list");
	if (json_array_size(list) < layers->count)
		return error_bad_input(layers->error, "it has %zu of the %u layers",
				       json_array_size(list), layers->count);
	layers->is_listed = true;
	return 0;
}

static int read_flags(struct layers *layers, const json_t *flags)
{
	if (start_list(layers, flags))
		return -1;
	for (uint32_t layer = 0; layer < layers->count; layer++) {
		const json_t *item = json_array_get(flags, layer);
		uint64_t flag = json_is_true(item);

		if (!json_is_boolean(item) && document_whole(item, 0, 1, &flag, layers->error))
			return error_context(layers->error, "layer %u", layer);
		layers->dense[layer] |= !flag;
	}
	return 0;
}

/* Layers 0, n, 2n ..., or flags. */
static int read_frequency(struct layers *layers, const json_t *value)
{
	uint64_t frequency;

	if (json_is_array(value))
		return read_flags(layers, value);
	if (read_number(layers, value, 1, &frequency))
		return -1;
	keep_every(layers, frequency, 0);
	return 0;
}

static const char *kind_of(const json_t *kinds, size_t layer)
{
	return json_string_value(json_array_get(kinds, layer)) ?: "";
}

static int read_mlp_kinds(struct layers *layers, const json_t *kinds)
{
	if (start_list(layers, kinds))
		return -1;
	for (uint32_t layer = 0; layer < layers->count; layer++) {
		const char *kind = kind_of(kinds, layer);

		if (text_same_word(kind, "dense"))
			layers->dense[layer] = true;
		else if (!text_same_word(kind, "sparse") && !text_is_one_of(kind, moe_kinds))
			return error_bad_input(layers->error,
					       "layer %u is not dense, sparse, moe or hash_moe",
					       layer);
	}
	return 0;
}

/* Nemotron-H calls some blocks "moe". In other models the list tells only of attention. */
static int read_block_kinds(struct layers *layers, const json_t *kinds)
{
	bool names_moe = false;

	if (!json_is_array(kinds))
		return error_bad_input(layers->error, "not a list");
	for (size_t i = 0; i < json_array_size(kinds); i++)
		names_moe |= text_is_one_of(kind_of(kinds, i), moe_kinds);
	for (size_t i = 0; i < json_array_size(kinds); i++) {
		const char *kind = kind_of(kinds, i);

		if (text_is_one_of(kind, moe_kinds))
			continue;
		if (name_has_word(kind, NAMES("moe", "expert", "experts")) ||
		    (!names_moe && text_is_one_of(kind, NAMES("dense", "mlp", "ffn"))))
			return error_bad_input(layers->error, "layer %zu is '%.64s'", i, kind);
	}
	if (names_moe && start_list(layers, kinds))
		return -1;
	for (uint32_t layer = 0; names_moe && layer < layers->count; layer++)
		layers->dense[layer] |= !text_is_one_of(kind_of(kinds, layer), moe_kinds);
	return 0;
}

/* A letter for each block: experts, Mamba, attention or a dense MLP. */
static int read_letters(struct layers *layers, const json_t *value)
{
	const char *letters = json_string_value(value) ?: "";

	if (strlen(letters) != layers->count || letters[strspn(letters, "EeMm*-")])
		return error_bad_input(layers->error, "it is not %u of the letters E, M, * and -",
				       layers->count);
	for (uint32_t layer = 0; layer < layers->count; layer++)
		layers->dense[layer] |= toupper(letters[layer]) != 'E';
	layers->is_listed = true;
	return 0;
}

/* Megatron's has the same letters. MiMo's is a list, and tells of attention. */
static int read_hybrid(struct layers *layers, const json_t *value)
{
	return json_is_array(value) && !json_is_string(json_array_get(value, 0)) ?
		       0 :
		       read_letters(layers, value);
}

static int parse_numbers(struct layers *layers, const char *text, bool *named)
{
	static const char separators[] = ", []()";

	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);
		unsigned long layer = strtoul(text, NULL, 10);

		if (strspn(text, DIGITS) != length || layer >= layers->count)
			return error_bad_input(layers->error, "'%.*s' is not a layer from 0 to %u",
					       (int)min_u64(length, 64), text, layers->count - 1);
		named[layer] = true;
		text += length;
	}
	return 0;
}

/* Sets @named for each layer in a list, or in a string such as "3,4,5". */
static int read_numbers(struct layers *layers, const json_t *list, bool *named)
{
	if (json_is_string(list))
		return parse_numbers(layers, json_string_value(list), named);
	if (!json_is_array(list))
		return error_bad_input(layers->error, "not a list of layers");
	for (size_t i = 0; i < json_array_size(list); i++) {
		uint64_t layer;

		if (document_whole(json_array_get(list, i), 0, layers->count - 1, &layer,
				   layers->error))
			return -1;
		named[layer] = true;
	}
	return 0;
}

static int read_dense_numbers(struct layers *layers, const json_t *list)
{
	return read_numbers(layers, list, layers->dense);
}

static int read_moe_numbers(struct layers *layers, const json_t *list)
{
	bool named[MODEL_MAX_LAYERS] = {};

	if (read_numbers(layers, list, named))
		return -1;
	for (uint32_t layer = 0; layer < layers->count; layer++)
		layers->dense[layer] |= !named[layer];
	layers->is_listed = true;
	return 0;
}

static const struct rule {
	const char *key;
	int (*read)(struct layers *layers, const json_t *value);
} rules[] = {
	{ "first_k_dense_replace", read_first }, /* DeepSeek, Kimi, GLM, Ling, Mistral */
	{ "n_dense_layers", read_first }, /* DeepSeek's own */
	{ "num_dense_layers", read_first }, /* AFMoE, LFM2 */
	{ "moe_layer_num_skipped", read_first }, /* Hunyuan */
	{ "dense_mlp_idx", read_first }, /* Inkling */
	{ "moe_layer_start_index", read_start }, /* ERNIE */
	{ "moe_layer_end_index", read_end },
	{ "moe_layer_interval", read_step },
	{ "decoder_sparse_step", read_step }, /* Qwen */
	{ "interleave_moe_layer_step", read_step }, /* Llama 4 */
	{ "moe_layer_frequency", read_step }, /* Arctic */
	{ "moe_layer_freq", read_frequency }, /* DeepSeek, MiMo, MiniMax, Megatron */
	{ "route_every_n", read_frequency }, /* Mistral */
	{ "expert_layer_period", read_period }, /* Jamba */
	{ "expert_layer_offset", check_offset },
	{ "mlp_only_layers", read_dense_numbers }, /* Qwen */
	{ "moe_layers_enum", read_moe_numbers }, /* Step */
	{ "moe_layer_list", read_moe_numbers },
	{ "is_moe_layer", read_flags }, /* EXAONE */
	{ "mlp_layer_types", read_mlp_kinds }, /* transformers 5 */
	{ "layers_block_type", read_block_kinds }, /* Nemotron-H */
	{ "hybrid_override_pattern", read_letters },
	{ "layer_types", read_block_kinds },
	{ "hybrid_layer_pattern", read_hybrid },
};

/* A config that describes each layer need not count them. */
static int count_layers(struct layers *layers)
{
	static const char *const lists[] = { "layers_block_type", "hybrid_override_pattern",
					     "mlp_layer_types", "is_moe_layer", "layer_types" };
	size_t count = layers->count;

	for (size_t i = 0; !count && i < ARRAY_SIZE(lists); i++) {
		json_t *value;

		if (document_member(layers->config, lists[i], &value, layers->error))
			return -1;
		count = json_array_size(value) ?: json_string_length(value);
	}
	if (!count)
		return error_bad_input(layers->error, "the config has neither %s nor %s",
				       layers_field.names[0], layers_field.names[1]);
	if (count > MODEL_MAX_LAYERS)
		return error_bad_input(layers->error, "%zu layers are over the limit of %u", count,
				       MODEL_MAX_LAYERS);
	layers->count = count;
	return 0;
}

static int apply(struct layers *layers, const struct rule *rule)
{
	json_t *value;

	if (document_member(layers->config, rule->key, &value, layers->error))
		return -1;
	if (value && rule->read(layers, value))
		return error_context(layers->error, "%s is not understood", rule->key);
	return 0;
}

static bool has_rule(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (text_same_word(key, rules[i].key))
			return true;
	return false;
}

static bool is_known(const char *key)
{
	return has_rule(key) || text_is_one_of(key, layers_field.names) ||
	       text_is_one_of(key, experts_field.names) || text_is_one_of(key, top_k_field.names);
}

/* A section's name adds to the words of its keys: in "moe", "interval" is about experts. */
static int refuse_unknown_keys(json_t *section, const char *section_name, struct error *error)
{
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value) {
		char name[256];

		snprintf(name, sizeof(name), "%s %s", section_name, key);
		if (key_may_choose_layers(name, value) && !is_known(key))
			return error_bad_input(
				error,
				"%.64s is not understood, and may say which layers have experts",
				key);
		if (json_is_object(value) && name_has_word(key, NAMES("moe", "experts")) &&
		    refuse_unknown_keys(value, key, error))
			return error_context(error, "%.64s", key);
	}
	return 0;
}

/*
 * A key around the model, or in a section of no known meaning, may or may not be meant for it.
 * Those places speak of other layers too, so only a key that is plainly about experts counts.
 */
static int refuse_stray_keys(struct layers *layers, json_t *section, const char *section_name)
{
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value) {
		char name[256];

		snprintf(name, sizeof(name), "%s %s", section_name, key);
		if (section_may_concern(key, value, layers->config)) {
			if (refuse_stray_keys(layers, value, key))
				return error_context(layers->error, "%.64s", key);
		} else if ((has_rule(key) ||
			    name_has_word(key, NAMES("moe", "expert", "experts", "dense"))) &&
			   key_may_choose_layers(name, value) &&
			   !json_equal(value, json_object_get(layers->config, key))) {
			return error_bad_input(
				layers->error,
				"%.64s may say which layers have experts, but is not among the language model's own keys",
				key);
		}
	}
	return 0;
}

static int find_dense(struct layers *layers)
{
	static const struct rule overriding = { "moe_layers", read_moe_numbers }; /* Llama 4 */

	if (count_layers(layers) || apply(layers, &overriding))
		return -1;
	if (layers->is_listed)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (apply(layers, &rules[i]))
			return -1;
	if (layers->is_listed)
		return 0;
	return refuse_unknown_keys(layers->config, "", layers->error) ?:
		       refuse_stray_keys(layers, layers->root, "");
}

int layers_read(json_t *root, json_t *config, uint32_t *count, bool dense[MODEL_MAX_LAYERS],
		struct error *error)
{
	struct layers layers = { root, config, error, *count, .dense = dense };
	int result = find_dense(&layers);

	*count = layers.count;
	return result;
}
