// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Decides when each row's requests are submitted. A row may be cut into several
 * bursts, and the Link MMU takes bursts in order of time, so what is left of a row
 * is held back until the rows that start before it have gone.
 */
#include "replay/replay.h"

#include <string.h>

#include "config/rules.h"
#include "replay/batch.h"
#include "replay/table.h"
#include "util/units.h"

struct moment {
	uint64_t time_ps;
	uint32_t line;
};

struct feeder {
	struct session session;
	struct batch batch;
	struct table table;
	struct moment last_row;
	struct moment *last_arrivals; /* by station */
	uint32_t stations;

	ARRAY(struct replay_row) held; /* in the file's order; at most one for each station */
};

static int release_held(struct feeder *feeder, uint64_t until_ps)
{
	while (feeder->held.count) {
		struct replay_row *first = feeder->held.items, *end = first + feeder->held.count;

		for (struct replay_row *row = first + 1; row < end; row++)
			if (row->time_ps < first->time_ps)
				first = row;
		if (first->time_ps > until_ps)
			break;
		if (batch_add(&feeder->batch, first, first->count))
			return -1;
		if (!first->count) {
			memmove(first, first + 1, (end - first - 1) * sizeof(*first));
			feeder->held.count--;
		}
	}
	return 0;
}

static int finish_all(struct feeder *feeder)
{
	return release_held(feeder, UINT64_MAX) ? -1 : batch_submit(&feeder->batch);
}

static int check_time(struct feeder *feeder, const struct replay_row *row)
{
	const struct moment *arrival = &feeder->last_arrivals[row->station];
	struct error *error = feeder->session.error;

	if (row->time_ps < feeder->last_row.time_ps)
		return error_bad_input(
			error, "line %u: time runs backwards: %s ns, after %s ns on line %u",
			row->line, format_ns(row->time_ps).text,
			format_ns(feeder->last_row.time_ps).text, feeder->last_row.line);
	if (op_is_request(row->op) && row->time_ps < arrival->time_ps)
		return error_bad_input(
			error,
			"line %u: time runs backwards on station %u: %s ns, but the requests of line %u arrive until %s ns",
			row->line, row->station, format_ns(row->time_ps).text, arrival->line,
			format_ns(arrival->time_ps).text);
	return 0;
}

static int play_timed(struct feeder *feeder, struct replay_row *row)
{
	struct session *session = &feeder->session;

	if (check_time(feeder, row) || release_held(feeder, row->time_ps))
		return -1;
	feeder->last_row = (struct moment){ row->time_ps, row->line };
	if (!op_is_request(row->op))
		return batch_submit(&feeder->batch) ? -1 : table_play(&feeder->table, row);

	feeder->last_arrivals[row->station] =
		(struct moment){ row->time_ps + (row->count - 1) * row->interval_ps, row->line };
	if (batch_add(&feeder->batch, row, row->count))
		return -1;
	return !row->count || array_append(&feeder->held, *row) ? 0 :
								  error_no_memory(session->error);
}

static int play_untimed(struct feeder *feeder, struct replay_row *row)
{
	struct session *session = &feeder->session;

	do {
		if (finish_all(feeder))
			return -1;
		row->time_ps = session->replay->done_ps;
		feeder->last_row = (struct moment){ row->time_ps, row->line };
		if (!op_is_request(row->op))
			return table_play(&feeder->table, row);
		if (row->interval_ps)
			return play_timed(feeder, row);
		if (batch_add(&feeder->batch, row, 1))
			return -1;
	} while (row->count);
	return 0;
}

/* Waits for all before it, whatever its own time, since their times mean nothing after it. */
static int play_reset(struct feeder *feeder, const struct replay_row *row)
{
	struct session *session = &feeder->session;
	struct replay_result done = { .completion.count = 1, .line = row->line, .op = row->op };

	if (finish_all(feeder) || table_reset(&feeder->table))
		return -1;
	session->replay->done_ps = 0;
	feeder->last_row = (struct moment){};
	memset(feeder->last_arrivals, 0, feeder->stations * sizeof(*feeder->last_arrivals));
	return replay_record(session->replay, &done, session->error);
}

static int play_row(struct feeder *feeder, struct replay_row *row)
{
	if (row->op == REPLAY_OP_RESET)
		return play_reset(feeder, row);
	return row->timed ? play_timed(feeder, row) : play_untimed(feeder, row);
}

static int play_rows(struct feeder *feeder, struct replay_file *file)
{
	struct error *error = feeder->session.error;
	struct replay_row row;
	int more;

	if (spool_rewind(&file->rows, error))
		return -1;
	while ((more = spool_read(&file->rows, &row, error)) > 0)
		if (play_row(feeder, &row))
			return -1;
	return more ? -1 : finish_all(feeder);
}

static int play(struct feeder *feeder, struct replay_file *file, const struct settings *settings)
{
	struct session *session = &feeder->session;
	struct linkmmu_counters *counters = &session->replay->counters;
	int result = linkmmu_get_limits(session->mmu, &session->limits);

	if (result)
		return session_refused(session, result, session->limits.reason);
	if (settings_apply(settings, session->mmu, 0, session->error) ||
	    batch_init(&feeder->batch, session))
		return -1;
	session->replay->timed = settings->mmu.flags & LINKMMU_CONFIG_TIMED_INVALIDATION;
	feeder->stations = settings->mmu.stations;
	feeder->last_arrivals = calloc(feeder->stations, sizeof(*feeder->last_arrivals));
	if (!feeder->last_arrivals)
		return error_no_memory(session->error);

	if (table_prepare(&feeder->table, file, settings->mmu.page_size) || play_rows(feeder, file))
		return error_context(session->error, "%s", file->name);

	result = linkmmu_get_counters(session->mmu, counters);
	if (result)
		return session_refused(session, result, counters->reason);
	return spool_rewind(&session->replay->results, session->error);
}

int replay_run(struct replay *replay, struct replay_file *file, const struct settings *settings,
	       enum linkmmu_backend backend, struct error *error)
{
	struct feeder feeder = {
		.session = { .replay = replay,
			     .limits.size = sizeof(struct linkmmu_limits),
			     .error = error },
		.table = { &feeder.session, .backing.session = &feeder.session },
	};
	int result = linkmmu_open(backend, &feeder.session.mmu);

	if (result)
		return error_failed(error, "cannot open a Link MMU: %s",
				    linkmmu_open_error_text(result));
	result = play(&feeder, file, settings);

	linkmmu_close(feeder.session.mmu);
	backing_free(&feeder.table.backing);
	batch_free(&feeder.batch);
	free(feeder.last_arrivals);
	array_free(&feeder.held);
	return result;
}
