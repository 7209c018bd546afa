/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A result as a line of CSV. Columns may be added at the end, but never moved or renamed. */
#ifndef REPLAY_RESULT_CSV_H
#define REPLAY_RESULT_CSV_H

#include "replay/result.h"

#define RESULT_CSV_HEADER \
	"row,time_ns,station,source,op,npa,bytes,spa,status,cause,outcome,latency_ns,reads,stale,value,format_version\n"

/* No cell is longer than 31 bytes. */
#define RESULT_CSV_ROOM 512

/* Writes the line for @result's first request, without a NUL, and returns its length. */
size_t result_to_csv(const struct replay_result *result, char line[RESULT_CSV_ROOM]);

#endif /* REPLAY_RESULT_CSV_H */
