/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pod, a graph, and what the model says of them. */
#ifndef TESTS_FABRIC_TRIAL_H
#define TESTS_FABRIC_TRIAL_H

#include "fabric/model.h"

struct trial {
	struct settings settings;
	struct graph graph;
	struct run_result wanted;
};

/* Free its graph afterwards. Adds to @hardships. */
void trial_from_seed(struct trial *trial, uint64_t seed, struct hardships *hardships);

/* Runs the fabric. The error names the first result that is not the model's. */
int trial_check(const struct trial *trial, uint32_t workers, struct error *error);

#endif /* TESTS_FABRIC_TRIAL_H */
