/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs a sweep's points side by side, and hands them back in their order. */
#ifndef CLI_SWEEP_SCHEDULE_H
#define CLI_SWEEP_SCHEDULE_H

#include "cli/sweep/sweep.h"

/* Takes a point's row, or NULL with the cause in @error. A failure of its own ends the sweep. */
typedef int row_taker(struct sweep *sweep, size_t point, const json_t *row, struct error *error);

/* After a stop signal it hands back the points that have ended, and drops the others. */
int schedule_run(struct sweep *sweep, row_taker *take, struct error *error);

#endif /* CLI_SWEEP_SCHEDULE_H */
