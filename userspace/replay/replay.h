/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Feeds a trace to one Link MMU. The results are kept until the end, so that a
 * row that is refused leaves no half of an answer.
 */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "config/settings.h"
#include "replay/trace.h"

#define REPLAY_LINES 16
#define REPLAY_MISTAKES (LINKMMU_DOUBLE_RELEASE + 1)

/* Consecutive requests of one row that fared alike, or one row that is no request. */
struct replay_result {
	struct linkmmu_completion completion;
	uint64_t interval_ps;
	uint64_t npa;
	uint64_t bytes;
	uint64_t value;
	uint32_t line;
	uint16_t station;
	uint16_t source;
	uint8_t op;
	bool has_value;
};

/* Makes @result start at its next request. The count is the caller's to keep. */
static inline void result_advance(struct replay_result *result)
{
	result->completion.arrival_ps += result->interval_ps;
	result->completion.done_ps += result->completion.done_interval_ps;
	result->completion.spa += result->bytes;
	result->npa += result->bytes;
}

struct replay_lines {
	uint32_t first[REPLAY_LINES];
	unsigned int count;
	bool more;
};

struct replay {
	bool keeps_results;
	bool timed; /* see LINKMMU_CONFIG_TIMED_INVALIDATION */
	struct spool results;
	uint64_t done_ps; /* when all so far is done */
	struct replay_lines mistakes[REPLAY_MISTAKES]; /* by kind of violation */
	struct linkmmu_counters counters;
};

void replay_init(struct replay *replay, bool keep_results);
void replay_free(struct replay *replay);

/* Leaves the results ready for spool_read(). */
int replay_run(struct replay *replay, struct trace *trace, const struct settings *settings,
	       enum linkmmu_backend backend, struct error *error);

#endif /* REPLAY_REPLAY_H */
