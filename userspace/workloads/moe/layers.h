/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which of a model's layers have experts. Configs have many ways to say so. */
#ifndef MOE_LAYERS_H
#define MOE_LAYERS_H

#include "workloads/moe/config.h"
#include "workloads/moe/model.h"

/* Sets @moe_layers and @layer_number of a @model that has its @layers. */
int layers_read(json_t *config, struct moe_model *model, struct error *error);

#endif /* MOE_LAYERS_H */
