// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"
#include "util/units.h"

#define BUFFER_BYTES (128 << 10)

bool path_is_folder(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

static bool path_ends_with(const char *path, const char *ending)
{
	char gzipped[32];

	snprintf(gzipped, sizeof(gzipped), "%s.gz", ending);
	return text_ends_with(path, ending) || text_ends_with(path, gzipped);
}

/* Takes over @path, which may be NULL for lack of memory. */
static int add_path(struct paths *paths, char *path, struct error *error)
{
	if (path && array_append(paths, path))
		return 0;
	free(path);
	return error_no_memory(error);
}

static int add_entry(struct paths *paths, const char *folder, const char *name, struct error *error)
{
	struct stat status;
	char *path;

	if (asprintf(&path, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name) < 0)
		return error_no_memory(error);
	/* A pipe would block. A broken link stays, for its reader to name. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		free(path);
		return 0;
	}
	if (add_path(paths, path, error))
		return -1;
	if (paths->count > FOLDER_MAX_FILES)
		return error_bad_input(error, "%s: over the limit of %u files", folder,
				       FOLDER_MAX_FILES);
	return 0;
}

static int compare_paths(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

int paths_list(struct paths *paths, const char *path, const char *ending, struct error *error)
{
	const struct dirent *entry;
	int result = 0;
	DIR *folder;

	if (!path_is_folder(path))
		return add_path(paths, strdup(path), error);
	folder = opendir(path);
	if (!folder)
		return error_bad_input(error, "%s: cannot open: %s", path, strerror(errno));
	while (!result && (entry = readdir(folder)))
		if (entry->d_name[0] != '.' && path_ends_with(entry->d_name, ending))
			result = add_entry(paths, path, entry->d_name, error);
	closedir(folder);
	array_sort(paths, compare_paths);
	return result;
}

void paths_free(struct paths *paths)
{
	array_for_each(path, paths)
		free(*path);
	array_free(paths);
}

int source_open(struct source *source, const char *path, struct error *error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);

	if (fd < 0)
		return error_bad_input(error, "cannot open: %s", strerror(errno));
	*source = (struct source){ .file = gzdopen(fd, "r") };
	if (!source->file) {
		close(fd);
		return error_no_memory(error);
	}
	gzbuffer(source->file, BUFFER_BYTES);
	return 0;
}

void source_close(struct source *source)
{
	gzclose(source->file);
}

int source_read(struct source *source, void *buffer, unsigned int bytes, struct error *error)
{
	int got = gzread(source->file, buffer, bytes), cause = Z_OK;

	if (got > 0)
		source->offset += got;
	if (got < 0 || (unsigned int)got < bytes)
		gzerror(source->file, &cause);
	if (cause == Z_ERRNO)
		return error_bad_input(error, "cannot read: %s", strerror(errno));
	if (cause == Z_MEM_ERROR)
		return error_no_memory(error);
	if (cause != Z_OK)
		return error_bad_input(error, "the gzip data is %s, after %s unpacked bytes",
				       cause == Z_BUF_ERROR ? "cut off" : "damaged",
				       format_grouped(source->offset).text);
	if (source->offset > SOURCE_MAX_BYTES)
		return error_bad_input(error, "over the limit of %s",
				       format_rough_size(SOURCE_MAX_BYTES).text);
	return got;
}
