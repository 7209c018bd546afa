// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/player.h"

#include <errno.h>
#include <string.h>

#include "util/macros.h"

static void note_stale_line(struct replay *replay, uint32_t line)
{
	for (unsigned int i = 0; i < replay->nr_stale_lines; i++)
		if (replay->stale_lines[i] == line)
			return;
	if (replay->nr_stale_lines < REPLAY_STALE_LINES)
		replay->stale_lines[replay->nr_stale_lines++] = line;
	else
		replay->more_stale_lines = true;
}

int player_record(struct player *player, const struct replay_result *result)
{
	const struct linkmmu_completion *completion = &result->completion;
	uint64_t last_ps = completion->done_ps +
			   (completion->count - 1) * completion->done_interval_ps;
	struct replay *replay = player->replay;

	replay->done_ps = max_u64(replay->done_ps, last_ps);
	if (completion->flags & LINKMMU_COMPLETION_STALE)
		note_stale_line(replay, result->line);
	return replay->keeps_results ? spool_write(&replay->results, result, player->error) : 0;
}

int player_refused(struct player *player, int result, unsigned int reason)
{
	const char *cause = reason ? linkmmu_reason_text(reason) : strerror(-result);

	if (!reason || result == -ENOMEM || result == -EFAULT || result == -EINTR)
		return error_failed(player->error, "%s", cause);
	return error_bad_input(player->error, "%s", cause);
}
