// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fuzz/fuzz.h"
#include "replay/replay.h"
#include "replay/result_csv.h"

#define SMALL_REQUESTS 4096

static uint64_t bytes_requested(struct trace *trace)
{
	struct trace_row row;
	struct error error;
	uint64_t bytes = 0;

	require(!spool_rewind(&trace->rows, &error));
	while (spool_read(&trace->rows, &row, &error) > 0)
		bytes += op_is_request(row.op) ? requests_end(&row) - row.npa : 0;
	return bytes;
}

static void check_results(struct replay *replay, struct trace *trace, uint64_t *digest)
{
	struct replay_result result;
	char line[RESULT_CSV_ROOM];
	uint64_t bytes = 0;
	struct error error;

	while (spool_read(&replay->results, &result, &error) > 0) {
		line[result_to_csv(&result, line)] = '\0';
		digest_add_text(digest, line);
		require(result.completion.done_ps >= result.completion.arrival_ps);
		bytes += op_is_request(result.op) ? result.completion.count * result.bytes : 0;
	}
	require(bytes == bytes_requested(trace));
}

int fuzz_trace(const char *path, uint64_t *digest, struct error *error)
{
	struct replay replay;
	struct trace trace;
	int result = 0;

	if (trace_read(&trace, path, &default_settings()->mmu, error))
		return -1;
	digest_add(digest, trace.nr_requests);
	if (trace.nr_requests <= SMALL_REQUESTS) {
		replay_init(&replay, true);
		result = replay_run(&replay, &trace, default_settings(), LINKMMU_BACKEND_LOCAL,
				    error);
		if (!result)
			check_results(&replay, &trace, digest);
		replay_free(&replay);
	}
	trace_free(&trace);
	return result;
}
