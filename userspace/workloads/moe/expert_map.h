/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * An expert map says which expert is in each slot of each layer. Load balancers save one beside
 * their counts, and in the same form. Each of these fails if it is given one.
 */
#ifndef MOE_EXPERT_MAP_H
#define MOE_EXPERT_MAP_H

#include "workloads/moe/document.h"

/* [layers][slots], or a list of those. */
int expert_map_refuse_rows(json_t *list, uint32_t experts, struct error *error);

/* [layers][GPUs][slots] */
int expert_map_refuse_by_gpu(json_t *list, uint32_t experts, struct error *error);

/* { "0": [slots], ... }, or anything under a map's name. */
int expert_map_refuse_object(json_t *object, uint32_t experts, struct error *error);

#endif /* MOE_EXPERT_MAP_H */
