// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/result.h"

#include "util/macros.h"

void replay_init(struct replay *replay, bool keep_results)
{
	*replay = (struct replay){
		.keeps_results = keep_results,
		.results.record_size = sizeof(struct replay_result),
		.counters.size = sizeof(replay->counters),
	};
}

void replay_free(struct replay *replay)
{
	spool_free(&replay->results);
}

void replay_note_mistake(struct replay *replay, unsigned int kind, uint32_t line)
{
	struct replay_lines *lines = &replay->mistakes[kind];

	for (unsigned int i = 0; i < lines->count; i++)
		if (lines->first[i] == line)
			return;
	if (lines->count < REPLAY_LINES)
		lines->first[lines->count++] = line;
	else
		lines->more = true;
}

int replay_record(struct replay *replay, const struct replay_result *result, struct error *error)
{
	const struct linkmmu_completion *completion = &result->completion;
	uint64_t last_ps = completion->done_ps +
			   (completion->count - 1) * completion->done_interval_ps;

	replay->done_ps = max_u64(replay->done_ps, last_ps);
	/* Unless invalidations take time, any stale use lacks one, harmful or not. */
	if (completion->flags & LINKMMU_COMPLETION_STALE && !replay->timed)
		replay_note_mistake(replay, LINKMMU_STALE_USE, result->line);
	return replay->keeps_results ? spool_write(&replay->results, result, error) : 0;
}
