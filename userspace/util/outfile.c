// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/macros.h"
#include "util/signals.h"

#define PARTIAL_NAME ".linkmmu-partial-XXXXXX"
#define LAST_REDIRECTION 9 /* as in a POSIX shell */
#define SAMPLE_BYTES (256 << 10) /* from each end of a file, to tell its kind */

static struct outfile *partial_files;

static int fail(const struct outfile *file, enum exit_status status, struct error *error)
{
	error_set(error, status, "cannot write '%.900s': %s", file->name, strerror(errno));
	return -1;
}

/* The length of @path's directory, with its slash. */
static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

/* Puts @name into the directory of @neighbour. */
static bool path_beside(char path[PATH_MAX], const char *neighbour, const char *name)
{
	if (snprintf(path, PATH_MAX, "%.*s%s", directory_length(neighbour), neighbour, name) <
	    PATH_MAX)
		return true;
	errno = ENAMETOOLONG;
	return false;
}

static bool resolve_new(struct outfile *file)
{
	const char *base = file->name + directory_length(file->name);
	char given[PATH_MAX], directory[PATH_MAX + 1];
	struct stat link;

	/* An empty name and a link to nowhere both end here. */
	if (!*base || !lstat(file->name, &link)) {
		errno = ENOENT;
		return false;
	}
	if (!path_beside(given, file->name, ".") || !realpath(given, directory))
		return false;
	memcpy(directory + strlen(directory), "/", sizeof("/"));
	return path_beside(file->path, directory, base);
}

/*
 * The descriptor on which the shell has opened the file for us, or 0. It is what a name such as
 * /dev/stdout means, and to replace the file would lose what >> was to keep.
 */
static int find_redirection(const struct outfile *file)
{
	struct stat status;

	for (int descriptor = 1; descriptor <= LAST_REDIRECTION; descriptor++)
		if (!fcntl(descriptor, F_GETFD) &&
		    (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY &&
		    !fstat(descriptor, &status) && outfile_is(file, &status))
			return descriptor;
	return 0;
}

static bool resolve(struct outfile *file)
{
	file->exists = !stat(file->name, &file->status);
	if (!file->exists)
		return errno == ENOENT && resolve_new(file);
	file->redirection = find_redirection(file);
	file->is_direct = file->redirection || !S_ISREG(file->status.st_mode);

	/* A rename would pass over the file's own protection. */
	return file->is_direct || (!faccessat(AT_FDCWD, file->name, W_OK, AT_EACCESS) &&
				   realpath(file->name, file->path));
}

int outfile_init(struct outfile *file, const char *name, const struct outfile_kind *kind,
		 struct error *error)
{
	*file = (struct outfile){ .name = name, .kind = kind };
	return resolve(file) ? 0 : fail(file, STATUS_BAD_INPUT, error);
}

bool outfile_is(const struct outfile *file, const struct stat *status)
{
	return file->exists && file->status.st_dev == status->st_dev &&
	       file->status.st_ino == status->st_ino;
}

bool outfile_same(const struct outfile *file, const struct outfile *other)
{
	return other->exists ? outfile_is(file, &other->status) : !strcmp(file->path, other->path);
}

static bool has_at(int descriptor, off_t offset, const char *pattern)
{
	char *sample = calloc(1, SAMPLE_BYTES + 1);
	bool has = sample && pread(descriptor, sample, SAMPLE_BYTES, offset) > 0 &&
		   !fnmatch(pattern, sample, 0);

	free(sample);
	return has;
}

/* By what is there now, which need not be what outfile_init() found. */
static bool may_replace(const struct outfile *file)
{
	struct stat status;
	int descriptor;
	bool is_own;

	if (lstat(file->path, &status))
		return errno == ENOENT;
	if (!S_ISREG(status.st_mode))
		return false;
	if (!status.st_size)
		return true;
	descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return false;
	is_own = has_at(descriptor, 0, file->kind->start) &&
		 has_at(descriptor, status.st_size - (off_t)min_u64(status.st_size, SAMPLE_BYTES),
			file->kind->end);
	close(descriptor);
	return is_own;
}

static void remove_partial_files(int number)
{
	for (const struct outfile *file = partial_files; file; file = file->next_partial)
		unlink(file->partial_path);
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		catch_signal(numbers[i], remove_partial_files);
}

/* Returns whether it had a partial file. */
static bool forget_partial(struct outfile *file)
{
	for (struct outfile **link = &partial_files; *link; link = &(*link)->next_partial) {
		if (*link == file) {
			*link = file->next_partial;
			return true;
		}
	}
	return false;
}

static mode_t mode_for(const struct outfile *file)
{
	mode_t mask = umask(0);

	umask(mask);
	return file->exists ? file->status.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
}

static int create_partial(struct outfile *file)
{
	sigset_t all, old;
	int descriptor;

	if (!path_beside(file->partial_path, file->path, PARTIAL_NAME))
		return -1;
	catch_signals();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	descriptor = mkostemp(file->partial_path, O_CLOEXEC);
	if (descriptor >= 0) {
		file->next_partial = partial_files;
		partial_files = file;
		/* Not every file system has modes, and the contents matter more. */
		fchmod(descriptor, mode_for(file));
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return descriptor;
}

static int open_direct(const struct outfile *file)
{
	if (file->redirection)
		return fcntl(file->redirection, F_DUPFD_CLOEXEC, 0);
	return open(file->name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

int outfile_open(struct outfile *file, struct error *error)
{
	int descriptor;

	if (!file->is_direct && !may_replace(file))
		return error_bad_input(
			error,
			"'%.800s' exists and is not %s that linkmmu wrote; this would write over it, so name another file or remove it",
			file->name, file->kind->noun);
	descriptor = file->is_direct ? open_direct(file) : create_partial(file);
	if (descriptor < 0)
		return fail(file, STATUS_BAD_INPUT, error);
	file->stream = fdopen(descriptor, "w");
	if (file->stream)
		return 0;
	close(descriptor);
	return error_no_memory(error);
}

int outfile_check(const struct outfile *file, struct error *error)
{
	return ferror(file->stream) ? fail(file, STATUS_FAILED, error) : 0;
}

int outfile_close(struct outfile *file, struct error *error)
{
	FILE *stream = file->stream;

	if (ferror(stream) || fflush(stream) || (!file->is_direct && fsync(fileno(stream))))
		return fail(file, STATUS_FAILED, error);
	file->stream = NULL;
	return fclose(stream) ? fail(file, STATUS_FAILED, error) : 0;
}

int outfile_commit(struct outfile *file, struct error *error)
{
	if (!file->is_direct && !may_replace(file)) {
		forget_partial(file);
		return error_failed(
			error,
			"'%.400s' has been written by something else meanwhile, and stays; the output is in '%.500s'",
			file->name, file->partial_path);
	}
	if (!file->is_direct && rename(file->partial_path, file->path))
		return fail(file, STATUS_FAILED, error);
	forget_partial(file);
	return 0;
}

void outfile_discard(struct outfile *file)
{
	if (file->stream)
		fclose(file->stream);
	file->stream = NULL;
	if (forget_partial(file))
		unlink(file->partial_path);
}
