// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/config.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "util/text.h"

const struct field experts_field = {
	0,
	MODEL_MAX_EXPERTS,
	NAMES("n_routed_experts", "num_routed_experts", "num_local_experts", "num_experts",
	      "moe_num_experts", "num_moe_experts", "moe_num_primary_experts", "n_experts"),
};

const struct field top_k_field = {
	1,
	MODEL_MAX_TOP_K,
	NAMES("num_experts_per_tok", "n_activated_experts", "experts_per_token", "moe_top_k",
	      "moe_k", "num_experts_per_token", "top_k_experts", "moe_router_topk",
	      "moe_num_active_primary_experts", "num_selected_experts", "num_activated_experts"),
};

const struct field layers_field = {
	1,
	MODEL_MAX_LAYERS,
	NAMES("num_hidden_layers", "n_layers", "num_layers", "n_layer"),
};

const struct field hidden_field = {
	1,
	MODEL_MAX_HIDDEN,
	NAMES("hidden_size", "dim", "d_model", "n_embd"),
};

static const json_t *any_member(json_t *config, const char *const *names)
{
	const char *key;
	json_t *value;

	json_object_foreach(config, key, value)
		if (!json_is_null(value) && text_is_one_of(key, names))
			return value;
	return NULL;
}

bool config_has(json_t *config, const char *const *names)
{
	return any_member(config, names);
}

bool config_denies(json_t *config, const char *const *names)
{
	const json_t *value = any_member(config, names);

	return json_is_false(value);
}

static int read_number(const json_t *member, const struct field *field, uint64_t *number,
		       struct error *error)
{
	const json_t *first = json_array_get(member, 0) ?: member;

	if (document_whole(first, field->least, field->most, number, error))
		return -1;
	for (size_t i = 1; i < json_array_size(member); i++)
		if (!json_equal(first, json_array_get(member, i)))
			return error_bad_input(
				error,
				"items 0 and %zu differ, but all layers must be alike; give one number",
				i);
	return 0;
}

int config_read(json_t *config, const struct field *field, uint32_t *number, struct error *error)
{
	const char *found = NULL;

	for (const char *const *name = field->names; *name; name++) {
		json_t *member;
		uint64_t value;

		if (document_member(config, *name, &member, error))
			return -1;
		/* Hunyuan writes false for what it does not use. */
		if (!member || json_is_false(member))
			continue;
		if (read_number(member, field, &value, error))
			return error_context(error, "%s", *name);
		if (found && value != *number)
			return error_bad_input(error, "%s is %u, but %s is %" PRIu64, found,
					       *number, *name, value);
		found = *name;
		*number = value;
	}
	return 0;
}

int config_require(json_t *config, const struct field *field, uint32_t *number, struct error *error)
{
	if (config_read(config, field, number, error))
		return -1;
	if (!*number)
		return error_bad_input(error, "the config has neither %s nor %s", field->names[0],
				       field->names[1]);
	return 0;
}

static size_t word_length(const unsigned char *text)
{
	size_t length = 0;

	while (isupper(text[length]))
		length++;
	while (islower(text[length]))
		length++;
	return length;
}

bool name_has_word(const char *name, const char *const *words)
{
	for (size_t length; *name; name += length ?: 1) {
		/* The one word that has a capital after its start. */
		length = strncmp(name, "MoE", 3) ? word_length((const unsigned char *)name) : 3;
		for (const char *const *word = words; length && *word; word++)
			if (!strncasecmp(name, *word, length) && !(*word)[length])
				return true;
	}
	return false;
}
