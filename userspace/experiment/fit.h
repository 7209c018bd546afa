/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An estimate of a run's peak memory, so that one which cannot fit is refused before it starts. */
#ifndef EXPERIMENT_FIT_H
#define EXPERIMENT_FIT_H

#include "experiment/run.h"

/*
 * The error names the need and the limit. Both of these read the size of the heap, so no other
 * thread may allocate meanwhile.
 */
int pod_check_fit(const struct experiment_spec *spec, const struct pod *pod, struct error *error);

/* Whether there is room for so many runs at once. */
bool pod_fits_times(const struct experiment_spec *spec, const struct pod *pod, uint32_t runs);

#endif /* EXPERIMENT_FIT_H */
