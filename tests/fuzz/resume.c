// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The reader of 'sweep --resume', which also decides where the file is cut. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/sweep/resume/stored.h"
#include "fuzz/fuzz.h"

struct outcome {
	size_t rows, bytes;
	off_t whole_bytes;
	uint32_t torn_line;
};

static int read_rows(const char *path, struct outcome *outcome, struct error *error)
{
	struct inputs inputs = { .paths = { "matrix.txt" }, .digests = { { "fnv1a:0" } } };
	struct sweep_file file = {};
	struct stored stored;
	struct stored_reader reader = { .file = &file,
					.visit = stored_add_row,
					.context = &stored };
	struct stat status;
	int result;

	require(!stat(path, &status));
	file.destination.size = status.st_size;
	snprintf(file.destination.reread_path, sizeof(file.destination.reread_path), "%s", path);
	columns_init(&file.columns);
	require(!stored_init(&stored, &file.columns, &inputs, error));
	result = stored_read(&reader, error);
	*outcome = (struct outcome){ stored.nr_rows, stored.bytes, reader.whole_bytes,
				     reader.torn_line };

	/* A file that was read once can be read again, as it is to be rewritten. */
	require(result || !stored_read(&reader, error));
	stored_free(&stored);

	require(outcome->whole_bytes >= 0 && outcome->whole_bytes <= status.st_size);
	require(result || outcome->torn_line || !outcome->rows ||
		outcome->whole_bytes == status.st_size);
	return result;
}

int fuzz_resume(const char *path, uint64_t *digest, struct error *error)
{
	struct outcome found, kept;

	/* Its caller adds the name, as the user gave it. */
	if (read_rows(path, &found, error))
		return error_context(error, "%s", path);
	digest_add(digest, found.bytes);
	digest_add(digest, found.torn_line);
	if (!found.torn_line)
		return 0;

	/* Cutting off a torn line loses no row, and leaves a file that is whole. */
	require(!truncate(path, found.whole_bytes));
	if (read_rows(path, &kept, error))
		finding("what is kept is refused: %s", error->message);
	require(kept.rows == found.rows && !kept.torn_line);
	return 0;
}
