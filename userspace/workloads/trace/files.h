/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The files of a trace, each gzipped or not, as streams of bytes. */
#ifndef WORKLOADS_TRACE_FILES_H
#define WORKLOADS_TRACE_FILES_H

#include <stdint.h>

#include <zlib.h>

#include "util/array.h"
#include "util/error.h"

#define FOLDER_MAX_FILES 16384
#define SOURCE_MAX_BYTES (64ULL << 30) /* unpacked */

ARRAY_STRUCT(paths, char *);

bool path_is_folder(const char *path);

/*
 * Adds @path if it is no folder. Otherwise adds the folder's files that are not hidden and end
 * with @ending, or that and ".gz", by name, with 9 before 10.
 * Call paths_free() also after a failure.
 */
int paths_list(struct paths *paths, const char *path, const char *ending, struct error *error);
void paths_free(struct paths *paths);

struct source {
	gzFile file;
	uint64_t offset;
};

/* "-" is standard input. Errors leave the name out. */
int source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Returns how many it read, which is less than @bytes only at the end, or -1. */
int source_read(struct source *source, void *buffer, unsigned int bytes, struct error *error);

#endif /* WORKLOADS_TRACE_FILES_H */
