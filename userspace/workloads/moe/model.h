/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* As much of a model as decides its traffic. */
#ifndef MOE_MODEL_H
#define MOE_MODEL_H

#include "workloads/moe/config.h"

#define MODEL_MAX_BYTES (16 << 20)

struct moe_model {
	uint32_t layers;
	uint32_t hidden; /* the elements of a token, as its experts get it */
	uint32_t experts; /* routed ones, in each MoE layer */
	uint32_t top_k;
	uint32_t groups; /* of consecutive experts; 1 if there is no limit */
	uint32_t top_groups; /* the most that a token's experts come from */
	uint32_t moe_layers;
	uint16_t layer_number[MODEL_MAX_LAYERS]; /* of each MoE layer, among all */
	bool layers_unknown; /* the config does not tell which have experts */
};

/* From a Hugging Face config.json, or a maker's own. */
int model_read(struct moe_model *model, const char *path, struct error *error);

/* Completes a model whose reading failed with @layers_unknown. Its MoE layers count from 0. */
int model_assume_layers(struct moe_model *model, uint32_t count, struct error *error);

static inline uint32_t model_group_size(const struct moe_model *model)
{
	return model->experts / model->groups;
}

#endif /* MOE_MODEL_H */
