/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A model's config, in which each family of models has its own names for the same things. */
#ifndef MOE_CONFIG_H
#define MOE_CONFIG_H

#include "workloads/moe/document.h"

#define FIELD_MAX_NAMES 7

/* A whole number. */
struct field {
	uint32_t least;
	uint32_t most;
	const char *names[FIELD_MAX_NAMES + 1];
};

/* Finds the object that describes the text model among @values, with its sections merged in. */
int config_find(json_t *values, json_t **config, struct error *error);

/* Leaves *@number as it is if the config has none of the names. */
int config_read(json_t *config, const struct field *field, uint32_t *number, struct error *error);

/* For a field that cannot be 0. *@number starts as 0. */
int config_require(json_t *config, const struct field *field, uint32_t *number,
		   struct error *error);

#endif /* MOE_CONFIG_H */
