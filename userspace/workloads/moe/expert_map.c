// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/expert_map.h"

#include "util/text.h"
#include "workloads/moe/model.h"

#define EMPTY_SLOT (-1)

/* SGLang's and vLLM's, DeepSeek's, TensorRT-LLM's and vLLM Ascend's. */
static const char *const map_names[] = { "physical_to_logical_map",
					 "logical_to_physical_map",
					 "logical_to_all_physical_map",
					 "phy2log",
					 "log2phy",
					 "initial_global_assignments",
					 "layer_list",
					 NULL };

struct survey {
	uint32_t experts;
	size_t full_layers; /* that name every expert, some maybe twice, and nothing else */
	size_t other_layers; /* but for those that are all zeros or empty, as dense ones are */
};

struct slots {
	bool has[MODEL_MAX_EXPERTS];
	uint32_t distinct;
	bool has_other;
};

static void note_slots(struct slots *slots, const json_t *value, uint32_t experts)
{
	double number = json_number_value(value);

	for (size_t i = 0; i < json_array_size(value); i++)
		note_slots(slots, json_array_get(value, i), experts);
	if (json_is_array(value) || number == EMPTY_SLOT)
		return;
	if (!json_is_number(value) || number < 0 || number >= experts) {
		slots->has_other = true;
		return;
	}
	slots->distinct += !slots->has[(uint32_t)number];
	slots->has[(uint32_t)number] = true;
}

static void survey_layer(struct survey *survey, const json_t *layer)
{
	struct slots slots = {};

	note_slots(&slots, layer, survey->experts);
	if (!slots.has_other && slots.distinct == survey->experts)
		survey->full_layers++;
	else if (slots.has_other || slots.distinct > slots.has[0])
		survey->other_layers++;
}

static void survey_layers(struct survey *survey, const json_t *layers)
{
	for (size_t i = 0; i < json_array_size(layers) && !survey->other_layers; i++)
		survey_layer(survey, json_array_get(layers, i));
}

static int judge(const struct survey *survey, struct error *error)
{
	if (!survey->full_layers || survey->other_layers)
		return 0;
	return error_bad_input(
		error,
		"every row is a permutation of the %u experts, or one with copies, so this is a placement of experts, not their load; if they are counts, write {\"logical_count\": [[...], ...]}",
		survey->experts);
}

int expert_map_refuse_rows(json_t *list, uint32_t experts, struct error *error)
{
	struct survey survey = { .experts = experts };

	if (!json_is_array(json_array_get(json_array_get(list, 0), 0)))
		survey_layers(&survey, list);
	else
		for (size_t i = 0; i < json_array_size(list); i++)
			survey_layers(&survey, json_array_get(list, i));
	return judge(&survey, error);
}

int expert_map_refuse_by_gpu(json_t *list, uint32_t experts, struct error *error)
{
	struct survey survey = { .experts = experts };

	survey_layers(&survey, list);
	return judge(&survey, error);
}

int expert_map_refuse_object(json_t *object, uint32_t experts, struct error *error)
{
	struct survey survey = { .experts = experts };
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		if (text_is_one_of(key, map_names))
			return error_bad_input(
				error,
				"%.64s is a placement of experts, not their load; give a file with logical_count",
				key);
		/* A layer's tokens also name every expert. */
		if (json_is_array(json_array_get(value, 0)))
			survey.other_layers++;
		else if (json_is_array(value))
			survey_layer(&survey, value);
	}
	return judge(&survey, error);
}
