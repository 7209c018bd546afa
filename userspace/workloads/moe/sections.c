// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/sections.h"

#include "util/text.h"

/* Words in the names of sections. */
static const char *const *const language_words = NAMES("text", "language", "llm", "lm", "thinker");
static const char *const *const foreign_words =
	NAMES("vision", "visual", "vit", "image", "video", "audio", "speech", "talker", "encoder",
	      "projector", "mtp", "draft", "speculative", "quantization", "compression", "shared");
static const char *const *const expert_words = NAMES("moe", "ffn", "expert", "experts");

static bool is_section(const char *key, const json_t *value)
{
	return json_is_object(value) && !name_has_word(key, foreign_words);
}

/* Whether @section or one inside it has the field. */
static bool holds(json_t *section, const struct field *field)
{
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value)
		if (is_section(key, value) && holds(value, field))
			return true;
	return config_has(section, field->names);
}

static bool is_named_language(const char *key, json_t *section)
{
	return is_section(key, section) && name_has_word(key, language_words) &&
	       (holds(section, &layers_field) || holds(section, &experts_field));
}

/* Mistral, Meta and DBRX keep what concerns the experts in a section that is no model itself. */
static bool describes_experts(const char *key, json_t *section)
{
	if (text_is_one_of(key, NAMES("moe", "ffn_config")))
		return true;
	if (holds(section, &layers_field))
		return false;
	return name_has_word(key, expert_words) || (config_has(section, experts_field.names) &&
						    !config_has(section, hidden_field.names));
}

static bool is_wrapped_mixture(const char *key, json_t *section)
{
	return is_section(key, section) && holds(section, &experts_field) &&
	       !describes_experts(key, section);
}

/* As vision_language_config and text_encoder are, whose other word names a foreign part. */
static bool is_partly_named_language(const char *key, json_t *section)
{
	return name_has_word(key, language_words) && holds(section, &experts_field);
}

/* *@found is NULL if no section of @config passes the @test. */
static int find_section(json_t *config, bool (*test)(const char *key, json_t *section),
			json_t **found, struct error *error)
{
	const char *key, *found_key = NULL;
	json_t *value;

	*found = NULL;
	json_object_foreach(config, key, value) {
		if (!json_is_object(value) || !test(key, value))
			continue;
		if (*found && !json_equal(*found, value))
			return error_bad_input(
				error, "%.64s and %.64s may each be the language model; remove one",
				found_key, key);
		found_key = key;
		*found = value;
	}
	return 0;
}

static int unwrap(json_t **config, struct error *error)
{
	for (;;) {
		json_t *inner;

		if (find_section(*config, is_named_language, &inner, error))
			return -1;
		if (!inner && !config_has(*config, experts_field.names) &&
		    find_section(*config, is_wrapped_mixture, &inner, error))
			return -1;
		if (!inner && !config_has(*config, layers_field.names) &&
		    !config_has(*config, experts_field.names) &&
		    find_section(*config, is_partly_named_language, &inner, error))
			return -1;
		if (!inner)
			return 0;
		*config = inner;
	}
}

static int merge_section(json_t *config, json_t *section, struct error *error)
{
	/* Outside such a section, and beside a top-k of another name, top_k is the sampler's. */
	bool lacks_top_k = !config_has(section, top_k_field.names) &&
			   !config_has(config, top_k_field.names);
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value) {
		const char *name = lacks_top_k && text_same_word(key, "top_k") ? "moe_top_k" : key;
		json_t *outer = json_object_get(config, name);

		if (json_is_number(outer) && json_is_number(value) && !json_equal(outer, value))
			return error_bad_input(error,
					       "%.64s is %.15g, but %.15g outside the section", key,
					       json_number_value(value), json_number_value(outer));
		if ((!outer || json_is_null(outer)) && json_object_set(config, name, value))
			return error_no_memory(error);
	}
	return 0;
}

static int merge_sections(json_t *config, struct error *error)
{
	json_t *members = json_copy(config), *value;
	int result = members ? 0 : error_no_memory(error);
	const char *key;

	json_object_foreach(members, key, value)
		if (!result && is_section(key, value) && describes_experts(key, value) &&
		    merge_section(config, value, error))
			result = error_context(error, "%.64s", key);
	json_decref(members);
	return result;
}

static bool encloses(json_t *section, const json_t *model)
{
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value)
		if (encloses(value, model))
			return true;
	return section == model;
}

bool section_may_concern(const char *key, json_t *value, const json_t *model)
{
	return encloses(value, model) || (is_section(key, value) && !holds(value, &layers_field));
}

int sections_find_model(json_t *values, json_t **config, struct error *error)
{
	*config = json_array_get(values, 0);
	if (json_array_size(values) > 1 || !json_is_object(*config))
		return error_bad_input(error, "a model's config is one JSON object");
	return unwrap(config, error) ?: merge_sections(*config, error);
}
