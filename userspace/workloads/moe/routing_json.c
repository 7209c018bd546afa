// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The JSON forms of a routing file. Documentation/formats.rst shows each. */
#include <inttypes.h>

#include "util/macros.h"
#include "util/units.h"
#include "workloads/moe/expert_map.h"
#include "workloads/moe/routing_readers.h"

struct reader {
	struct routing_file *file;
	const struct moe_model *model;
	struct error *error;
	uint32_t highest_expert; /* of any token */
	bool has_counts;
};

static bool holds_lists(const json_t *list)
{
	return json_is_array(json_array_get(list, 0));
}

static int read_counts(struct reader *reader, uint32_t layer, const json_t *counts)
{
	if (!json_is_array(counts))
		return error_bad_input(reader->error, "not a list of counts");
	if (json_array_size(counts) != reader->model->experts)
		return error_bad_input(reader->error,
				       "there are counts for %zu experts, but the model has %u",
				       json_array_size(counts), reader->model->experts);

	for (uint32_t expert = 0; expert < reader->model->experts; expert++) {
		uint64_t count;

		if (document_whole(json_array_get(counts, expert), 0, DOCUMENT_MAX_WHOLE, &count,
				   reader->error))
			return error_context(reader->error, "expert %u", expert);
		if (routing_add_count(reader->file, layer, expert, count, reader->error))
			return -1;
	}
	reader->has_counts = true;
	return 0;
}

static int read_token(struct reader *reader, uint32_t layer, const json_t *token)
{
	uint16_t experts[MODEL_MAX_TOP_K];

	if (!json_is_array(token))
		return error_bad_input(reader->error, "not a list of experts");
	if (json_array_size(token) != reader->model->top_k)
		return error_bad_input(reader->error,
				       "it has %zu experts, but the model's top-k is %u",
				       json_array_size(token), reader->model->top_k);

	for (uint32_t i = 0; i < reader->model->top_k; i++) {
		uint64_t expert;

		if (document_whole(json_array_get(token, i), 0, DOCUMENT_MAX_WHOLE, &expert,
				   reader->error) ||
		    routing_check_expert(reader->file, expert, reader->error))
			return -1;
		experts[i] = expert;
		reader->highest_expert = max_u64(reader->highest_expert, expert);
	}
	return routing_add_token(reader->file, layer, experts, reader->error);
}

static int read_tokens(struct reader *reader, uint32_t layer, const json_t *tokens)
{
	if (!json_is_array(tokens))
		return error_bad_input(reader->error, "not a list of tokens");
	for (size_t token = 0; token < json_array_size(tokens); token++)
		if (read_token(reader, layer, json_array_get(tokens, token)))
			return error_context(reader->error, "token %zu", token);
	return 0;
}

/* Whether a list of so many @rows can have one for each layer, or for each MoE layer. */
static bool fits_layers(const struct moe_model *model, size_t rows)
{
	if (model->layers_unknown)
		return rows >= model->moe_layers && rows <= model->layers;
	return rows == model->layers || rows == model->moe_layers;
}

static uint32_t layer_of_row(const struct moe_model *model, size_t row, size_t rows)
{
	return rows == model->moe_layers ? model->layer_number[row] : row;
}

/* [layers][experts] */
static int read_table(struct reader *reader, const json_t *table)
{
	const struct moe_model *model = reader->model;
	size_t rows = json_array_size(table);

	if (!holds_lists(table))
		return error_bad_input(reader->error, "not a list of counts for each layer");
	if (!fits_layers(model, rows))
		return error_bad_input(
			reader->error,
			"there are %zu layers of %zu experts, but the model has %u layers, %u of them with %u experts",
			rows, json_array_size(json_array_get(table, 0)), model->layers,
			model->moe_layers, model->experts);

	for (uint32_t row = 0; row < rows; row++) {
		uint32_t layer = layer_of_row(model, row, rows);

		if (read_counts(reader, layer, json_array_get(table, row)))
			return error_context(reader->error, "layer %u", layer);
	}
	return 0;
}

