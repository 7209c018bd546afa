// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The reader of 'sweep --resume', which also decides where the file is cut. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/sweep/resume/stored.h"
#include "fuzz/fuzz.h"

static int read_rows(const char *path, struct stored *stored, struct error *error)
{
	struct sweep sweep = {};
	struct stat status;
	int result;

	require(!stat(path, &status));
	sweep.destination.size = status.st_size;
	snprintf(sweep.destination.reread_path, sizeof(sweep.destination.reread_path), "%s", path);
	columns_init(&sweep.columns);
	result = stored_read(stored, &sweep, error);
	json_decref(stored->identities);
	require(stored->whole_bytes >= 0 && stored->whole_bytes <= status.st_size);
	require(result || stored->torn_line || !stored->nr_rows ||
		stored->whole_bytes == status.st_size);
	return result;
}

int fuzz_resume(const char *path, uint64_t *digest, struct error *error)
{
	struct stored stored, kept;

	/* Its caller adds the name, as the user gave it. */
	if (read_rows(path, &stored, error))
		return error_context(error, "%s", path);
	digest_add(digest, stored.bytes);
	digest_add(digest, stored.torn_line);
	if (!stored.torn_line)
		return 0;

	/* Cutting off a torn line loses no row, and leaves a file that is whole. */
	require(!truncate(path, stored.whole_bytes));
	if (read_rows(path, &kept, error))
		finding("what is kept is refused: %s", error->message);
	require(kept.nr_rows == stored.nr_rows && !kept.torn_line);
	return 0;
}
