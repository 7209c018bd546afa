/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How a result moves when each assumed or fitted setting is changed alone. */
#ifndef EXPERIMENT_SENSITIVITY_H
#define EXPERIMENT_SENSITIVITY_H

#include "experiment/experiment.h"
#include "config/keys.h"
#include "util/array.h"

struct alternative_result {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	double slowdown;
	/* Against the experiment's own: a difference, and a fraction. */
	double slowdown_change;
	double time_change;
};

struct alternative {
	const struct key *key;
	struct key_text value; /* empty if the key has no alternative */
	struct settings settings;
	bool has_result;
	struct error error; /* if it has a value but no result */
	struct alternative_result timed, first, steady; /* as in struct experiment */
};

ARRAY_STRUCT(alternatives, struct alternative);

/* At least one for each such key. The caller frees the array, even if this fails. */
int alternatives_list(struct alternatives *alternatives, const struct experiment *experiment,
		      struct error *error);

/* Builds and runs the finished @experiment again. A failure is kept in @alternative. */
void alternative_run(struct alternative *alternative, const struct experiment *experiment);

/* The largest change in slowdown first, and those without a result last. */
void alternatives_sort(struct alternatives *alternatives);

/* Whether it changes any iteration, timed or not. */
bool alternative_matters(const struct alternative *alternative);

#endif /* EXPERIMENT_SENSITIVITY_H */
