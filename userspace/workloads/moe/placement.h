/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A placement says which expert is in each slot of each layer. Load balancers save one beside
 * their counts, and in the same shape. Each of these fails if it is given one.
 */
#ifndef MOE_PLACEMENT_H
#define MOE_PLACEMENT_H

#include "workloads/moe/document.h"

/* [layers][slots], or a list of those. */
int placement_refuse_rows(json_t *list, uint32_t experts, struct error *error);

/* [layers][GPUs][slots] */
int placement_refuse_by_gpu(json_t *list, uint32_t experts, struct error *error);

/* { "0": [slots], ... }, or anything under a placement's name. */
int placement_refuse_object(json_t *object, uint32_t experts, struct error *error);

#endif /* MOE_PLACEMENT_H */
