/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The key "ranks": which GPU of the pod each rank runs on. */
#ifndef CONFIG_AFFINITY_H
#define CONFIG_AFFINITY_H

#include "config/settings.h"

/* "all", "3" or "8-15". */
int parse_ranks(const char *text, struct ranks *ranks, struct error *error);

int affinity_parse(struct affinity *affinity, const char *text, struct error *error);
bool affinity_is_packed(const struct affinity *affinity);

/* Gives every rank that a pod can have a GPU of its own, if need be past those that it names. */
int affinity_assign(const struct settings *settings, uint32_t *rank_gpus, struct error *error);

/*
 * Gives the GPUs of the smallest pod that holds @ranks. Refuses those if the key has too few GPUs
 * for them, or a list too many.
 */
int affinity_size_pod(const struct settings *settings, uint32_t ranks, uint32_t *gpus,
		      struct error *error);

/* The most ranks that the key names GPUs for, 0 if it names none, or -1. */
int affinity_count(const struct settings *settings, struct error *error);

#endif /* CONFIG_AFFINITY_H */
