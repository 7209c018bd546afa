/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The runs before a search: the user's own design, and one that limits nothing. */
#ifndef EXPERIMENT_SIZING_BASELINE_H
#define EXPERIMENT_SIZING_BASELINE_H

#include "experiment/sizing/history.h"

/* Leaves the usage of pages in each variant's meter. */
int baseline_run_own(struct evaluator *evaluator, struct tried *own, struct error *error);

/*
 * Leaves the recordings in each variant, and opens @history. With @merges the recordings may have
 * merged turns, and serve only for designs that keep them so.
 */
int baseline_run_unlimited(struct evaluator *evaluator, const struct tried *own, bool merges,
			   struct history *history, struct error *error);

#endif /* EXPERIMENT_SIZING_BASELINE_H */
