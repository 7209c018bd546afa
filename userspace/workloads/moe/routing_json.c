// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The JSON forms of a routing file. Documentation/moe.rst shows each. */
#include <inttypes.h>

#include "util/macros.h"
#include "util/units.h"
#include "workloads/moe/routing_file.h"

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

/* [layers][experts] */
static int read_table(struct reader *reader, const json_t *table)
{
	const struct moe_model *model = reader->model;
	size_t rows = json_array_size(table);

	if (!holds_lists(table))
		return error_bad_input(reader->error, "not a list of counts for each layer");
	if (rows != model->layers && rows != model->moe_layers)
		return error_bad_input(
			reader->error,
			"there are %zu layers of %zu experts, but the model has %u layers, %u of them with %u experts",
			rows, json_array_size(json_array_get(table, 0)), model->layers,
			model->moe_layers, model->experts);

	for (uint32_t row = 0; row < rows; row++) {
		uint32_t layer = rows == model->layers ? row : model->layer_number[row];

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
				"the key '%.64s' is neither logical_count nor a layer's number",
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
	for (size_t i = 0; i < json_array_size(records); i++)
		if (read_record(reader, json_array_get(records, i)))
			return error_context(reader->error, "record %zu", i + 1);
	return 0;
}

static int read_values(struct reader *reader, json_t *values)
{
	json_t *root = json_array_get(values, 0), *tokens, *counts, *placement;

	if (document_member(root, "top_indices", &tokens, reader->error) ||
	    document_member(root, "logical_count", &counts, reader->error) ||
	    document_member(root, "physical_to_logical_map", &placement, reader->error))
		return -1;
	if (tokens || json_array_size(values) > 1)
		return read_records(reader, values);
	if (json_is_object(json_array_get(root, 0)))
		return read_records(reader, root);
	if (json_is_array(root))
		return read_logical_count(reader, root);
	if (counts)
		return read_logical_count(reader, counts) ?
			       error_context(reader->error, "logical_count") :
			       0;
	if (placement)
		return error_bad_input(
			reader->error,
			"physical_to_logical_map is a placement of experts, not their load; give a file with logical_count");
	return read_by_layer(reader, root);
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
