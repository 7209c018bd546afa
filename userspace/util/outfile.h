/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A file that appears whole or not at all. It is written under another name in its
 * directory, and then renamed; a failure or a signal that ends the process removes it.
 * It replaces only a file that is empty or of its own kind. Pipes, devices and
 * redirections are written directly. Errors name the file.
 */
#ifndef UTIL_OUTFILE_H
#define UTIL_OUTFILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/error.h"

/* How a file that linkmmu wrote starts and ends, in every version, as patterns for fnmatch(). */
struct outfile_kind {
	const char *noun;
	const char *start;
	const char *end;
};

struct outfile {
	const char *name; /* as it was given */
	const struct outfile_kind *kind;
	FILE *stream;
	bool exists;
	bool is_direct;
	int redirection; /* the inherited descriptor that leads to it, or 0 */
	struct stat status; /* if it exists */
	char path[PATH_MAX]; /* past all links */
	char partial_path[PATH_MAX];
	struct outfile *next_partial;
};

/* Finds where @name leads, and changes nothing. @name must outlive @file. */
int outfile_init(struct outfile *file, const char *name, const struct outfile_kind *kind,
		 struct error *error);

/* Whether it is the file that @status describes, or that @other would write. */
bool outfile_is(const struct outfile *file, const struct stat *status);
bool outfile_same(const struct outfile *file, const struct outfile *other);

/*
 * Refuses if a file of another kind is there. No other thread may run during this,
 * outfile_commit() or outfile_discard().
 */
int outfile_open(struct outfile *file, struct error *error);

/* Fails if a write to the stream did. Call it while errno still tells why. */
int outfile_check(const struct outfile *file, struct error *error);

/*
 * Two steps, so that of several files none takes its place until all are on the disk. If a file
 * of another kind has appeared there meanwhile, the second fails and leaves both.
 */
int outfile_close(struct outfile *file, struct error *error);
int outfile_commit(struct outfile *file, struct error *error);

/* Undoes all that was not committed. Safe at any step, and on a struct of zeros. */
void outfile_discard(struct outfile *file);

#endif /* UTIL_OUTFILE_H */
