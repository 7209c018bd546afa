/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a replay leaves. It is kept until the end, so that a row that is refused leaves no half of
 * an answer.
 */
#ifndef REPLAY_RESULT_H
#define REPLAY_RESULT_H

#include "replay/file.h"
#include "replay/spool.h"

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

int replay_record(struct replay *replay, const struct replay_result *result, struct error *error);

/* @kind is that of a violation. */
void replay_note_mistake(struct replay *replay, unsigned int kind, uint32_t line);

#endif /* REPLAY_RESULT_H */
