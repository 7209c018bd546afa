// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Decides when each row's requests are submitted. A row may be cut into several
 * bursts, and the Link MMU takes bursts in order of time, so what is left of a row
 * is held back until the rows that start before it have gone.
 */
#include <string.h>

#include "config/rules.h"
#include "replay/player.h"
#include "util/units.h"

struct moment {
	uint64_t time_ps;
	uint32_t line;
};

struct timeline {
	struct player player;
	struct moment last_row;
	struct moment *last_arrivals; /* by station */
	uint32_t stations;

	ARRAY(struct trace_row) held; /* in the file's order; at most one for each station */
};

static int release_held(struct timeline *timeline, uint64_t until_ps)
{
	while (timeline->held.count) {
		struct trace_row *first = timeline->held.items, *end = first + timeline->held.count;

		for (struct trace_row *row = first + 1; row < end; row++)
			if (row->time_ps < first->time_ps)
				first = row;
		if (first->time_ps > until_ps)
			break;
		if (batch_add(&timeline->player, first, first->count))
			return -1;
		if (!first->count) {
			memmove(first, first + 1, (end - first - 1) * sizeof(*first));
			timeline->held.count--;
		}
	}
	return 0;
}

static int finish_all(struct timeline *timeline)
{
	return release_held(timeline, UINT64_MAX) ? -1 : batch_submit(&timeline->player);
}

static int check_time(struct timeline *timeline, const struct trace_row *row)
{
	const struct moment *arrival = &timeline->last_arrivals[row->station];
	struct error *error = timeline->player.error;

	if (row->time_ps < timeline->last_row.time_ps)
		return error_bad_input(
			error, "line %u: time runs backwards: %s ns, after %s ns on line %u",
			row->line, format_ns(row->time_ps).text,
			format_ns(timeline->last_row.time_ps).text, timeline->last_row.line);
	if (op_is_request(row->op) && row->time_ps < arrival->time_ps)
		return error_bad_input(
			error,
			"line %u: time runs backwards on station %u: %s ns, but the requests of line %u arrive until %s ns",
			row->line, row->station, format_ns(row->time_ps).text, arrival->line,
			format_ns(arrival->time_ps).text);
	return 0;
}

static int play_timed(struct timeline *timeline, struct trace_row *row)
{
	struct player *player = &timeline->player;
	struct trace_row *rest;

	if (check_time(timeline, row) || release_held(timeline, row->time_ps))
		return -1;
	timeline->last_row = (struct moment){ row->time_ps, row->line };
	if (!op_is_request(row->op))
		return batch_submit(player) ? -1 : table_play(player, row);

	timeline->last_arrivals[row->station] =
		(struct moment){ row->time_ps + (row->count - 1) * row->interval_ps, row->line };
	if (batch_add(player, row, row->count))
		return -1;
	if (!row->count)
		return 0;

	rest = array_push(&timeline->held);
	if (!rest)
		return error_no_memory(player->error);
	*rest = *row;
	return 0;
}

static int play_untimed(struct timeline *timeline, struct trace_row *row)
{
	struct player *player = &timeline->player;

	do {
		if (finish_all(timeline))
			return -1;
		row->time_ps = player->replay->done_ps;
		timeline->last_row = (struct moment){ row->time_ps, row->line };
		if (!op_is_request(row->op))
			return table_play(player, row);
		if (row->interval_ps)
			return play_timed(timeline, row);
		if (batch_add(player, row, 1))
			return -1;
	} while (row->count);
	return 0;
}

/* Waits for all before it, whatever its own time, since their times mean nothing after it. */
static int play_reset(struct timeline *timeline, const struct trace_row *row)
{
	struct player *player = &timeline->player;
	struct replay_result done = { .completion.count = 1, .line = row->line, .op = row->op };

	if (finish_all(timeline) || table_reset(player))
		return -1;
	player->replay->done_ps = 0;
	timeline->last_row = (struct moment){};
	memset(timeline->last_arrivals, 0, timeline->stations * sizeof(*timeline->last_arrivals));
	return player_record(player, &done);
}

static int play_row(struct timeline *timeline, struct trace_row *row)
{
	if (row->op == TRACE_OP_RESET)
		return play_reset(timeline, row);
	return row->timed ? play_timed(timeline, row) : play_untimed(timeline, row);
}

static int play_rows(struct timeline *timeline, struct trace *trace)
{
	struct error *error = timeline->player.error;
	struct trace_row row;
	int more;

	if (spool_rewind(&trace->rows, error))
		return -1;
	while ((more = spool_read(&trace->rows, &row, error)) > 0)
		if (play_row(timeline, &row))
			return -1;
	return more ? -1 : finish_all(timeline);
}

static int play(struct timeline *timeline, struct trace *trace, const struct settings *settings)
{
	struct player *player = &timeline->player;
	struct linkmmu_counters *counters = &player->replay->counters;
	int result = linkmmu_get_limits(player->mmu, &player->limits);

	if (result)
		return player_refused(player, result, player->limits.reason);
	if (settings_apply(settings, player->mmu, 0, player->error) || batch_init(player))
		return -1;
	player->replay->timed = settings->mmu.flags & LINKMMU_CONFIG_TIMED_INVALIDATION;
	timeline->stations = settings->mmu.stations;
	timeline->last_arrivals = calloc(timeline->stations, sizeof(*timeline->last_arrivals));
	if (!timeline->last_arrivals)
		return error_no_memory(player->error);

	if (table_prepare(player, trace, settings->mmu.page_size) || play_rows(timeline, trace))
		return error_context(player->error, "%s", trace->name);

	result = linkmmu_get_counters(player->mmu, counters);
	if (result)
		return player_refused(player, result, counters->reason);
	return spool_rewind(&player->replay->results, player->error);
}

int replay_run(struct replay *replay, struct trace *trace, const struct settings *settings,
	       enum linkmmu_backend backend, struct error *error)
{
	struct timeline timeline = {
		.player = { .replay = replay,
			    .limits.size = sizeof(struct linkmmu_limits),
			    .error = error },
	};
	int result = linkmmu_open(backend, &timeline.player.mmu);

	if (result)
		return error_failed(error, "cannot open a Link MMU: %s",
				    linkmmu_open_error_text(result));
	result = play(&timeline, trace, settings);

	linkmmu_close(timeline.player.mmu);
	backing_free(&timeline.player.backing);
	batch_free(&timeline.player.batch);
	free(timeline.last_arrivals);
	array_free(&timeline.held);
	return result;
}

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
