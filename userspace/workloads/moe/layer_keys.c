// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each new family of models brings new keys, so these are judged by their words. A false alarm
 * asks the user for moe.layers, whereas a miss would count dense layers as MoE layers.
 */
#include <math.h>
#include <string.h>

#include "util/text.h"
#include "workloads/moe/layers.h"

/* Other parts of a model, or of its training. */
static const char *const *const elsewhere_words =
	NAMES("attention", "attn", "window", "sliding", "swa", "gqa", "mla", "kda", "dsa", "moba",
	      "kv", "heads", "rope", "nope", "indexer", "norm", "layernorm", "eps", "epsilon",
	      "mtp", "nextn", "draft", "eagle", "dspark", "vision", "visual", "vit", "image",
	      "audio", "projector", "engram", "ngram", "ple", "intermediate", "activation", "act",
	      "swiglu", "bias", "loss", "dropout", "capacity", "recompute", "checkpoint", "logging",
	      "lora", "quant", "quantization");

/* These clear a key too, unless it speaks both of experts and of layers. */
static const char *const *const aside_words =
	NAMES("size", "sizes", "dim", "dims", "width", "scale", "ratio", "factor", "multiplier",
	      "topk", "token", "input", "output", "feature", "select", "local", "global", "linear",
	      "conv", "cache", "hash", "source", "compress", "drop", "init", "pipeline", "shared",
	      "len");

/* Of attention or of a classifier, though their words do not show it. */
static const char *const *const harmless_names = NAMES("dense_list", "layer_switch",
						       "order_of_interleaved_layers");

static const char *const *const expert_words = NAMES("moe", "expert", "experts", "dense", "sparse",
						     "routed", "router", "routing", "mlp", "ffn");

static const char *const *const layer_words = NAMES("layer", "layers", "layerwise");

static const char *const *const sequence_words = NAMES("block", "blocks", "pattern", "layout",
						       "schedule");

static const char *const *const position_words =
	NAMES("freq", "frequency", "interval", "period", "every", "step", "stride", "offset", "idx",
	      "index", "indices", "indexes", "ids", "positions", "first", "last", "leading",
	      "trailing", "prefix", "start", "begin", "end", "from", "until", "after", "skip",
	      "replace", "interleave", "interleaved", "alternate", "alternating");

/* A fraction is no layer's number, and an empty list names none. */
static bool can_name_layers(const json_t *value)
{
	if (json_is_number(value))
		return json_number_value(value) == floor(json_number_value(value));
	return json_is_boolean(value) || json_array_size(value) || json_object_size(value) ||
	       json_string_length(value);
}

/* Also as "3,4,5" or "0111". */
static bool is_list(const json_t *value)
{
	const char *text = json_string_value(value);

	return text ? !text[strspn(text, DIGITS ",- []")] : json_is_array(value);
}

static bool lists_kinds_of_layer(const json_t *value)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (document_is_word(json_array_get(value, i), "moe") ||
		    document_is_word(json_array_get(value, i), "dense"))
			return true;
	return false;
}

bool key_may_choose_layers(const char *key, const json_t *value)
{
	bool of_layers = name_has_word(key, layer_words);
	bool of_experts = name_has_word(key, expert_words);

	if (!can_name_layers(value) || name_has_word(key, elsewhere_words) ||
	    text_is_one_of(key, harmless_names))
		return false;
	if (of_experts && of_layers)
		return true;
	if (name_has_word(key, aside_words))
		return false;
	if (of_experts)
		return is_list(value) || name_has_word(key, position_words) ||
		       (!json_is_boolean(value) && name_has_word(key, sequence_words)) ||
		       (json_is_number(value) && name_has_word(key, NAMES("dense")));
	if (json_is_boolean(value) || json_is_number(value))
		return of_layers && json_number_value(value);
	return of_layers || name_has_word(key, sequence_words) || lists_kinds_of_layer(value);
}
