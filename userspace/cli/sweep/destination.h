/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where a sweep's rows go: a file that only grows, by whole rows, or standard output. */
#ifndef CLI_SWEEP_DESTINATION_H
#define CLI_SWEEP_DESTINATION_H

#include <stdbool.h>
#include <sys/types.h>

#include "cli/sweep/columns.h"

struct destination {
	const char *name; /* for messages */
	int descriptor;
	int replaced; /* the descriptor before destination_follow(), or 0 */
	bool is_stdout;
	bool is_regular;
	bool appends;
	off_t size; /* when it was opened */
	const char *line_end;
	char reread_path[32];
};

enum sweep_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct sweep_file {
	struct destination destination;
	enum sweep_format format;
	struct columns columns;
	bool has_header;
};

/* Standard output for a NULL @path or "-". Changes nothing that is in the file. */
int destination_open(struct destination *destination, const char *path, struct error *error);

/* Keeps the first @size bytes, and ends their last line if it is open. */
int destination_keep(struct destination *destination, off_t size, struct error *error);

/*
 * Locks the file at @path, which is about to take its place, and writes to that from now on.
 * The old one stays locked, for a sweep that has opened it already. Call it at most once.
 */
int destination_follow(struct destination *destination, const char *path, struct error *error);

/* If only a part fits in a regular file, takes it back. */
int destination_write(struct destination *destination, const char *text, size_t length,
		      struct error *error);

/* Fails if what was written did not reach the disk. */
int destination_sync(const struct destination *destination, struct error *error);

/* Safe on a struct of zeros. */
void destination_close(struct destination *destination);

#endif /* CLI_SWEEP_DESTINATION_H */
