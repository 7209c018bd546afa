/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Fills a candidates with designs from ample to least, by estimates alone. */
#ifndef EXPERIMENT_SIZING_DESCENT_H
#define EXPERIMENT_SIZING_DESCENT_H

#include "experiment/sizing/candidates.h"

int descend(struct candidates *candidates, struct error *error);

#endif /* EXPERIMENT_SIZING_DESCENT_H */
