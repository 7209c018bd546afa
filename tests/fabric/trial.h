/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs the fabric, and holds what it gives against what it should. */
#ifndef TESTS_FABRIC_TRIAL_H
#define TESTS_FABRIC_TRIAL_H

#include "fabric/model.h"
#include "support/support.h"

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Those of @preset, but for @keys, which is names and values in turn, or NULL. */
struct settings settings_with(const char *preset, const char *const *keys);

/* One graph on a pod of its own, for a test that chooses the options or expects a failure. */
int run_once(const struct graph *graph, const struct settings *settings,
	     const struct run_options *options, struct run_result *result, struct error *error);

/* All of its runs together, with data if the graph keeps expectations. Fails the test if one does. */
struct run_result trial_run(const struct exercise *exercise, uint32_t workers);

/* The error of each of these names the first result that is not as @wanted. */
int same_number(const char *name, uint64_t found, uint64_t wanted, struct error *error);
int near_number(const char *name, uint64_t found, uint64_t wanted, double share,
		struct error *error);
int same_counters(const struct linkmmu_counters *found, const struct linkmmu_counters *wanted,
		  struct error *error);
int near_tails(const struct run_result *found, const struct run_result *wanted,
	       struct error *error);
/* Everything exactly, but for the tails, which are kept in buckets. */
int same_results(const struct run_result *found, const struct run_result *wanted,
		 struct error *error);
/* What merging may not change: the work, the walks, the tails, and the times by over @share. */
int merged_results(const struct run_result *found, const struct run_result *wanted, double share,
		   struct error *error);

/* Fails if it does for @seed, and says why in @error. */
typedef int property(uint64_t seed, struct error *error);

/* Tries @runs seeds from LINKMMU_TEST_SEED on, and lists all that fail. */
void check_seeds(property *holds, uint64_t runs);

/* If LINKMMU_TEST_LOG asks for that. */
void log_exercise(const struct exercise *exercise);

#endif /* TESTS_FABRIC_TRIAL_H */
