// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/player.h"

#include <errno.h>
#include <string.h>

#include "util/macros.h"

static void note_mistake(struct replay *replay, unsigned int kind, uint32_t line)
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

static uint32_t line_of(const struct batch *batch, const struct linkmmu_violation_record *record)
{
	for (uint32_t i = 0; i < batch->nr_bursts; i++) {
		const struct linkmmu_burst *burst = &batch->bursts[i];

		if (burst->time_ps == record->time_ps && burst->source == record->source &&
		    record->npa - burst->npa < (uint64_t)burst->count * burst->bytes)
			return batch->lines[i];
	}
	return 0;
}

void player_collect_violations(struct player *player, uint32_t line)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };

	while (!linkmmu_read_violation(player->mmu, &record))
		if (record.kind < REPLAY_MISTAKES &&
		    (record.kind != LINKMMU_STALE_USE || player->replay->timed))
			note_mistake(player->replay, record.kind,
				     line ?: line_of(&player->batch, &record));
}

int player_record(struct player *player, const struct replay_result *result)
{
	const struct linkmmu_completion *completion = &result->completion;
	uint64_t last_ps = completion->done_ps +
			   (completion->count - 1) * completion->done_interval_ps;
	struct replay *replay = player->replay;

	replay->done_ps = max_u64(replay->done_ps, last_ps);
	/* Unless invalidations take time, any stale use lacks one, harmful or not. */
	if (completion->flags & LINKMMU_COMPLETION_STALE && !replay->timed)
		note_mistake(replay, LINKMMU_STALE_USE, result->line);
	return replay->keeps_results ? spool_write(&replay->results, result, player->error) : 0;
}

int player_refused(struct player *player, int result, unsigned int reason)
{
	const char *cause = reason ? linkmmu_reason_text(reason) : strerror(-result);

	if (!reason || result == -ENOMEM || result == -EFAULT || result == -EINTR)
		return error_failed(player->error, "%s", cause);
	return error_bad_input(player->error, "%s", cause);
}
