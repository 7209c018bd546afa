/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The columns of a trace, and what the cells of one row mean. */
#ifndef REPLAY_ROW_H
#define REPLAY_ROW_H

#include "replay/trace.h"
#include "util/csv.h"

extern const struct csv_format trace_format;

/* From the current row of @csv. */
int row_parse(struct trace_row *row, const struct csv *csv, const struct linkmmu_config *config,
	      struct error *error);

#endif /* REPLAY_ROW_H */
