// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(const struct destination *destination, int cause, struct error *error)
{
	return error_failed(error, "cannot write %s: %s", destination->name, strerror(cause));
}

static int open_file(struct destination *destination, const char *path, struct error *error)
{
	int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

	if (descriptor < 0)
		return error_bad_input(error, "cannot write %s: %s", path, strerror(errno));
	*destination = (struct destination){ .name = path, .descriptor = descriptor };
	return 0;
}

/* A file system that has no locks is used without one. */
static int lock(const struct destination *destination, struct error *error)
{
	if (!flock(destination->descriptor, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		return 0;
	return error_bad_input(error, "another sweep is writing %s; give each a file of its own",
			       destination->name);
}

int destination_open(struct destination *destination, const char *path, struct error *error)
{
	struct stat status;

	if (!path || !strcmp(path, "-"))
		*destination = (struct destination){ .name = "the output",
						     .descriptor = STDOUT_FILENO,
						     .is_stdout = true };
	else if (open_file(destination, path, error))
		return -1;
	if (fstat(destination->descriptor, &status))
		return cannot_write(destination, errno, error);

	destination->is_regular = S_ISREG(status.st_mode);
	if (destination->is_regular && !destination->is_stdout && lock(destination, error))
		return -1;
	destination->size = destination->is_regular ? status.st_size : 0;
	destination->appends = fcntl(destination->descriptor, F_GETFL) & O_APPEND;
	destination->line_end = "\n";
	snprintf(destination->reread_path, sizeof(destination->reread_path), "/proc/self/fd/%d",
		 destination->descriptor);
	return 0;
}

int destination_follow(struct destination *destination, const char *path, struct error *error)
{
	struct destination next = {};

	if (destination_open(&next, path, error)) {
		destination_close(&next);
		return -1;
	}
	next.name = destination->name;
	next.line_end = destination->line_end;
	next.replaced = destination->descriptor;
	*destination = next;
	return 0;
}

/* With the last two bytes before @size, of which there are at least so many. */
static int read_tail(const struct destination *destination, off_t size, char *tail,
		     struct error *error)
{
	int descriptor = open(destination->reread_path, O_RDONLY | O_CLOEXEC);
	bool failed = descriptor < 0 || pread(descriptor, tail, 2, size - 2) != 2;

	if (failed)
		error_set(error, STATUS_FAILED, "cannot read the end of %s", destination->name);
	if (descriptor >= 0)
		close(descriptor);
	return failed ? -1 : 0;
}

int destination_keep(struct destination *destination, off_t size, struct error *error)
{
	char tail[2] = { '\n', '\n' };

	if (size && read_tail(destination, size, tail, error))
		return -1;
	if ((size < destination->size && ftruncate(destination->descriptor, size)) ||
	    lseek(destination->descriptor, 0, SEEK_END) < 0)
		return cannot_write(destination, errno, error);
	if (memchr(tail, '\r', sizeof(tail)))
		destination->line_end = "\r\n";
	return tail[1] == '\n' ? 0 : destination_write(destination, "\n", 1, error);
}

/* Unless some other process has added to the file since. */
static bool take_back(const struct destination *destination, off_t length)
{
	off_t end = lseek(destination->descriptor, 0, SEEK_CUR);
	struct stat status;

	return !fstat(destination->descriptor, &status) && S_ISREG(status.st_mode) &&
	       status.st_size == end && !ftruncate(destination->descriptor, end - length) &&
	       lseek(destination->descriptor, 0, SEEK_END) >= 0;
}

int destination_write(struct destination *destination, const char *text, size_t length,
		      struct error *error)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(destination->descriptor, text + done, length - done);
		int cause = errno;

		if (written < 0 && done && !take_back(destination, (off_t)done))
			return error_failed(error, "cannot write %s: %s; its last row is cut short",
					    destination->name, strerror(cause));
		if (written < 0)
			return cannot_write(destination, cause, error);
		done += written;
	}
	return 0;
}

int destination_sync(const struct destination *destination, struct error *error)
{
	if (destination->is_regular && !destination->is_stdout && fsync(destination->descriptor))
		return cannot_write(destination, errno, error);
	return 0;
}

void destination_close(struct destination *destination)
{
	if (destination->name && !destination->is_stdout)
		close(destination->descriptor);
	if (destination->replaced)
		close(destination->replaced);
}
