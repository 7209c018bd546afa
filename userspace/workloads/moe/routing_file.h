/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a real router did: how often it chose each expert, or each token's experts. */
#ifndef MOE_ROUTING_FILE_H
#define MOE_ROUTING_FILE_H

#include "util/array.h"
#include "workloads/moe/document.h"
#include "workloads/moe/model.h"

#define ROUTING_MAX_BYTES (64 << 20)

/* A layer that the file leaves out, or gives only zeros, has neither. */
struct recorded_layer {
	uint64_t *counts; /* for each expert */
	ARRAY(uint16_t) choices; /* top_k experts for each token */
};

struct routing_file {
	const struct moe_model *model;
	bool has_tokens;
	uint32_t covered_layers;
	struct recorded_layer layers[MODEL_MAX_LAYERS]; /* by the file's numbers */
	uint16_t stand_in[MODEL_MAX_LAYERS]; /* which of those serves each MoE layer */
};

void routing_file_free(struct routing_file *file);

int routing_check_layer(const struct routing_file *file, uint64_t layer, struct error *error);
int routing_check_expert(const struct routing_file *file, uint64_t expert, struct error *error);

/* For a format that does not say how many experts there are, but for the ones that it names. */
int routing_check_highest(const struct routing_file *file, uint32_t highest, struct error *error);

/* These two take a layer and experts that have been checked. */
int routing_add_count(struct routing_file *file, uint32_t layer, uint32_t expert, uint64_t count,
		      struct error *error);
int routing_add_token(struct routing_file *file, uint32_t layer, const uint16_t *experts,
		      struct error *error);

/* Once all is added: gives every MoE layer a recorded one. */
int routing_match_layers(struct routing_file *file, struct error *error);

#endif /* MOE_ROUTING_FILE_H */