/* That, or [steps][layers][experts], which is summed as SGLang sums it. */
static int read_logical_count(struct reader *reader, const json_t *counts)
{
	if (!holds_lists(json_array_get(counts, 0)))
		return read_table(reader, counts);
	for (size_t step = 0; step < json_array_size(counts); step++)
		if (read_table(reader, json_array_get(counts, step)))
			return error_context(reader->error, "step %zu", step);
	return 0;
}

/* Where nothing was routed, recorders leave zeros or -1. */
static bool is_blank(const json_t *experts)
{
	const json_t *first = json_array_get(experts, 0);
	double filler = json_number_value(first);

	for (size_t i = 1; i < json_array_size(experts); i++)
		if (!json_equal(first, json_array_get(experts, i)))
			return false;
	return json_is_number(first) && (filler == 0 || filler == -1);
}

/* The same where there may be routing, so that a single 0 is an expert. */
static bool is_unrouted(const json_t *experts)
{
	return is_blank(experts) &&
	       (json_array_size(experts) > 1 || json_number_value(json_array_get(experts, 0)) < 0);
}

static size_t unrouted_layers(const json_t *token)
{
	size_t count = 0;

	for (size_t row = 0; row < json_array_size(token); row++)
		count += is_unrouted(json_array_get(token, row));
	return count;
}

/* One token's [layers][top-k]. */
static int read_token_layers(struct reader *reader, const json_t *token)
{
	const struct moe_model *model = reader->model;
	size_t rows = json_array_size(token), next = 0;

	if (!fits_layers(model, rows))
		return error_bad_input(
			reader->error,
			"it has %zu layers, but the model has %u, %u of them with experts; the order is [token][layer][top-k]",
			rows, model->layers, model->moe_layers);
	if (unrouted_layers(token) == rows)
		return 0;

	for (size_t row = 0; row < rows; row++) {
		const json_t *experts = json_array_get(token, row);
		uint32_t layer = layer_of_row(model, row, rows);
		bool is_moe = next < model->moe_layers && model->layer_number[next] == layer;

		next += is_moe;
		if (model->layers_unknown ? is_unrouted(experts) : !is_moe && is_blank(experts))
			continue;
		if (read_token(reader, layer, experts))
			return error_context(reader->error, "layer %u", layer);
	}
	return 0;
}

/* vLLM's [tokens][layers][top-k] */
static int read_routed_experts(struct reader *reader, const json_t *tokens)
{
	if (!json_is_array(tokens))
		return error_bad_input(
			reader->error,
			"not a list of [token][layer][top-k]; if it is base64, decode it and save the array's tolist()");
	for (size_t token = 0; token < json_array_size(tokens); token++)
		if (read_token_layers(reader, json_array_get(tokens, token)))
			return error_context(reader->error, "token %zu", token);
	return 0;
}

/* Returns 1 if @object is an answer of vLLM's and has been read, 0 if it is none, or -1. */
static int read_answer(struct reader *reader, json_t *object)
{
	static const char *const names[] = { "prompt_routed_experts", "routed_experts" };
	json_t *member;
	int found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (document_member(object, names[i], &member, reader->error))
			return -1;
		if (member && read_routed_experts(reader, member))
			return error_context(reader->error, "%s", names[i]);
		found |= !!member;
	}
	if (document_member(object, "choices", &member, reader->error))
		return -1;
	for (size_t i = 0; found >= 0 && i < json_array_size(member); i++)
		found |= read_answer(reader, json_array_get(member, i));
	return found;
}

/* A list without a name, which is known only by its dimensions. */
static int read_list(struct reader *reader, json_t *list)
{
	const struct moe_model *model = reader->model;
	const json_t *first = json_array_get(list, 0);
	size_t width = json_array_size(json_array_get(first, 0));
	bool fits_tokens = width == model->top_k && fits_layers(model, json_array_size(first));

	if (!holds_lists(first) || width == model->experts)
		return expert_map_refuse_rows(list, model->experts, reader->error) ?:
			       read_logical_count(reader, list);
	if (!fits_tokens && expert_map_refuse_by_gpu(list, model->experts, reader->error))
		return -1;
	if (width != model->top_k)
		return error_bad_input(
			reader->error,
			"the innermost lists have %zu numbers, but the model has %u experts to count, and a top-k of %u",
			width, model->experts, model->top_k);
	/* The gaps of dense layers would show which index is the layer. */
	if (fits_tokens && json_array_size(list) > 1 && fits_layers(model, json_array_size(list)) &&
	    unrouted_layers(first) % json_array_size(first) == 0)
		return error_bad_input(
			reader->error,
			"%zu lists of %zu are ambiguous, since either may be the layers; write {\"routed_experts\": [...]} for [token][layer][top-k], or {\"0\": [...], ...} for each layer's tokens",
			json_array_size(list), json_array_size(first));
	return read_routed_experts(reader, list);
}

