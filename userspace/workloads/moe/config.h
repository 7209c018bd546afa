/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A model's config, in which each family of models has its own names for the same things. */
#ifndef MOE_CONFIG_H
#define MOE_CONFIG_H

#include "config/settings.h"
#include "workloads/moe/document.h"

#define MODEL_MAX_HIDDEN (1 << 20)
#define MODEL_MAX_EXPERTS 4096
#define MODEL_MAX_TOP_K 256

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A whole number, which may also be given as a list that repeats it for each layer. */
struct field {
	uint32_t least;
	uint32_t most;
	const char *const *names;
};

/* By these a model is known among the sections of a config. */
extern const struct field experts_field, top_k_field, layers_field, hidden_field;

/* Whether one of @names has a value other than null. */
bool config_has(json_t *config, const char *const *names);

/* Whether one of @names is false. */
bool config_denies(json_t *config, const char *const *names);

/* Leaves *@number as it is if the config has none of the names. */
int config_read(json_t *config, const struct field *field, uint32_t *number, struct error *error);

/* For a field that cannot be 0. *@number starts as 0. */
int config_require(json_t *config, const struct field *field, uint32_t *number,
		   struct error *error);

/* Whether one of @words is a whole word of @name, as "moe" is of is_moe_layer and isMoeLayer. */
bool name_has_word(const char *name, const char *const *words);

#endif /* MOE_CONFIG_H */
