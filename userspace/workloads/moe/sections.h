/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the language model among the sections of a config, which may describe several models. */
#ifndef MOE_SECTIONS_H
#define MOE_SECTIONS_H

#include "workloads/moe/config.h"

/* Finds the object that describes the language model among @values, with its sections merged in. */
int sections_find_model(json_t *values, json_t **config, struct error *error);

/* Whether a member of a config is a section that may say something of the language @model. */
bool section_may_concern(const char *key, json_t *value, const json_t *model);

#endif /* MOE_SECTIONS_H */
