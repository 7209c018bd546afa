// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Holds what the readers find against the model, and gives every MoE layer a recorded one. */
#include "workloads/moe/routing_file.h"

#include <inttypes.h>

int routing_check_layer(const struct routing_file *file, uint64_t layer, struct error *error)
{
	if (layer >= file->model->layers)
		return error_bad_input(error,
				       "there is a layer %" PRIu64
				       ", but the model has %u layers, numbered from 0",
				       layer, file->model->layers);
	return 0;
}

int routing_check_expert(const struct routing_file *file, uint64_t expert, struct error *error)
{
	if (expert >= file->model->experts)
		return error_bad_input(error,
				       "there is an expert %" PRIu64
				       ", but the model has %u experts, numbered from 0",
				       expert, file->model->experts);
	return 0;
}

/* A few experts may go unused, but not the last quarter of them in every layer. */
int routing_check_highest(const struct routing_file *file, uint32_t highest, struct error *error)
{
	if (4 * (highest + 1) <= 3 * file->model->experts)
		return error_bad_input(
			error,
			"the file seems to be of a model with %u experts, but this one has %u; if it is not, name expert %u somewhere in it",
			highest + 1, file->model->experts, file->model->experts - 1);
	return 0;
}

int routing_add_count(struct routing_file *file, uint32_t layer, uint32_t expert, uint64_t count,
		      struct error *error)
{
	struct recorded_layer *recorded = &file->layers[layer];

	if (!count)
		return 0;
	if (!recorded->counts)
		recorded->counts = calloc(file->model->experts, sizeof(*recorded->counts));
	if (!recorded->counts)
		return error_no_memory(error);
	if (count > DOCUMENT_MAX_WHOLE - recorded->counts[expert])
		return error_bad_input(error, "expert %u's count is above the limit of 2^53",
				       expert);
	recorded->counts[expert] += count;
	return 0;
}

static int check_token(const struct moe_model *model, const uint16_t *experts, struct error *error)
{
	uint32_t size = model_group_size(model), groups = 0;

	for (uint32_t i = 0; i < model->top_k; i++) {
		bool new_group = true;

		for (uint32_t earlier = 0; earlier < i; earlier++) {
			if (experts[earlier] == experts[i])
				return error_bad_input(error, "expert %u is chosen twice",
						       experts[i]);
			new_group &= experts[earlier] / size != experts[i] / size;
		}
		groups += new_group;
	}
	if (groups > model->top_groups)
		return error_bad_input(error,
				       "its experts are in %u groups, but the model allows %u",
				       groups, model->top_groups);
	return 0;
}

int routing_add_token(struct routing_file *file, uint32_t layer, const uint16_t *experts,
		      struct error *error)
{
	if (check_token(file->model, experts, error))
		return -1;
	for (uint32_t i = 0; i < file->model->top_k; i++)
		if (!array_append(&file->layers[layer].choices, experts[i]))
			return error_no_memory(error);
	file->has_tokens = true;
	return 0;
}

static bool covers(const struct routing_file *file, uint32_t layer)
{
	return file->layers[layer].counts || file->layers[layer].choices.count;
}

/* Some recorders leave the dense layers out, and number the others from 0. */
static bool numbers_moe_layers_only(const struct routing_file *file)
{
	for (uint32_t layer = 0; layer < file->model->layers; layer++)
		if (covers(file, layer) != (layer < file->model->moe_layers))
			return false;
	return true;
}

/* Nothing tells which layers the model's are, so the file's are taken in their order. */
static void match_in_turn(struct routing_file *file)
{
	const struct moe_model *model = file->model;

	for (uint32_t layer = 0; layer < model->layers; layer++) {
		if (!covers(file, layer))
			continue;
		for (uint32_t later = file->covered_layers++; later < model->moe_layers; later++)
			file->stand_in[later] = layer;
	}
}

static int match_by_number(struct routing_file *file, struct error *error)
{
	const struct moe_model *model = file->model;
	bool in_order = numbers_moe_layers_only(file);
	uint32_t next = 0, latest = 0;

	for (uint32_t layer = 0; layer < model->layers; layer++) {
		bool is_moe = next < model->moe_layers &&
			      (in_order || model->layer_number[next] == layer);

		if (covers(file, layer) && !is_moe)
			return error_bad_input(
				error,
				"layer %u has routing, but in the model it is dense: %u of its %u layers have experts, from layer %u on",
				layer, model->moe_layers, model->layers, model->layer_number[0]);
		if (covers(file, layer)) {
			latest = layer;
			/* The first also serves those before it. */
			for (uint32_t i = 0; !file->covered_layers && i < next; i++)
				file->stand_in[i] = layer;
			file->covered_layers++;
		}
		if (is_moe)
			file->stand_in[next++] = latest;
	}
	return 0;
}

int routing_match_layers(struct routing_file *file, struct error *error)
{
	if (file->model->layers_unknown)
		match_in_turn(file);
	else if (match_by_number(file, error))
		return -1;
	if (!file->covered_layers)
		return error_bad_input(error, "no token goes to any expert");
	return 0;
}

void routing_file_free(struct routing_file *file)
{
	for (uint32_t layer = 0; layer < MODEL_MAX_LAYERS; layer++) {
		free(file->layers[layer].counts);
		array_free(&file->layers[layer].choices);
	}
}
