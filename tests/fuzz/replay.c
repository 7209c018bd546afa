// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fuzz/fuzz.h"
#include "replay/replay.h"
#include "replay/result_csv.h"

#define SMALL_REQUESTS 4096

static uint64_t bytes_requested(struct replay_file *file)
{
	struct replay_row row;
	struct error error;
	uint64_t bytes = 0;

	require(!spool_rewind(&file->rows, &error));
	while (spool_read(&file->rows, &row, &error) > 0)
		bytes += op_is_request(row.op) ? requests_end(&row) - row.npa : 0;
	return bytes;
}

static void check_results(struct replay *replay, struct replay_file *file, uint64_t *digest)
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
	require(bytes == bytes_requested(file));
}

int fuzz_replay(const char *path, uint64_t *digest, struct error *error)
{
	struct replay replay;
	struct replay_file file;
	int result = 0;

	if (replay_file_read(&file, path, &default_settings()->mmu, error))
		return -1;
	digest_add(digest, file.nr_requests);
	if (file.nr_requests <= SMALL_REQUESTS) {
		replay_init(&replay, true);
		result = replay_run(&replay, &file, default_settings(), LINKMMU_BACKEND_LOCAL,
				    error);
		if (!result)
			check_results(&replay, &file, digest);
		replay_free(&replay);
	}
	replay_file_free(&file);
	return result;
}
