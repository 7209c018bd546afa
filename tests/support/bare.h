/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A run of one graph as it is, with no builder and no staging before it. */
#ifndef TESTS_SUPPORT_BARE_H
#define TESTS_SUPPORT_BARE_H

#include "experiment/run.h"

struct bare_run {
	struct run run;
	struct workload workload;
	struct replica replica;
	struct tenant tenant;
	uint32_t first_dependent[2];
};

/* As run_open(). On success, call bare_close(), which leaves @graph to the caller. */
int bare_open(struct bare_run *bare, const struct graph *graph, const struct experiment_spec *spec,
	      struct error *error);
void bare_close(struct bare_run *bare);

#endif /* TESTS_SUPPORT_BARE_H */
