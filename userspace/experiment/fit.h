/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An estimate of a run's peak memory, so that one which cannot fit is refused before it starts. */
#ifndef EXPERIMENT_FIT_H
#define EXPERIMENT_FIT_H

#include "experiment/experiment.h"

/* For experiment_run(), with the plan as it is now. The error names the need and the limit. */
int experiment_check_fit(const struct experiment *experiment, struct error *error);

/* Whether there is room for so many runs at once. */
bool experiment_fits_times(const struct experiment *experiment, uint32_t runs);

#endif /* EXPERIMENT_FIT_H */
