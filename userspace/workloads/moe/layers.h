/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which of a model's layers have experts. Configs have many ways to say so. */
#ifndef MOE_LAYERS_H
#define MOE_LAYERS_H

#include "workloads/moe/config.h"

/*
 * Sets @dense for each layer without experts, and *@count if it is 0, as far as that is known
 * also after a failure. @config is the model's part of @root.
 */
int layers_read(json_t *root, json_t *config, uint32_t *count, bool dense[MODEL_MAX_LAYERS],
		struct error *error);

/* Whether a key that is not known may say which layers have experts, by its words and value. */
bool key_may_choose_layers(const char *key, const json_t *value);

#endif /* MOE_LAYERS_H */
