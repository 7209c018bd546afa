/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which of a model's layers have experts. Configs have many ways to say so. */
#ifndef MOE_LAYERS_H
#define MOE_LAYERS_H

#include "workloads/moe/config.h"
#include "workloads/moe/model.h"

/*
 * Sets @moe_layers and @layer_number of @model, and its @layers if it has none yet. If the config
 * does not tell them, this fails and sets @layers_unknown. @config is the model's part of @root.
 */
int layers_read(json_t *root, json_t *config, struct moe_model *model, struct error *error);

/* Whether a key that is not known may say which layers have experts, by its words and value. */
bool key_may_choose_layers(const char *key, const json_t *value);

#endif /* MOE_LAYERS_H */