/* { "0": counts or tokens, "4": ... } */
static int read_by_layer(struct reader *reader, json_t *object)
{
	bool seen[MODEL_MAX_LAYERS] = {};
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		uint64_t layer;

		if (parse_count(key, &layer, reader->error))
			return error_bad_input(
				reader->error,
				"the key '%.64s' is not logical_count, routed_experts or a layer's number",
				key);
		if (routing_check_layer(reader->file, layer, reader->error))
			return -1;
		if (seen[layer])
			return error_bad_input(reader->error, "layer %" PRIu64 " is there twice",
					       layer);
		seen[layer] = true;
		if (holds_lists(value) ? read_tokens(reader, layer, value) :
					 read_counts(reader, layer, value))
			return error_context(reader->error, "layer %" PRIu64, layer);
	}
	if (reader->has_counts && reader->file->has_tokens)
		return error_bad_input(reader->error, "some layers have counts, and others tokens");
	return 0;
}

/* A line of Megatron's trace. Those of its extra layers for predicting tokens are passed over. */
static int read_record(struct reader *reader, json_t *record)
{
	json_t *block, *number, *tokens;
	uint64_t layer;

	if (document_member(record, "block", &block, reader->error) ||
	    document_member(record, "layer", &number, reader->error) ||
	    document_member(record, "top_indices", &tokens, reader->error))
		return -1;
	if (!number || !tokens)
		return error_bad_input(reader->error,
				       "layer or top_indices is missing; every record needs both");
	if (document_is_word(block, "mtp"))
		return 0;
	if (block && !document_is_word(block, "decoder"))
		return error_bad_input(reader->error, "block is neither decoder nor mtp");
	if (document_whole(number, 0, DOCUMENT_MAX_WHOLE, &layer, reader->error))
		return error_context(reader->error, "layer");
	return routing_check_layer(reader->file, layer, reader->error) ?:
		       read_tokens(reader, layer, tokens);
}

static int read_records(struct reader *reader, json_t *records)
{
	for (size_t i = 0; i < json_array_size(records); i++) {
		json_t *record = json_array_get(records, i);

		if ((read_answer(reader, record) ?: read_record(reader, record)) < 0)
			return error_context(reader->error, "record %zu", i + 1);
	}
	return 0;
}

static int read_object(struct reader *reader, json_t *object)
{
	json_t *counts;
	int answered;

	if (document_member(object, "logical_count", &counts, reader->error))
		return -1;
	if (counts)
		return read_logical_count(reader, counts) ?
			       error_context(reader->error, "logical_count") :
			       0;
	answered = read_answer(reader, object);
	if (answered)
		return answered < 0 ? -1 : 0;
	return expert_map_refuse_object(object, reader->model->experts, reader->error) ?:
		       read_by_layer(reader, object);
}

static int read_values(struct reader *reader, json_t *values)
{
	json_t *root = json_array_get(values, 0), *tokens;

	if (document_member(root, "top_indices", &tokens, reader->error))
		return -1;
	if (tokens || json_array_size(values) > 1)
		return read_records(reader, values);
	if (json_is_object(json_array_get(root, 0)))
		return read_records(reader, root);
	return json_is_array(root) ? read_list(reader, root) : read_object(reader, root);
}

int routing_read_json(struct routing_file *file, struct document *document, struct error *error)
{
	struct reader reader = { .file = file, .model = file->model, .error = error };
	json_t *values = document_parse(document, error);
	int result = values ? read_values(&reader, values) : -1;

	json_decref(values);
	if (result || !file->has_tokens)
		return result;
	return routing_check_highest(file, reader.highest_expert, error);
}
